// The model's side of the review screen. It holds only the edits, as the settings that an answer
// carries; the desk works out the sheet that they lead to.

import { answer, ask, thread } from "./asking.js";
import { $, $$, element, isShortcut, post, say, toastOnNextPage } from "./desk.js";
import { show } from "./paper.js";

const sheet = $("#sheet");
const dialog = $("#decide");
const saved = JSON.parse(sessionStorage.getItem(ask));
const checked = new Set(saved?.checked);
let edits = saved?.edits ?? { choose: null, set: [] };
let pending = Promise.resolve();
let selected;
let isReplacing = false;

const hasEdits = () => edits.choose !== null || edits.set.length > 0;
/** The page comes without the edits that were kept, until their first preview. */
let isSheetBehind = hasEdits();
const save = () => sessionStorage.setItem(ask, JSON.stringify({ edits, checked: [...checked] }));
/** Fields with text that the sheet does not hold, because it was refused or never applied. */
const unapplied = () => $$("input", sheet).filter((field) => field.value !== field.defaultValue);

/** A later setting of a name replaces the earlier one. Each simplification stands by itself. */
function nameOf(setting) {
  const name = setting.split("=")[0].trim().toLowerCase().replace(/\/f$/, "");
  return name === "simplify" ? setting : name;
}

/** A rival goes by its number, so people are shown its value beside that. */
function spelt(setting) {
  const field = $$(".value input").find(({ dataset }) => dataset.name.toLowerCase() === nameOf(setting));
  return field && /=\s*rival/i.test(setting) ? `${setting} (${field.defaultValue})` : setting;
}

/** Later settings may rest on an earlier one, so a new value takes the old one's place. */
function withSetting(set, setting) {
  const at = set.findIndex((old) => nameOf(old) === nameOf(setting));
  if (at < 0) return [...set, setting];
  // The old name may have marked the value as apparent.
  const [name] = /^[^=]*\/f\s*=/i.exec(set[at]) ?? /^[^=]*=?/.exec(setting);
  return set.with(at, setting.replace(/^[^=]*=?/, () => name));
}

function put(settings, source) {
  change(({ choose, set }) => ({ choose, set: settings.reduce(withSetting, set) }), source);
}

function undo(setting) {
  change(({ choose, set }) => ({ choose, set: set.filter((old) => nameOf(old) !== nameOf(setting)) }));
}

// Redrawing between a press and its release would lose the click. A list may keep the release.
let released;
addEventListener("pointerdown", () => {
  released = new Promise((resolve) => {
    addEventListener("pointerup", () => setTimeout(resolve), { once: true });
    setTimeout(resolve, 1000);
  });
});

const apply = (field) => put([`${field.dataset.name}=${field.value.trim()}`], field);

/** Tries a change out, after any that are under way. One that is refused changes nothing. */
function change(edit, source) {
  const typed = source?.value;
  pending = pending.then(async () => {
    const next = edit(edits);
    try {
      const html = await (await post(`/asks/${ask}/preview`, next)).text();
      await released;
      [edits, isSheetBehind] = [next, false];
      replaceSheet(html, source?.value === typed ? source : null);
      say($("#edit-error"), "");
    } catch (error) {
      source?.setAttribute("aria-invalid", "true");
      if (source?.options) source.selectedIndex = [...source.options].findIndex((it) => it.defaultSelected);
      say($("#edit-error"), error.message);
    }
  });
}

/** Keeps the focus, and what is being typed in any field but the one that was `applied`. */
function replaceSheet(html, applied) {
  const label = (field) => field.dataset?.name ?? field.name;
  const fieldFor = (old) => $$("input, select", sheet).find((field) => label(field) === label(old));
  const typing = unapplied().filter((field) => label(field) !== (applied && label(applied)));
  const focused = document.activeElement;
  const hadFocus = sheet.contains(focused);
  const adding = $("#add select").value;
  isReplacing = true;
  sheet.innerHTML = html;
  isReplacing = false;
  for (const old of typing) if (fieldFor(old)) fieldFor(old).value = old.value;
  // If that parameter is no longer on offer, none is chosen.
  if ($("#add input").value) $("#add select").value = adding;
  const row = $$("[data-row]").find(({ dataset }) => dataset.row === selected) ?? $("[data-row]");
  select(row);
  const keepsField = focused.matches("select") || (focused.matches("input") && focused !== applied);
  if (hadFocus) ((keepsField && fieldFor(focused)) || row)?.focus({ preventScroll: true });
  showProgress();
}

function showProgress() {
  for (const doubt of $$("[data-doubt]")) {
    $("[data-settle]", doubt).ariaPressed = checked.has(doubt.dataset.doubt);
  }
  const chip = (setting) => {
    const onclick = () => undo(setting);
    return element("li", {}, spelt(setting), element("button", { className: "quiet small", ariaLabel: `Undo ${setting}`, onclick }, "×"));
  };
  $("#edits").replaceChildren(...edits.set.map(chip));
  $("[data-decision=approve]").firstChild.textContent = hasEdits() ? "Approve edited " : "Approve ";
  save();
}

function select(row, source = row) {
  $(".selected")?.classList.remove("selected");
  row?.classList.add("selected");
  selected = row?.dataset.row;
  show(source?.dataset.evidence && JSON.parse(source.dataset.evidence));
}

for (const name of ["focusin", "click"]) {
  sheet.addEventListener(name, async ({ target }) => {
    // Selecting a row folds the last one's rivals away, which would move it from under the pointer.
    if (name === "focusin") await released;
    const row = target.closest("[data-row]");
    if (row?.isConnected) select(row, target.closest("[data-evidence]"));
  });
}

sheet.addEventListener("click", ({ target }) => {
  if (target.matches("[data-settle]")) {
    const { doubt } = target.parentElement.dataset;
    if (!checked.delete(doubt)) checked.add(doubt);
    showProgress();
  } else if (target.matches("[data-undo]")) {
    undo(target.dataset.undo);
  } else if (target.matches("[data-set]")) {
    const settings = JSON.parse(target.dataset.set);
    // Capitals such as NUMBER stand for what must be looked up in the paper.
    const blank = /=[^&]*?\b([A-Z_]{4,})\b/d.exec(settings.join(" & "));
    if (!blank) return put(settings);
    const field = Object.assign($("#other input"), { value: blank.input });
    field.focus();
    field.setSelectionRange(...blank.indices[1]);
  }
});

sheet.addEventListener("change", ({ target }) => {
  if (target.id === "choose") {
    // Edits are about one set of values, and must not land on another.
    const number = Number(target.value);
    change(() => ({ choose: number === 1 ? null : number, set: [] }), target);
  } else if (target.matches("select[data-name]")) {
    apply(target);
  }
});

sheet.addEventListener("focusout", ({ target }) => {
  if (!isReplacing && target.dataset.name && unapplied().includes(target)) apply(target);
});

sheet.addEventListener("submit", (event) => {
  event.preventDefault();
  const { kind, value, settings } = event.target.elements;
  if (settings) put(settings.value.split(" & "), settings);
  else put([`${kind.value}=${value.value.trim()}`], value);
});

sheet.addEventListener("keydown", ({ key, target }) => {
  if (!target.matches("input")) return;
  if (key === "Escape") {
    target.value = target.defaultValue;
    target.removeAttribute("aria-invalid");
    say($("#edit-error"), "");
  }
  if (key === "Escape" || (key === "Enter" && target.dataset.name)) {
    (target.closest("[data-row]") ?? $(".selected") ?? $("#paper")).focus();
  }
});

addEventListener("keydown", (event) => {
  if (!isShortcut(event)) return;
  const rows = $$("[data-row]");
  const step = { j: 1, k: -1 }[event.key.toLowerCase()];
  if (step) rows[rows.indexOf($(".selected")) + step]?.focus();
  if (event.key.toLowerCase() === "e" && $(".selected input")) {
    event.preventDefault();
    $(".selected input").focus();
    $(".selected input").select();
  }
});

const TITLES = { approve: "Approve this draft?", edit: "Approve with your edits?", send_back: "Have the paper read again?", reject: "Reject this draft?" };
const DONE = { approve: "Approved", edit: "Edited and approved", send_back: "Sent back", reject: "Rejected" };

async function propose(wanted) {
  if (isSheetBehind) change((kept) => kept);
  await pending;
  // What is on the screen must be what is approved.
  if (wanted === "approve" && isSheetBehind) {
    return say($("#edit-error"), "Your edits are kept, but not shown yet. Try again, or undo them.");
  }
  const [stray] = wanted === "approve" ? unapplied() : [];
  if (stray) {
    stray.focus();
    if ($("#edit-error").hidden) say($("#edit-error"), "This text is not applied yet. Press Enter to apply it, or Esc to undo it.");
    return;
  }
  const decision = wanted === "approve" && hasEdits() ? "edit" : wanted;
  const open = $$("[data-doubt]").filter(({ dataset }) => !checked.has(dataset.doubt)).length;
  const withdraws = wanted === "reject" && "fork" in $("main").dataset && "Any model that the original thread approved leaves the library.";
  const notes = wanted !== "approve" ? [hasEdits() && "Your edits will not be kept.", withdraws] : [
    edits.choose && `Use set ${edits.choose}`,
    ...edits.set.map(spelt),
    open ? `Doubts that you have not marked as checked: ${open}.` : !hasEdits() && "It goes into the library under your name.",
    $(".obstacle") && "It cannot be exported as model code until the points at the end of the sheet are settled.",
  ];
  const { reason } = $("form", dialog).elements;
  dialog.dataset.decision = decision;
  $("#decide-title").textContent = TITLES[decision];
  $("#decide-note").textContent = notes.filter(Boolean).join("\n");
  reason.disabled = reason.parentElement.hidden = decision === "approve";
  say($(".notice", dialog), "");
  dialog.showModal();
}

for (const button of $$("button[data-decision]")) {
  button.addEventListener("click", () => propose(button.dataset.decision));
}
$("#decide-back").addEventListener("click", () => dialog.close());

dialog.addEventListener("submit", async (event) => {
  event.preventDefault();
  const { decision } = dialog.dataset;
  const reason = decision === "approve" ? undefined : event.target.reason.value;
  const button = $(".primary", dialog);
  button.disabled = true;
  try {
    // A drastic edit is followed by a question, and is not approved until that is answered.
    const isEdit = decision === "edit";
    const { file, ask: followUp, decision: kept } = await answer({ decision, reason, ...(isEdit && edits) }, isEdit ? 2 : 0);
    sessionStorage.removeItem(ask);
    if (isEdit && followUp) return location.assign(`/asks/${followUp}`);
    const outcome = isEdit && !kept ? "Edit sent, but not approved yet" : DONE[decision];
    toastOnNextPage(`${outcome}: ${file}.`, `/threads/${thread}`);
    location.assign(`/next?after=${ask}`);
  } catch (error) {
    button.disabled = false;
    if (error.status === 409) dialog.close();
    else say($(".notice", dialog), error.message);
  }
});

select($(".values li:has(.doubt)") ?? $("[data-row]"));
showProgress();
if (isSheetBehind) change((kept) => kept);
