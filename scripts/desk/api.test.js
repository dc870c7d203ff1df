import assert from "node:assert/strict";
import { execFile, spawn } from "node:child_process";
import { copyFileSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { promisify } from "node:util";

import { Desk, newDatabase, PAPER } from "./support.js";

async function run(desk, program, words) {
  const env = { PATH: process.env.PATH, PK_AGENT_URL: desk.url, PK_AGENT_TOKEN: desk.token };
  const ran = promisify(execFile)(program, words, { cwd: desk.folder, env, maxBuffer: 1 << 26 });
  return (await ran.catch(({ stdout, stderr }) => assert.fail(stdout + stderr))).stdout;
}

async function openWithToken(...options) {
  const desk = await Desk.open(...options);
  desk.token = desk.command("reviewers", "token", "client");
  return desk;
}

for (const [language, program] of [["python", "python3"], ["r", "Rscript"]]) {
  test(`the documented ${language} client works`, async (t) => {
    const desk = await openWithToken(t);
    const manual = readFileSync(join(process.env.PROJECT, "docs/api.md"), "utf8");
    writeFileSync(join(desk.folder, "client"), manual.split(`\`\`\`${language}\n`)[1].split("```")[0]);
    copyFileSync(PAPER, join(desk.folder, "paper.md"));
    assert.match(await run(desk, program, ["client"]), /CL 12\.4 L\/h/);
    assert.match(readFileSync(join(desk.folder, "model.csv"), "utf8"), /client/);
  });
}

test("with --queue, a request waits for a worker, or until its time is up", async (t) => {
  const desk = await openWithToken(t, { PK_AGENT_STORE: newDatabase() }, "--queue");
  const headers = { Authorization: `Bearer ${desk.token}`, "Content-Type": "application/json" };
  const post = async (path, body) => (await fetch(desk.url + path, { method: "POST", headers, body })).json();
  const paper = await post("/api/files?name=paper.md", readFileSync(PAPER));
  const start = (wait) => post(`/api/threads?wait=${wait}`, JSON.stringify({ workflow: "extract", input: { paper } }));
  assert.equal((await start(1)).status, "queued");

  const started = start(120);
  const worker = spawn(process.env.PK_AGENT, ["worker", "--workflow", "extract"], { ...desk.options, stdio: "ignore" });
  t.after(() => worker.kill("SIGKILL"));
  const { ask } = await started;
  assert.equal((await post(`/api/asks/${ask}/answer?wait=120`, `{"decision": "approve"}`)).status, "done");
});

test("schemathesis finds no server error, and no reply that the description denies", async (t) => {
  const desk = await openWithToken(t);
  // Made-up ids nearly always miss, so a second pass aims every operation at a real thread.
  const { thread, ask, sha256 } = JSON.parse(desk.command("extract", PAPER, "--json"));
  const real = `[parameters]\nthread = "${thread}"\nask = "${ask}"\nsha256 = "${sha256}"\n`;
  const checks = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance,ignored_auth";
  for (const [configuration, skipped] of [["", "^$"], [real, "events|cancel"]]) {
    writeFileSync(join(desk.folder, "schemathesis.toml"), configuration);
    const report = await run(desk, "schemathesis", [
      ...["run", `${desk.url}/openapi.json`, "--header", `Authorization: Bearer ${desk.token}`, "--checks", checks],
      ...["--phases", "examples,coverage,fuzzing", "--max-examples", "15", "--seed", "1", "--exclude-path-regex", skipped],
    ]);
    t.diagnostic(report.match(/\d+ generated.*/)[0]);
  }
});
