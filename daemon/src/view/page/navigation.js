// Turns the mouse and the keys into moves of the camera, and clicks into selections.

import { fill, part } from "./dom.js";
import { buttonFor, command } from "./keys.js";

/** @import { Level } from "./level.js" */
/** @import { Picture } from "./picture.js" */
/** @import { Point } from "./protocol.js" */

const DEGREES_PER_POINT = 0.3;
const ZOOM_PER_POINT = 0.002;
/** A press that moves less than this is a click. */
const CLICK_POINTS = 4;
/** A longer pause ends a turn of the wheel. */
const WHEEL_MS = 250;

/**
 * @param {Level} level
 * @param {Picture} picture
 * @param {(id: string) => unknown} onPick
 */
export function navigate(level, picture, onPick) {
  const { element } = picture;
  /** @type {{ last: Point, pans: boolean, hasMoved: boolean } | null} */
  let drag = null;
  let wheeled = -Infinity;

  /** @param {MouseEvent} event */
  const pick = async (event) => picture.frame.value && level.call("view/pick", { at: picture.place(event) });

  /** @param {MouseEvent} event */
  async function select(event) {
    const [hit, old] = [await pick(event), level.selected.value];
    if (!(event.ctrlKey || event.metaKey || event.shiftKey)) level.selected.set(hit ? [hit.id] : []);
    else if (hit)
      level.selected.set(old.includes(hit.id) ? old.filter((id) => id !== hit.id) : [...old, hit.id]);
    if (hit) onPick(hit.id);
  }

  element.addEventListener("contextmenu", (event) => event.preventDefault());
  element.addEventListener("pointerdown", (event) => {
    element.focus();
    // A brush has taken it.
    if (event.defaultPrevented) return;
    element.setPointerCapture(event.pointerId);
    drag = { last: picture.place(event), pans: event.button === 2 || event.shiftKey, hasMoved: false };
  });
  element.addEventListener("pointermove", (event) => {
    if (!drag) return;
    const at = picture.place(event);
    const [x, y] = [at[0] - drag.last[0], at[1] - drag.last[1]];
    if (!drag.hasMoved) {
      if (Math.hypot(x, y) < CLICK_POINTS) return;
      picture.hold(true);
      element.classList.add("dragged");
      if (drag.pans) picture.move({ grab: drag.last });
    }
    picture.move(drag.pans ? { pan: [x, y] } : { orbit: [-x * DEGREES_PER_POINT, y * DEGREES_PER_POINT] });
    drag = { ...drag, last: at, hasMoved: true };
  });
  element.addEventListener(
    "pointerup",
    (event) => drag?.hasMoved === false && event.button === 0 && select(event),
  );
  element.addEventListener("lostpointercapture", () => {
    if (drag?.hasMoved) picture.hold(false);
    element.classList.remove("dragged");
    drag = null;
  });
  element.addEventListener("dblclick", async (event) => {
    const hit = !element.classList.contains("brushed") && (await pick(event));
    const at = picture.place(event);
    if (hit) picture.move(...(hit.ground ? [{ grab: at }, { zoom: { by: 2, at } }] : [{ fly: [hit.id] }]));
  });
  element.addEventListener(
    "wheel",
    (event) => {
      event.preventDefault();
      const at = picture.place(event);
      const points = event.deltaY * (event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 33);
      if (event.timeStamp - wheeled > WHEEL_MS) picture.move({ grab: at });
      wheeled = event.timeStamp;
      // A pinch on a touchpad comes as a slow wheel with Ctrl.
      picture.move({ zoom: { by: Math.exp(-points * ZOOM_PER_POINT * (event.ctrlKey ? 5 : 1)), at } });
    },
    { passive: false },
  );
  addCommands(level, picture);
}

/**
 * @param {Level} level
 * @param {Picture} picture
 */
function addCommands(level, picture) {
  /** @type {(label: string, key: string, run: () => unknown) => ReturnType<typeof command>} */
  const add = (label, key, run) => command({ group: "Camera", label, keys: [key], run });
  const all = add("Show everything", "A", () => picture.move({ fly: [] }));
  const selected = add("Fly to the selection", "F", () => picture.move({ fly: level.selected.value }));
  add("From the front", "1", () => picture.move({ turn: [0, 0] }));
  add("From the side", "3", () => picture.move({ turn: [90, 0] }));
  const top = add("From above", "7", () => picture.move({ turn: [0, 90] }));
  const marks = add("Show or hide the marks", "H", () => {
    const hidden = marksButton.ariaPressed === "true";
    marksButton.ariaPressed = `${!hidden}`;
    picture.hideMarks("user", hidden);
  });
  const marksButton = Object.assign(buttonFor(marks, "eye"), { ariaPressed: "true" });
  fill(
    part("camera-buttons"),
    buttonFor(all, "frame"),
    buttonFor(selected, "focus"),
    buttonFor(top, "top"),
    marksButton,
  );
  picture.frame.watch((frame) => (part("camera").hidden = !frame));
}
