import { $, element, follow, post, refresh, request, say, toastOnNextPage } from "./desk.js";

const { thread } = $("main").dataset;

follow($("main").dataset, (name, { message }) => {
  // If the desk has just stopped, the stream brings another status once it is back.
  if (name === "status") refresh().catch(() => {});
  if (name === "progress" && $("#progress")) say($("#progress"), message);
});

async function act({ action, at, review }) {
  if (action === "cancel" && !confirm("End this thread for good, and withdraw its questions?")) return;
  const response = await post(`/api/threads/${thread}/${action}?wait=${review ? 30 : 0}`, { at: Number(at) });
  const next = await response.json();
  if (!review || !next.ask) return location.assign(`/threads/${next.thread}`);
  // A fork shows the draft as it was read, so the edits that were approved would be lost.
  const { choose = null, set = [] } = JSON.parse(review);
  sessionStorage.setItem(next.ask, JSON.stringify({ edits: { choose, set } }));
  if (choose || set.length) toastOnNextPage("The edits of the earlier review are filled in.");
  location.assign(`/asks/${next.ask}`);
}

/** Fetched first, so that a refusal can be shown here instead of being saved as the file. */
async function download(link) {
  try {
    const response = await request(link.href);
    const name = decodeURIComponent(response.headers.get("Content-Disposition").split("''")[1]);
    element("a", { href: URL.createObjectURL(await response.blob()), download: name }).click();
    say($("#refusal"), "");
  } catch (error) {
    say($("#refusal"), error.message);
  }
}

addEventListener("click", (event) => {
  const control = event.target.closest("[data-action], [data-download]");
  if (!control) return;
  event.preventDefault();
  if (control.dataset.action) act(control.dataset);
  else download(control);
});
