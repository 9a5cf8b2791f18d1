// Line icons on a grid of 20.

import { svg } from "./dom.js";

const PATHS = {
  accept: "M4 10.5l4 4 8-9",
  add: "M10 4v12M4 10h12",
  arrow: "M3 10h14M11 4l6 6-6 6",
  batches: "M10 3l7 3.5-7 3.5-7-3.5zM3 10l7 3.5 7-3.5M3 13.5L10 17l7-3.5",
  circle: "M10 4a6 6 0 100 12 6 6 0 000-12z",
  clean: "M10 2.5a7.5 7.5 0 100 15 7.5 7.5 0 000-15zM6.5 10.2l2.5 2.5 4.5-5",
  close: "M5 5l10 10M15 5L5 15",
  copy: "M7 7h9v10H7zM4 13V3h9",
  down: "M5 8l5 5 5-5",
  erase: "M8 16l-4.5-4.5 8-8 5.5 5.5-7 7zM7 8l5.5 5.5M8 16h9",
  eye: "M2 10s3-5.5 8-5.5 8 5.5 8 5.5-3 5.5-8 5.5S2 10 2 10zM10 8a2 2 0 100 4 2 2 0 000-4z",
  fill: "M7 2.5l7.5 7.5L9 15.5 3 9.5l5.5-5.5M3.5 10h11M16.5 13c1 1.5 1.3 2 1.3 2.6a1.3 1.3 0 01-2.6 0c0-.6.3-1.1 1.3-2.6z",
  fix: "M16.8 6.2a4 4 0 01-5.2 4.9l-5.2 5.3a1.9 1.9 0 01-2.8-2.8l5.3-5.2a4 4 0 014.9-5.2l-2.6 2.6.5 2.5 2.5.5z",
  flatten: "M2 15h2l2-5h8l2 5h2M5 6h10",
  focus: "M10 5a5 5 0 100 10 5 5 0 000-10zM10 2v5M10 13v5M2 10h5M13 10h5",
  frame: "M3 7V3h4M13 3h4v4M17 13v4h-4M7 17H3v-4",
  help: "M10 2.5a7.5 7.5 0 100 15 7.5 7.5 0 000-15zM7.8 8a2.2 2.2 0 113.3 1.9c-.7.4-1.1.8-1.1 1.5M10 14v.1",
  lower: "M2 11h2c3 0 3 6 6 6s3-6 6-6h2M10 3v8M7.5 8.5L10 11l2.5-2.5",
  paint: "M17 3c-4 1.5-7 5-8.5 7.5l2 1.5C13 10 16 6.5 17 3zM7.5 12c-3 0-2 4-4.5 4.5 3.5 1.5 7 0 6.5-3z",
  pause: "M7 4v12M13 4v12",
  play: "M6 4l10 6-10 6z",
  raise: "M2 17h2c3 0 3-5.5 6-5.5s3 5.5 6 5.5h2M10 8.5V2.5M7.5 5L10 2.5 12.5 5",
  redo: "M13 4l4 4-4 4M17 8H8a4.5 4.5 0 000 9h3",
  save: "M3.5 3.5h10l3 3v10h-13zM6.5 3.5v4h6v-4M6.5 16.5v-5h7v5",
  search: "M9 3.5a5.5 5.5 0 100 11 5.5 5.5 0 000-11zM13 13l4 4",
  select: "M5 3l11 6.5-5 1.5-2 5z",
  smooth: "M2 8c3-4 5-4 8-1s5 3 8-1M2 14.5c3-1.5 5-1.5 8-.5s5 1 8-.5",
  square: "M4.5 4.5h11v11h-11z",
  top: "M3.5 3.5h13v13h-13zM3.5 10h13M10 3.5v13",
  undo: "M7 4L3 8l4 4M3 8h9a4.5 4.5 0 010 9H9",
  up: "M5 12l5-5 5 5",
  warning: "M10 3l8 14H2zM10 8.5v4M10 14.8v.1",
};

/** @typedef {keyof typeof PATHS} Icon */

/** @param {Icon} name */
export function icon(name) {
  const path = svg("path", { d: PATHS[name] });
  return svg("svg", { class: "icon", viewBox: "0 0 20 20", "aria-hidden": "true" }, path);
}
