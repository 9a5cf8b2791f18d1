// Usage: node openrpc.mjs PEERS DOCUMENT
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { resolve } from "node:path";

const [peers, document] = process.argv.slice(2);
const tools = createRequire(resolve(peers, "openrpc", "index.js"))("@open-rpc/schema-utils-js");
const verdict = tools.validateOpenRPCDocument(JSON.parse(readFileSync(document, "utf8")));
if (verdict !== true) {
  console.error(verdict.message);
  process.exitCode = 1;
}
