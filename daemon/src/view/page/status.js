// The bar at the bottom: what the mouse does, what the server is busy with, and the latest frame.

import { button } from "./controls.js";
import { box, fill, make, part } from "./dom.js";

/** @import { Level } from "./level.js" */
/** @import { Picture } from "./picture.js" */

const SELECTING = [
  ["Drag", "orbit"],
  ["Right drag", "pan"],
  ["Wheel", "zoom"],
  ["Click", "select"],
  ["F", "fly to it"],
];
const BRUSHING = [
  ["Drag", "brush"],
  ["Ctrl+Drag", "the opposite"],
  ["Alt+Drag", "orbit"],
  ["Right drag", "pan"],
  ["[ ]", "radius"],
];

/** @param {boolean} hasBrush */
export function showHints(hasBrush) {
  const hints = (hasBrush ? BRUSHING : SELECTING).map(([key, text]) =>
    make("span", {}, make("b", {}, key), ` ${text}`),
  );
  fill(part("hint"), ...hints);
}

/**
 * @param {Level} level
 * @param {Picture} picture
 */
export function showStatus(level, picture) {
  level.busy.watch((busy) => {
    part("busy").hidden = !busy;
    if (busy)
      fill(
        part("busy"),
        box("spinner"),
        `${busy.label}…`,
        button("Cancel", busy.cancel, { className: "small" }),
      );
  });
  picture.frame.watch((frame) => {
    if (!frame?.layers.length) return;
    fill(part("timing"), `${picture.about.value?.adapter} · ${Math.round(frame.milliseconds)} ms`);
    // It shows in the browser's own profiler.
    performance.measure("frame", {
      end: performance.now(),
      duration: frame.milliseconds,
      detail: frame.layers.map(({ layer, size }) => ({ layer, size })),
    });
    if (performance.getEntriesByName("frame").length > 1000) performance.clearMeasures();
  });
}
