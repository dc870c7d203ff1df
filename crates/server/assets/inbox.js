import { $, $$, element, post, refresh, upload } from "./desk.js";
import { buildForm } from "./form.js";

const start = (workflow, input) => post("/api/threads", { workflow, input });

/** Starts a thread for each item in turn. One that is refused says why, and stops no other. */
async function addAll(items, nameOf, inputOf) {
  const progress = element("p", { className: "notice" });
  $("#uploads").append(progress);
  for (const [index, item] of items.entries()) {
    progress.textContent = `Adding ${nameOf(item)} (${index + 1} of ${items.length})…`;
    try {
      const response = await start("extract", await inputOf(item));
      if (response.status === 200) {
        const link = element("a", { href: `/threads/${(await response.json()).thread}` }, "See its thread");
        progress.before(element("p", { className: "notice" }, `${nameOf(item)} was read before. `, link));
      }
      await refresh();
    } catch (error) {
      progress.before(element("p", { className: "notice error" }, `Not added: ${error.message}`));
    }
  }
  progress.remove();
}

const addFiles = (files) => addAll([...files], (file) => file.name, async (file) => ({ paper: await upload(file) }));

if ($("#drop")) {
  $("#papers").addEventListener("change", ({ target }) => {
    addFiles(target.files);
    target.value = "";
  });
  $("#pmc").addEventListener("submit", (event) => {
    event.preventDefault();
    addAll(event.target.ids.value.split(/[\s,;]+/).filter(Boolean), (id) => id, (pmc) => ({ pmc }));
    event.target.reset();
  });
  for (const name of ["dragover", "dragleave", "drop"]) {
    addEventListener(name, (event) => {
      // A form's own file field keeps what is dropped on it.
      if (event.target.type === "file") return;
      event.preventDefault();
      $("#drop").classList.toggle("over", name === "dragover");
      if (name === "drop") addFiles(event.dataTransfer.files);
    });
  }
}

for (const form of $$("form[data-workflow]")) {
  buildForm(form, {
    button: "Start",
    async send(input) {
      const { thread } = await (await start(form.dataset.workflow, input)).json();
      location.assign(`/threads/${thread}`);
    },
  });
}

// The desk may be restarting, so a refresh that fails is only tried again.
setInterval(() => document.hidden || refresh().catch(() => {}), 1000);
