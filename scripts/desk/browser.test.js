import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { after, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { deflateSync } from "node:zlib";

import axe from "axe-core";
import { chromium } from "playwright-core";

import { Desk, newDatabase, PAPER } from "./support.js";

const browser = await chromium.launch({ executablePath: process.env.CHROMIUM, args: ["--disable-quic"] });
after(() => browser.close());

/** A page in a browser of its own. A script error, or a breach of the content policy, fails the test. */
async function visit(t, link) {
  const page = await browser.newPage({ viewport: { width: 1440, height: 900 } });
  const faults = [];
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("console", (line) => /Content.Security.Policy/.test(line.text()) && faults.push(line.text()));
  t.after(async () => (await page.close(), assert.deepEqual(faults, [])));
  await page.goto(link);
  await page.click("text=Log in as");
  await page.waitForURL(/\/$/);
  return page;
}

async function review(page, file = PAPER) {
  await page.setInputFiles("#papers", file);
  await page.click("#asks a");
  await page.waitForSelector("#paper article", { state: "attached" });
}

const sees = (page, selector, text) => page.locator(selector, { hasText: text }).first().waitFor();

async function assertAccessible(page) {
  await page.evaluate(axe.source);
  for (const [colorScheme, width] of [["dark", 390], ["light", 1440]]) {
    await page.emulateMedia({ colorScheme });
    await page.setViewportSize({ width, height: 900 });
    const { violations } = await page.evaluate(() => window.axe.run());
    const serious = violations.filter(({ impact }) => ["serious", "critical"].includes(impact));
    assert.deepEqual(serious.map(({ id, nodes }) => `${page.url()} ${id} ${nodes[0].html}`), []);
    assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth), `${page.url()} is too wide`);
  }
}

test("a paper goes from upload, through an edit and approval by keyboard, to a download", async (t) => {
  const desk = await Desk.open(t);
  const page = await visit(t, desk.firstLink);
  await assertAccessible(page);
  await review(page);
  assert.equal(await page.textContent("#paper .marked"), "12.4");
  assert.deepEqual(await page.locator("#paper .context").allTextContents(), ["Estimate", "CL/F (L/h)"]);
  await sees(page, "#evidence", /final population model.*apparent clearance/s);
  await assertAccessible(page);

  const halfLife = await page.textContent("#half-life");
  await page.keyboard.type("je90");
  await page.keyboard.press("Enter");
  await sees(page, "#edit-error", "unit");
  await page.click("[data-decision=approve]");
  await page.waitForFunction(() => document.activeElement.id === "value-V");
  assert.equal(await page.isVisible("#decide"), false, "a refused edit must not be approved away");
  await page.fill("#value-V", "90000 mL");
  await page.keyboard.press("Enter");
  await sees(page, "[data-row=V]", "was 86.2 L");
  assert.equal(await page.inputValue("#value-V"), "90 L");
  assert.notEqual(await page.textContent("#half-life"), halfLife);

  await page.selectOption("#add select", "tlag");
  await page.fill("#add input", "15 min");
  await page.fill("#value-Q", "8 L/h");
  await page.keyboard.press("Enter");
  await sees(page, "[data-row=Q]", "was 7.85 L/h");
  await page.press("#add input", "Enter");
  await sees(page, "[data-row=tlag]", "added by you");
  await page.locator("[data-row=CL] .rival", { hasText: "21.4" }).getByText("Use").click();
  await sees(page, "[data-row=CL]", "was 12.4 L/h");
  await page.getByLabel("Undo CL=rival").click();
  await page.waitForSelector("[data-row=CL]:not(.edited)");

  await page.keyboard.press("a");
  await sees(page, "#decide[open]", "V=90000 mL");
  await page.keyboard.type("As in the erratum.\n");
  await sees(page, ".empty", "Nothing is waiting");
  await page.click("#toast a");
  await sees(page, ".notice.good", "As in the erratum.");
  await assertAccessible(page);
  const [download] = await Promise.all([page.waitForEvent("download"), page.click("a:text-is('CSV')")]);
  assert.match(download.suggestedFilename(), /^examplinib-\w+\.csv$/i);
  assert.match(readFileSync(await download.path(), "utf8"), /V\/F,90(\.0)?,L,.*tlag,0\.25,h,/s);

  for (const path of ["/library?q=examplinib", "/threads", "/threads/0000000000000000"]) {
    await page.goto(desk.url + path);
    await assertAccessible(page);
  }
  await page.click("text=Go to the inbox");
  await page.click("text=Log out");
  await sees(page, "h1", "Log in");
  await assertAccessible(page);
});

test("the second reviewer is told who was first, and keeps their edits", async (t) => {
  const desk = await Desk.open(t);
  const [first, second] = [await visit(t, desk.linkFor("first")), await visit(t, desk.linkFor("second"))];
  await review(second);
  await second.fill("#value-CL", "13 L/h");
  await second.keyboard.press("Enter");
  await first.goto(second.url());
  await first.keyboard.press("r");
  await first.getByLabel("Your reason").fill("Another drug.");
  await first.keyboard.press("Enter");
  await sees(second, "#closed", "already answered by first");
  assert.equal(await second.inputValue("#value-CL"), "13 L/h");

  await second.route("**/preview", (route) => route.abort(), { times: 2 });
  await second.reload();
  await sees(second, "#edit-error", "cannot be reached");
  await second.keyboard.press("a");
  await sees(second, "#edit-error", "not shown");
  assert.equal(await second.isVisible("#decide"), false, "edits that are not shown must block approval");
  await second.reload();
  await sees(second, "[data-row=CL]", "was 12.4 L/h");
});

test("a value can be edited twice, and a click straight after typing is not lost", async (t) => {
  const page = await visit(t, (await Desk.open(t)).firstLink);
  await review(page);
  for (const value of ["13 L/h", "14 L/h"]) {
    await page.fill("#value-CL", value);
    await page.keyboard.press("Enter");
    await sees(page, "#edits", value);
  }
  // The press applies the typing, and the sheet must not be redrawn before the release.
  await page.fill("#value-V", "90 L");
  await page.getByLabel("Remove Q", { exact: true }).click({ delay: 400 });
  await sees(page, "[data-row=Q]", "removed");
  assert.deepEqual(await page.locator("#edits li").allTextContents(), ["CL=14 L/h×", "V=90 L×", "Q=none×"]);
  await sees(page, "#sheet", "Simplified");
  await page.click("button:text('Misread')");
  await sees(page, "#edits", "Q=misread");
  assert.doesNotMatch(await page.textContent("#sheet"), /Simplified/);
});

test("a remedy with a blank is offered for filling in, and is not applied", async (t) => {
  const page = await visit(t, (await Desk.open(t)).firstLink);
  const paper = readFileSync(PAPER, "utf8").replace("Note: ", "Note: Values are normalised to a body weight of 70 kg. ");
  await review(page, { name: "scaled.md", mimeType: "text/markdown", buffer: Buffer.from(paper) });
  await page.click(".obstacle button:has-text('CL_EXPONENT')");
  await page.keyboard.type("0.75");
  assert.equal(await page.inputValue("#other input"), "allometry=0.75 V_EXPONENT at 70");
});

test("a second review starts from the first one's edits, and supersedes it", async (t) => {
  const page = await visit(t, (await Desk.open(t)).firstLink);
  const approve = async () => {
    await page.click("[data-decision=approve]");
    await page.getByLabel("Your reason").fill("Checked.");
    await page.keyboard.press("Enter");
    await page.click("#toast a");
    await sees(page, ".notice.good", "Checked.");
  };
  await review(page);
  await page.fill("#value-V", "90 L");
  await approve();
  const first = page.url();
  await sees(page, ".obstacles", "CV%");
  await page.click("button:text('Review again')");
  await sees(page, "[data-row=V]", "was 86.2 L");
  await page.click(".obstacle button:has-text('log_normal')");
  await approve();
  const [download] = await Promise.all([page.waitForEvent("download"), page.click("a:text-is('NONMEM')")]);
  assert.match(readFileSync(await download.path(), "utf8"), /\$THETA.*\b90\b/s);
  await page.goto(first);
  await sees(page, ".notice.error", "SUPERSEDED");
  await assertAccessible(page);
});

test("a drastic edit leads to its confirmation, and is not called approved", async (t) => {
  const page = await visit(t, (await Desk.open(t)).firstLink);
  await review(page, `${process.env.PROJECT}/data/sample_paper.md`);
  await page.fill("#value-CL", "350 L/h");
  await page.click("[data-decision=approve]");
  await page.getByLabel("Your reason").fill("A slip of the unit.");
  await page.keyboard.press("Enter");
  await page.getByRole("radio", { name: "no" }).check();
  await page.click("text=Send the answer");
  assert.equal(await page.inputValue("#value-CL"), "0.35 L/h");
});

test("a PMC id is fetched, and a value in prose is marked in its sentence", async (t) => {
  const page = await visit(t, (await Desk.open(t)).firstLink);
  await page.fill("#pmc input", "PMC2, /etc/hosts pmc1");
  await page.keyboard.press("Enter");
  await sees(page, "#uploads .error", "check the id");
  await sees(page, "#uploads .error", "is not a PMC id");
  await page.click("#asks a");
  await page.waitForSelector("#paper article");
  await page.click("[data-row=V] label");
  const marked = (name) => page.evaluate((name) => String([...CSS.highlights.get(name)][0]), name);
  assert.deepEqual([await marked("value"), await marked("sentence")], ["40", "The volume of distribution (V) was 40 L."]);
});

test("a value in a PDF is boxed where it is printed on the page", async (t) => {
  const page = await visit(t, (await Desk.open(t)).firstLink);
  await review(page);
  const printer = await browser.newPage({ viewport: { width: 816, height: 1056 } });
  const style = "<style>body{margin:60px;font:13px serif}th{text-align:left}table{width:100%;border-block:1px solid}</style>";
  await printer.setContent(style + (await page.innerHTML("#paper article")));
  const cell = await printer.locator(".marked").boundingBox();
  const buffer = await printer.pdf({ format: "Letter" });

  await page.click("text=Inbox");
  await page.setInputFiles("#papers", { name: "paper.pdf", mimeType: "application/pdf", buffer });
  await page.click("#asks a:has-text('paper.pdf')");
  const [box, sheet] = [await page.locator(".box.marked").boundingBox(), await page.locator(".pdf-page").first().boundingBox()];
  const scale = 816 / sheet.width;
  const [x, y] = [(box.x + box.width / 2 - sheet.x) * scale, (box.y + box.height / 2 - sheet.y) * scale];
  assert.ok(x > cell.x && x < cell.x + cell.width && y > cell.y && y < cell.y + cell.height);
  await page.waitForFunction(() => document.querySelector(".pdf-page img").naturalWidth > 1000, null, { timeout: 90_000 });
});

/** Adds a PDF of this markup, and opens its review. Gives where `#sought` was printed, line by line. */
async function reviewPrinted(page, markup) {
  const printer = await browser.newPage({ viewport: { width: 816, height: 1056 } });
  await printer.setContent(`<style>body{margin:60px;font:13px/20px serif}</style>${markup}`);
  const lines = await printer.evaluate(() => [...document.querySelector("#sought").getClientRects()].map((it) => it.toJSON()));
  await review(page, { name: "paper.pdf", mimeType: "application/pdf", buffer: await printer.pdf({ format: "Letter" }) });
  return lines;
}

test("a value in a PDF's prose has its sentence boxed, and no more", async (t) => {
  const page = await visit(t, (await Desk.open(t)).firstLink);
  const filler = "Samples of 5 µL were taken at each visit, and were kept frozen until the assay. ".repeat(5);
  const sentence = "In the final one-compartment model of mockanib, which was fitted to all of the samples that had been taken in the study, the clearance (CL) was 3.5 L/h.";
  const lines = await reviewPrinted(page, `<h1>Mockanib in healthy adults</h1><h2>Results</h2><p>${filler}<span id="sought">${sentence}</span> ${filler}`);
  await page.waitForSelector(".box.line");
  const [boxes, sheet] = [await page.locator(".box.line").all(), await page.locator(".pdf-page").boundingBox()];
  assert.equal(boxes.length, lines.length);
  for (const [index, line] of lines.entries()) {
    const [box, scale] = [await boxes[index].boundingBox(), 816 / sheet.width];
    const errors = [(box.x - sheet.x) * scale - line.x, (box.y - sheet.y) * scale - line.y, box.width * scale - line.width];
    assert.ok(errors.every((error, axis) => Math.abs(error) < (axis === 1 ? 6 : 25)), `line ${index} is off by ${errors}`);
  }
});

test("a page with a huge image is refused, and the desk's memory does not grow", async (t) => {
  const desk = await Desk.open(t);
  const page = await visit(t, desk.firstLink);
  const text = "BT /F 12 Tf 60 700 Td (The clearance of mockanib was 3.5 L/h in adults.) Tj ET 200 0 0 200 60 60 cm /I Do";
  const stream = (dictionary, data) => `<< ${dictionary} /Length ${data.length} >>\nstream\n${data}\nendstream`;
  const objects = [
    "<< /Type /Catalog /Pages 2 0 R >>",
    "<< /Type /Pages /Kids [3 0 R] /Count 1 >>",
    "<< /Type /Page /Parent 2 0 R /MediaBox [0 0 595 842] /Contents 4 0 R /Resources << /XObject << /I 5 0 R >> /Font << /F << /Type /Font /Subtype /Type1 /BaseFont /Helvetica >> >> >> >>",
    stream("", text),
    stream("/Subtype /Image /Width 40000 /Height 40000 /ColorSpace /DeviceGray /BitsPerComponent 1 /Filter /FlateDecode", deflateSync(Buffer.alloc(2e8)).toString("latin1")),
  ];
  const pdf = `%PDF-1.4\n${objects.map((body, index) => `${index + 1} 0 obj\n${body}\nendobj\n`).join("")}trailer\n<< /Root 1 0 R >>\n%%EOF\n`;
  await review(page, { name: "huge.pdf", mimeType: "application/pdf", buffer: Buffer.from(pdf, "latin1") });
  await page.locator(".pdf-page .notice", { hasText: "Page 1 could not be drawn" }).waitFor({ timeout: 90_000 });
  const peak = readFileSync(`/proc/${desk.process.pid}/status`, "utf8").match(/VmHWM:\s+(\d+)/)[1];
  assert.ok(peak < 200_000, `the desk took ${peak} kB`);
});

test("a data set is sent to a Postgres store only once the person has agreed", async (t) => {
  const desk = await Desk.open(t, { PK_AGENT_STORE: newDatabase() });
  const page = await visit(t, desk.firstLink);
  const uploads = [];
  page.on("request", (request) => request.url().includes("/api/files?") && uploads.push(request.url()));
  const study = `${process.env.PROJECT}/data/sample_study.csv`;
  await page.click("summary:has-text('with nlmixr2')");
  await page.setInputFiles("[data-workflow=fit] [name=data]", study);
  page.once("dialog", (dialog) => dialog.dismiss());
  await page.click("[data-workflow=fit] button");
  await sees(page, "[data-workflow=fit] .error", "was not uploaded");
  assert.deepEqual(uploads, []);

  const headers = { Authorization: `Bearer ${desk.command("reviewers", "token", "client")}` };
  const data = readFileSync(study);
  const refusal = await fetch(`${desk.url}/api/files?name=study.csv`, { method: "POST", headers, body: data });
  const kept = await fetch(`${desk.url}/api/files/${createHash("sha256").update(data).digest("hex")}?name=a`, { headers });
  assert.deepEqual([refusal.status, kept.status], [428, 404]);

  page.once("dialog", (dialog) => /shared database/.test(dialog.message()) && dialog.accept());
  await page.click("[data-workflow=fit] button");
  await page.waitForURL(/threads/);
  await page.click("text=Inbox");
  await page.setInputFiles("#papers", PAPER);
  await sees(page, "#asks", "paper.md");
});

test("a form comes from a schema, and a thread that fails says why", async (t) => {
  const page = await visit(t, (await Desk.open(t)).firstLink);
  await page.click("summary:has-text('research')");
  await page.fill("[name=question]", "How is examplinib cleared?");
  await assertAccessible(page);
  await page.click("[data-workflow=research] button");
  await sees(page, ".notice.error", "model");
  await sees(page, "button", "Resume");
});

test("a data set is uploaded, and its script is shown and answered through a form", async (t) => {
  const page = await visit(t, (await Desk.open(t)).firstLink);
  await page.click("summary:has-text('with nlmixr2')");
  await page.setInputFiles("[data-workflow=fit] [name=data]", `${process.env.PROJECT}/data/sample_study.csv`);
  await page.click("[data-workflow=fit] button");
  await page.click("text=Answer: script review", { timeout: 120_000 });
  await sees(page, ".diff", "nlmixr2");
  await page.getByRole("radio", { name: /^edit/i }).check();
  assert.match(await page.inputValue("[name=script]"), /nlmixr2/);
  await assertAccessible(page);
  await page.getByRole("radio", { name: /^reject/i }).check();
  await page.fill("[name=reason]", "Not today.");
  await page.click("text=Send the answer");
  await sees(page, "h1", "rejected");
});

test("after a kill and a restart, a running thread goes on, and its page follows", async (t) => {
  const desk = await Desk.open(t, { LLM_MODEL: "openai_compatible:silent" });
  const page = await visit(t, desk.firstLink);
  await page.setInputFiles("#papers", PAPER);
  // The page must have its scripts and its stream before the desk goes away.
  await Promise.all([page.waitForResponse(/\/events/), page.click(".rows a:has(.running)")]);
  while (desk.modelCalls < 1) await sleep(50);
  await desk.kill();
  await desk.start(new URL(desk.url).port);
  await sees(page, ".timeline", "Resumed");
  while (desk.modelCalls < 2) await sleep(50);
  page.once("dialog", (dialog) => dialog.accept());
  await page.click("text=Cancel thread");
  await sees(page, "h1", "cancelled");
});
