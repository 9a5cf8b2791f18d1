// Usage: node validate.mjs PEERS FILE...
// Prints one JSON line per file: the codes of the errors that the Khronos validator finds in it.
import { readFile } from "node:fs/promises";
import { createRequire } from "node:module";
import { dirname, resolve } from "node:path";

const [peers, ...files] = process.argv.slice(2);
const validator = createRequire(resolve(peers, "node/index.js"))("gltf-validator");
const read = async (path) => new Uint8Array(await readFile(path));

for (const file of files) {
  const { issues } = await validator.validateBytes(await read(file), {
    maxIssues: 0,
    externalResourceFunction: (uri) => read(resolve(dirname(file), decodeURIComponent(uri))),
  });
  const errors = issues.messages.filter(({ severity }) => severity === 0);
  console.log(JSON.stringify(errors.map(({ code }) => code)));
}
