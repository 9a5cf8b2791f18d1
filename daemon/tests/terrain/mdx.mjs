// Usage: node mdx.mjs PEERS FOLDER BUILD
// Prints what mdx-m3-viewer reads in a map folder: each corner's texture and height, and each doodad's height.
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { resolve } from "node:path";

const [peers, folder, build] = process.argv.slice(2);
const require = createRequire(resolve(peers, "node/index.js"));

/** @type {(kind: string) => any} */
const read = (kind) => {
  const file = new (require(`mdx-m3-viewer/dist/cjs/parsers/w3x/${kind}/file`).default)();
  file.load(new Uint8Array(readFileSync(resolve(folder, `war3map.${kind}`))), Number(build));
  return file;
};

const terrain = read("w3e");
const corners = terrain.corners.flat();
console.log(
  JSON.stringify({
    ids: terrain.groundTilesets,
    textures: corners.map(({ groundTexture }) => groundTexture),
    steps: corners.map(({ groundHeight, layerHeight }) => (groundHeight + layerHeight - 2) * 512),
    doodads: read("doo").doodads.map(({ location }) => location[2]),
  }),
);
