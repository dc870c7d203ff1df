// What every page uses. Text is only ever set as text; markup comes from the desk's own templates.

export const $ = (selector, root = document) => root.querySelector(selector);
export const $$ = (selector, root = document) => [...root.querySelectorAll(selector)];

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter(Boolean));
  return made;
}

/** Fetches from the desk. A refusal becomes an error with the desk's own words. */
export async function request(path, options = {}) {
  const response = await fetch(path, options).catch(() => {
    throw new Error("The desk cannot be reached. Try again once it runs.");
  });
  if (response.ok) return response;
  const { error } = await response.json().catch(() => ({ error: response.statusText }));
  throw Object.assign(new Error(error), { status: response.status });
}

export function post(path, body) {
  const headers = { "Content-Type": "application/json" };
  return request(path, { method: "POST", headers, body: JSON.stringify(body) });
}

/** Sends nothing until the desk has said that it will take the file, and any consent is given. */
export async function upload(file) {
  const query = new URLSearchParams({ name: file.name });
  await request(`/api/files/check?${query}&bytes=${file.size}`).catch((error) => {
    if (error.status !== 428) throw error;
    const question = `Store ${file.name} in this desk's shared database? Every reviewer, and whoever runs that database, can then read it.`;
    if (!confirm(question)) throw new Error(`${file.name} was not uploaded.`);
    query.set("share_data", true);
  });
  return (await request(`/api/files?${query}`, { method: "POST", body: file })).json();
}

/** Shows a message in a notice, or hides the notice. */
export function say(notice, message) {
  notice.textContent = message ?? "";
  notice.hidden = !message;
}

export function toast(message, href) {
  const link = href && element("a", { href }, "Open");
  const note = element("p", { className: "sentence" }, message, " ", link);
  $("#toast").replaceChildren(note);
  setTimeout(() => note.remove(), 8000);
}

export function toastOnNextPage(message, href) {
  sessionStorage.setItem("toast", JSON.stringify([message, href]));
}

/** Calls `onEvent(name, data)` for a thread's events. A browser has few connections to a host, so
 * a hidden tab gives its own back, and later goes on from the last event that it had. */
export function follow({ thread, events }, onEvent) {
  let source;
  const connect = () => {
    source?.close();
    if (document.hidden) return;
    source = new EventSource(`/api/threads/${thread}/events?after=${events}`);
    for (const name of ["record", "status", "progress"]) {
      source.addEventListener(name, (event) => {
        events = event.lastEventId || events;
        const data = JSON.parse(event.data);
        if (["done", "rejected", "cancelled"].includes(data.status)) source.close();
        onEvent(name, data);
      });
    }
  };
  document.addEventListener("visibilitychange", connect);
  addEventListener("pagehide", () => source?.close());
  connect();
}

let shown = $("#live")?.innerHTML;
let refreshes = 0;

/** Brings the page's live part up to date, if it has changed. */
export async function refresh() {
  const mine = ++refreshes;
  const page = await (await request(location.href)).text();
  const fresh = $("#live", new DOMParser().parseFromString(page, "text/html"));
  if (mine !== refreshes || fresh.innerHTML === shown) return;
  const focused = document.activeElement.closest("#live a")?.getAttribute("href");
  const wasOpen = $$("#live details[open] > summary").map((summary) => summary.textContent);
  shown = fresh.innerHTML;
  $("#live").replaceWith(fresh);
  for (const summary of $$("#live summary")) {
    summary.parentElement.open = wasOpen.includes(summary.textContent);
  }
  $$("#live a").find((link) => link.getAttribute("href") === focused)?.focus();
  showLocalTimes();
}

function showLocalTimes() {
  for (const time of $$("time")) {
    const at = new Date(time.dateTime);
    const isToday = at.toDateString() === new Date().toDateString();
    time.title = time.textContent;
    time.textContent = at.toLocaleString([], isToday ? { timeStyle: "short" } : { dateStyle: "medium" });
  }
}

// A plain key presses the button or link that names it in `data-key`.
export function isShortcut(event) {
  const isTyping = event.target.closest("input, textarea, select, dialog");
  return !(isTyping || event.ctrlKey || event.metaKey || event.altKey);
}

addEventListener("keydown", (event) => {
  if (!isShortcut(event) || event.repeat) return;
  const control = $$("[data-key]").find(({ dataset }) => dataset.key === event.key.toLowerCase());
  if (!control || control.hidden) return;
  event.preventDefault();
  control.click();
});

addEventListener("unhandledrejection", ({ reason }) => toast(reason.message));

showLocalTimes();
$$(".bar nav a").find((link) => link.pathname === location.pathname)?.setAttribute("aria-current", "page");
const waiting = sessionStorage.getItem("toast");
sessionStorage.removeItem("toast");
if (waiting) toast(...JSON.parse(waiting));
