// Serves Bluesky's real personal data server on loopback, and writes its address to a file.
import { renameSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { Server } from "node:net";
import { TestNetworkNoAppView } from "@atproto/dev-env";

// The server has no setting for its interface, and would listen on all of them.
const listen = Server.prototype.listen;
Server.prototype.listen = function (where, ...rest) {
  const port = typeof where === "object" ? where.port : where;
  return listen.call(this, port, "127.0.0.1", rest.find((arg) => typeof arg === "function"));
};

// Stands in for the rest of the network, so that nothing is sent to it.
const nowhere = createServer((_, response) => response.writeHead(404).end());
await new Promise((resolve) => nowhere.listen(0, resolve));
const stub = `http://127.0.0.1:${nowhere.address().port}`;

const { pds } = await TestNetworkNoAppView.create({
  pds: { bskyAppViewUrl: stub, modServiceUrl: stub },
});
for (const name of ["pk-client", "pk-lesson"]) {
  const account = { handle: `${name}.test`, email: `${name}@pds.test`, password: "mock-abcd-efgh" };
  await pds.getClient().createAccount(account);
}

const addressFile = process.argv[2];
writeFileSync(`${addressFile}.partial`, `http://127.0.0.1:${pds.port}`);
renameSync(`${addressFile}.partial`, addressFile);
