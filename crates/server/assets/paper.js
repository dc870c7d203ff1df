// The paper's side of the review screen: showing where a piece of evidence is.

import { $, $$, element, request } from "./desk.js";

const pane = $("#paper");
let current;

/** Quotes the evidence, with all that bears on a cell's meaning, and marks it in the paper. */
export function show(evidence) {
  current = evidence;
  quote(evidence);
  for (const marked of $$(".marked, .context", pane)) marked.classList.remove("marked", "context");
  for (const box of $$(".box", pane)) box.remove();
  CSS.highlights?.clear();

  const position = evidence?.position;
  const target = position?.in === "cell" ? markCell(position) : position && markText(position, evidence.quote);
  if (!target) return;
  const pages = $(".pages:not([hidden])", pane);
  if (pages) $$(".context[data-box]", pane).forEach((cell) => drawBox(cell.dataset.box, "context"));
  const box = pages && (target.dataset.box ? drawBox(target.dataset.box, "marked") : boxSentence(target, evidence));
  reveal(box || target);
}

function quote(evidence) {
  if (!evidence) return $("#evidence").replaceChildren();
  const { where, page, row_group, column_heads = [], caption, footnotes = [] } = evidence;
  const place = [where, page && `page ${page}`, row_group && `under ${row_group}`, column_heads.length && `column ${column_heads.join(" › ")}`];
  $("#evidence").replaceChildren(
    element("p", { className: "eyebrow" }, place.filter(Boolean).join(" · ")),
    element("blockquote", {}, evidence.quote),
    ...[caption, ...footnotes].filter(Boolean).map((note) => element("small", {}, note)),
  );
}

function markCell({ table, row, column }) {
  let found;
  for (const cell of $$(`#table-${table} [data-at]`, pane)) {
    const [top, left] = cell.dataset.at.split(" ").map(Number);
    const inRow = top <= row && row < top + cell.rowSpan;
    const inColumn = left <= column && column < left + cell.colSpan;
    if (inRow && inColumn) found = cell;
    else if ((inRow && left === 0) || (inColumn && cell.tagName === "TH")) cell.classList.add("context");
  }
  found?.classList.add("marked");
  return found;
}

/** The desk counts bytes of UTF-8, and the browser counts units of UTF-16. */
function inUnits(paragraph, offsets) {
  const bytes = new TextEncoder().encode(paragraph.textContent);
  return offsets.map((count) => new TextDecoder().decode(bytes.slice(0, count)).length);
}

function markText({ paragraph, start, end }, sentence) {
  const found = $(`#paragraph-${paragraph}`, pane);
  if (!found) return;
  const [from, to] = inUnits(found, [start, end]);
  const at = found.textContent.lastIndexOf(sentence, from);
  if (at < 0 || !CSS.highlights) found.classList.add("context");
  else CSS.highlights.set("sentence", new Highlight(range(found, at, at + sentence.length)));
  if (to - from < sentence.length) {
    const quoted = at < 0 ? [] : [range($("#evidence blockquote"), from - at, to - at)];
    CSS.highlights?.set("value", new Highlight(range(found, from, to), ...quoted));
  }
  return found;
}

function range(within, from, to) {
  const made = new Range();
  const nodes = document.createTreeWalker(within, NodeFilter.SHOW_TEXT);
  for (let node, seen = 0; (node = nodes.nextNode()); seen += node.length) {
    if (from >= seen && from <= seen + node.length) made.setStart(node, from - seen);
    if (to >= seen && to <= seen + node.length) made.setEnd(node, to - seen);
  }
  return made;
}

/** Boxes a sentence line by line, and gives the box of the value's line. Within a line, every
 * character is taken to be equally wide. */
function boxSentence(paragraph, { position, quote }) {
  const text = paragraph.textContent;
  const lines = paragraph.dataset.lines.split(",").map((line) => line.split(" ").map(Number));
  const [value, ...starts] = inUnits(paragraph, [position.start, ...lines.map(([start]) => start)]);
  const at = text.lastIndexOf(quote, value);
  const [from, to] = at < 0 ? [0, text.length] : [at, at + quote.length];
  const boxes = lines.map(([, page, left, top, right, bottom], index) => {
    const [start, end] = [starts[index], starts[index + 1] ?? text.length];
    const across = (offset) => left + ((right - left) * (offset - start)) / (end - start);
    const [first, last] = [Math.max(from, start), Math.min(to, end)];
    return first < last && drawBox([page, across(first), top, across(last), bottom].join(" "), "line");
  });
  return boxes[starts.findLastIndex((start) => start <= value)];
}

/** Draws `page left top right bottom` on the PDF. */
function drawBox(place, kind) {
  const [number, left, top, right, bottom] = place.split(" ").map(Number);
  const page = $$(".pdf-page", pane)[number - 1];
  if (!page) return;
  const across = (points) => `${(100 * points) / page.dataset.width}%`;
  const down = (points) => `${(100 * points) / page.dataset.height}%`;
  const box = element("div", { className: `box ${kind}` });
  Object.assign(box.style, { left: across(left), top: down(top), width: across(right - left), height: down(bottom - top) });
  return page.appendChild(box);
}

/** A table that fits keeps its heads in view. A wider one scrolls sideways, to the cell. */
function frame(grid, cell) {
  grid.classList.toggle("fits", $("table", grid).offsetWidth <= grid.clientWidth);
  for (const head of $$("th", grid)) head.style.top = `${head.parentElement.offsetTop}px`;
  grid.scrollLeft = cell.offsetLeft + cell.offsetWidth + 24 - grid.clientWidth;
}

/** Scrolls only the paper: to a table's top if the cell is then in view, and else to the middle. */
function reveal(target) {
  const grid = target.closest(".grid");
  if (grid) frame(grid, target);
  const offset = (it) => it.getBoundingClientRect().top - pane.getBoundingClientRect().top + pane.scrollTop;
  const highlighted = !$(".pages:not([hidden])", pane) && CSS.highlights?.values().next().value;
  const middle = offset(highlighted ? [...highlighted][0] : target) - pane.clientHeight / 2.5;
  const tableTop = grid && offset(target.closest("figure")) - 16;
  pane.scrollTop = grid && offset(target) + 60 < tableTop + pane.clientHeight ? tableTop : middle;
}

// An image's error does not bubble.
pane.addEventListener("error", ({ target }) => {
  const advice = `${target.alt} could not be drawn. Press T for its text, or open the original file.`;
  target.after(element("p", { className: "notice error" }, advice));
}, true);

$("#switch-view").addEventListener("click", () => {
  for (const view of $$(".pages, article", pane)) view.hidden = !view.hidden;
  show(current);
});

request(pane.dataset.source).then(
  async (response) => {
    pane.innerHTML = await response.text();
    $("#switch-view").hidden = !$(".pages", pane);
    show(current);
  },
  (error) => pane.replaceChildren(element("p", { className: "notice error sentence" }, error.message)),
);
