import { createRequire } from "node:module";
import { resolve } from "node:path";

// The linter's packages live beside the peers, not in the project.
const peers = process.env.LEVELWRIGHT_PEERS ?? "target/peers";
const require = createRequire(resolve(peers, "lint/index.js"));
const { browser, node } = require("globals");
const page = "daemon/src/view/page/*.js";

export default [
  require("@eslint/js").configs.recommended,
  { ignores: [page], languageOptions: { globals: node } },
  // The viewer's tests and its benchmark hand functions to the browser.
  { files: [page, "daemon/tests/view/*.mjs", "bench/viewer.mjs"], languageOptions: { globals: browser } },
  { rules: { eqeqeq: "error", "prefer-const": "error" } },
];
