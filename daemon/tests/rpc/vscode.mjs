// Usage: node vscode.mjs PEERS ADDRESS TOKEN_FILE
// Edits, fixes and saves level.glb through the library that VS Code's language client is built on.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { connect } from "node:net";
import { resolve } from "node:path";
import { argv } from "node:process";

const [peers, address, tokenFile] = argv.slice(2);
const rpc = createRequire(resolve(peers, "node/index.js"))("vscode-jsonrpc/node");
const [host, port] = address.split(":");
const socket = connect(Number(port), host);
const server = rpc.createMessageConnection(new rpc.SocketMessageReader(socket), new rpc.SocketMessageWriter(socket));
const changes = [];
const progress = [];
server.onNotification("foliage/didChange", (params) => changes.push(params));
server.onProgress(new rpc.ProgressType(), "fix", ({ kind }) => progress.push(kind));
server.listen();

const token = readFileSync(tokenFile, "utf8");
await server.sendRequest("initialize", { processId: null, capabilities: {}, initializationOptions: { token } });
await server.sendNotification("initialized", {});
const { world } = await server.sendRequest("world/open", { paths: ["level.glb"] });
assert.equal((await server.sendRequest("world/subscribe", { world })).findings.length, 1);

const lift = { world, revision: 0, edits: [{ op: "move", id: "1", transform: { translation: [0, 1, 0] } }] };
await server.sendRequest("world/edit", lift);
await assert.rejects(server.sendRequest("world/edit", lift), { code: 4, data: { revision: 1 } });
assert.equal(changes[0].added[0].message, "Pine floats 1.00 m above the ground");

assert.equal((await server.sendRequest("foliage/fix", { world, workDoneToken: "fix" })).edits.length, 2);
await server.sendRequest("world/save", { world });
assert.deepEqual([progress[0], progress.at(-1), changes[1].removed.length], ["begin", "end", 2]);
await server.sendRequest("shutdown");
await server.sendNotification("exit");
await new Promise((closed) => server.onClose(closed));
