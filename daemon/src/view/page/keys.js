// Commands with their keys, and the sheet that lists them.

import { button, iconButton } from "./controls.js";
import { box, make } from "./dom.js";
import { ask } from "./notices.js";

/** @import { Icon } from "./icons.js" */

/**
 * @typedef {object} Command
 * @property {string} group
 * @property {string} label
 * @property {string[]} keys such as `F` or `Ctrl+Shift+Z`; Ctrl stands for a Mac's Command key too
 * @property {() => unknown} run
 * @property {() => boolean} [isPossible]
 */

const GESTURES = [
  ["Orbit", "Drag"],
  ["Orbit, with a brush in hand", "Alt+Drag", "Middle drag"],
  ["Pan", "Right drag", "Shift+Drag"],
  ["Zoom", "Wheel"],
  ["Select; add to the selection", "Click", "Ctrl+Click"],
  ["Fly to what is under the pointer", "Double click"],
];
/** The keys that a control of these kinds needs for itself. */
const CONTROLS_KEYS = /^(Space|Enter|Arrow.*|Home|End)$/;

/** @type {Command[]} */
const commands = [];

/**
 * Of the commands that share a key, the latest that is possible runs.
 * @param {Command} given
 */
export function command(given) {
  commands.push(given);
  return given;
}

/**
 * A button that runs a command, and names its key.
 * @param {Command} command
 * @param {Icon | null} picture
 * @param {string} [text] with none, it is only the icon
 */
export function buttonFor({ label, keys, run }, picture, text) {
  const element =
    picture && !text
      ? iconButton(picture, label, run)
      : button(text ?? label, run, { picture: picture ?? undefined });
  element.title = keys.length ? `${label} (${keys[0]})` : label;
  return element;
}

export function listenToKeys() {
  addEventListener("keydown", (event) => {
    const chord = chordOf(event);
    if (event.altKey || document.querySelector("dialog") || isForControl(event.target, chord)) return;
    const bound = commands.filter(({ keys }) => keys.includes(chord));
    if (bound.length) event.preventDefault();
    bound.findLast(({ isPossible }) => isPossible?.() ?? true)?.run();
  });
  // Or the next press of Space would click it again.
  addEventListener("click", ({ target, detail }) => {
    if (detail > 0 && target instanceof Element) target.closest("button")?.blur();
  });
}

/** @param {KeyboardEvent} event */
function chordOf({ key = "", ctrlKey, metaKey, shiftKey }) {
  const name = key === " " ? "Space" : key.length === 1 ? key.toUpperCase() : key;
  const isShifted = shiftKey && /^[A-Z]/.test(name);
  return `${ctrlKey || metaKey ? "Ctrl+" : ""}${isShifted ? "Shift+" : ""}${name}`;
}

/**
 * @param {EventTarget | null} target
 * @param {string} chord
 */
function isForControl(target, chord) {
  if (!(target instanceof HTMLElement)) return false;
  if (target.matches("textarea, input:not([type=range], [type=checkbox], [type=color])")) {
    // Leaving the field commits what was typed, so that it is saved too.
    if (chord === "Escape" || chord === "Ctrl+S") target.blur();
    return chord !== "Ctrl+S";
  }
  if (target.matches("button, summary, [type=checkbox]")) return chord === "Space" || chord === "Enter";
  return target.matches("input, select") && chord !== "Space" && CONTROLS_KEYS.test(chord);
}

export function showKeys() {
  /** @param {string[]} row */
  const line = ([label, ...keys]) =>
    box("shortcut", make("span", {}, label), ...keys.map((key) => make("kbd", {}, key.replace("Arrow", ""))));
  const groups = Map.groupBy(
    commands.filter(({ keys }) => keys.length),
    ({ group }) => group,
  );
  const rows = [...groups].map(([name, own]) => ({ name, own: own.map((it) => [it.label, ...it.keys]) }));
  const sections = [{ name: "Mouse", own: GESTURES }, ...rows].map(({ name, own }) =>
    make("section", {}, make("h3", {}, name), ...own.map(line)),
  );
  return ask("Mouse and keys", [box("shortcuts", ...sections)], { dismiss: "Close" });
}
