import { createRequire } from "node:module";
import { resolve } from "node:path";

// The linter's packages live beside the peers, not in the project.
const peers = process.env.LEVELWRIGHT_PEERS ?? "target/peers";
const require = createRequire(resolve(peers, "lint/index.js"));

export default [
  require("@eslint/js").configs.recommended,
  { languageOptions: { globals: require("globals").node } },
];
