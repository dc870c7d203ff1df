// A real `pk-agent serve` with an empty store, whose only outside world is a mock on loopback.

import { execFileSync, spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";

export const PAPER = join(process.env.PROJECT, "crates/server/tests/paper.md");

const ARTICLE = `<article><front><article-meta><title-group><article-title>Mockanib in adults</article-title></title-group>
</article-meta></front><body><sec><title>Results</title><p>After an intravenous dose of 5 µg of mockanib, a one-compartment model
fitted best. The clearance (CL) was 3.5 L/h. The volume of distribution (V) was 40 L.</p></sec></body></article>`;

/** The URL of an empty database on the server of scripts/with-postgres.sh. */
export function newDatabase() {
  const { PK_TEST_POSTGRES_BIN: bin, PK_TEST_POSTGRES_URL: server } = process.env;
  const name = `desk_${randomBytes(8).toString("hex")}`;
  execFileSync(join(bin, "psql"), ["--command", `CREATE DATABASE ${name}`, server]);
  return new URL(name, server).href;
}

export class Desk {
  folder = mkdtempSync(join(tmpdir(), "desk-"));
  /** A request to the language model is counted, and never answered. */
  modelCalls = 0;

  /** `variables` replace the defaults: no model, and a new SQLite store. */
  static async open(test, variables = {}, ...flags) {
    const desk = new Desk();
    desk.mock = createServer(({ url }, response) => {
      if (url.includes("chat/completions")) return desk.modelCalls++;
      if (url.includes("PMC1/fullTextXML")) return response.end(ARTICLE);
      response.writeHead(url.includes("search") ? 200 : 404).end(`{"hitCount":0,"resultList":{"result":[]}}`);
    }).listen(0, "127.0.0.1");
    await once(desk.mock, "listening");
    const mock = `http://127.0.0.1:${desk.mock.address().port}`;
    const env = { PATH: process.env.PATH, HOME: desk.folder, PK_AGENT_STORE: "threads.db", LLM_MODEL: "none", EUROPE_PMC_BASE_URL: mock, OPENAI_COMPATIBLE_BASE_URL: mock, ...variables };
    desk.options = { cwd: desk.folder, env };
    test.after(async () => {
      await desk.kill();
      desk.mock.close().closeAllConnections();
      rmSync(desk.folder, { recursive: true });
    });
    desk.firstLink = await (await desk.start(0, ...flags))();
    return desk;
  }

  /** Gives a function that reads the next address that the desk prints. */
  async start(port, ...flags) {
    this.process = spawn(process.env.PK_AGENT, ["serve", "--port", port, ...flags], { ...this.options, stdio: ["ignore", "pipe", "inherit"] });
    const lines = createInterface(this.process.stdout)[Symbol.asyncIterator]();
    const nextAddress = async () => (await lines.next()).value.match(/http\S+/)[0];
    this.url = await nextAddress();
    return nextAddress;
  }

  async kill() {
    if (this.process.kill("SIGKILL")) await once(this.process, "exit");
  }

  command(...words) {
    return execFileSync(process.env.PK_AGENT, words, { ...this.options, encoding: "utf8", stdio: "pipe" }).trim();
  }

  linkFor(name) {
    return this.command("reviewers", "link", name, "--url", this.url);
  }
}
