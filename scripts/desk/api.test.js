import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { copyFileSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { promisify } from "node:util";

import { Desk, PAPER } from "./support.js";

async function run(desk, program, words) {
  const env = { PATH: process.env.PATH, PK_AGENT_URL: desk.url, PK_AGENT_TOKEN: desk.token };
  const ran = promisify(execFile)(program, words, { cwd: desk.folder, env, maxBuffer: 1 << 26 });
  return (await ran.catch(({ stdout, stderr }) => assert.fail(stdout + stderr))).stdout;
}

async function openWithToken(t) {
  const desk = await Desk.open(t);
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
