// What the page draws over a frame: pins on the selection, arrows towards it, and the axes.

import { box, fill, make, part, svg } from "./dom.js";
import { icon } from "./icons.js";

/** @import { Picture } from "./picture.js" */
/** @import { Frame, Vector } from "./protocol.js" */

const AXIS_LENGTH = 24;
/** With more selected, pins would hide what they point at. */
const MOST_PINS = 8;

/** @param {Picture} picture */
export function showPins(picture) {
  let shown = "";
  picture.frame.watch((frame) => {
    // A button that is replaced under the pointer would lose its click.
    const now = JSON.stringify([frame?.pins, frame?.axes]);
    if (!frame || now === shown) return;
    shown = now;
    const pins = frame.pins.filter(({ arrow }) => arrow || frame.pins.length <= MOST_PINS);
    fill(part("pins"), ...pins.map((pin) => pinElement(pin, picture)));
    const axes = frame.axes.map((way, index) => ({ way, name: "xyz"[index] }));
    axes.sort((a, b) => b.way[2] - a.way[2]);
    fill(part("axes", SVGSVGElement), ...axes.map(({ way, name }) => axis(way, name)));
  });
}

/**
 * @param {Frame["pins"][number]} pin
 * @param {Picture} picture
 */
function pinElement({ id, at: [x, y], arrow }, picture) {
  const label = "Fly to the selection";
  const onclick = () => picture.move({ fly: [id] });
  const element = arrow
    ? make("button", { className: "arrow", title: label, ariaLabel: label, onclick }, icon("arrow"))
    : box("pin");
  element.style.translate = `${x}px ${y}px`;
  if (arrow) element.style.rotate = `${Math.atan2(arrow[1], arrow[0])}rad`;
  return element;
}

/**
 * @param {Vector} way
 * @param {string} name
 */
function axis([right, up], name) {
  const [x, y] = [right * AXIS_LENGTH, -up * AXIS_LENGTH];
  const parts = [svg("line", { x2: x, y2: y }), svg("circle", { cx: x, cy: y, r: 7.5 })];
  return svg("g", { class: name }, ...parts, svg("text", { x, y }, name.toUpperCase()));
}
