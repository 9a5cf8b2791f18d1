// The panel of how the level is drawn: light, background, debug lines, passes and layers.

import { field, numberBox, toggle } from "./controls.js";
import { box, counted, fill, make, numeral, part } from "./dom.js";
import { notify, sentence } from "./notices.js";
import { Passes } from "./passes.js";

/** @import { Level } from "./level.js" */
/** @import { Picture } from "./picture.js" */
/** @import { Layer } from "./protocol.js" */

const BACKGROUND = "565e6b";
const DEBUG_PASSES = { bounds: "Bounds", skeleton: "Skeletons", collision: "Collision shapes" };
/** @type {Layer[]} */
const LAYERS = ["scene", "motion", "findings", "selection"];
const MOST_WARNINGS = 50;

/**
 * @param {Level} level
 * @param {Picture} picture
 * @param {() => unknown} showPanel
 */
export function showLook(level, picture, showPanel) {
  const passes = new Passes(level, picture).element;
  fill(part("look"), warnings(picture, showPanel), passes, display(picture), layers(picture));
}

/** @param {Picture} picture */
function display(picture) {
  const background = make("input", { type: "color", value: `#${BACKGROUND}` });
  background.oninput = () => (picture.hurry(), picture.dress({ background: background.value.slice(1) }));
  picture.dress({ background: BACKGROUND });
  const debug = new Set(/** @type {string[]} */ ([]));
  const lines = Object.entries(DEBUG_PASSES).map(([pass, label]) =>
    toggle(label, false, () => {
      if (!debug.delete(pass)) debug.add(pass);
      picture.dress({ debug: [...debug] });
    }),
  );
  const unlit = toggle("Unlit", false, (on) => picture.dress({ unlit: on }));
  return box("group", make("h3", {}, "Display"), field("Background", background), unlit, ...lines);
}

/** @param {Picture} picture */
function layers(picture) {
  const rows = LAYERS.map((layer) => {
    const count = make("output", { id: `drawn-${layer}` }, "0");
    let drawn = 0;
    picture.frame.watch((frame) => {
      if (frame?.layers.some((it) => it.layer === layer)) count.value = numeral(++drawn);
    });
    /** @type {(key: "every" | "phase", least: number) => HTMLElement} */
    const setting = (key, least) => {
      const limits = { min: `${least}`, max: "60", step: "1", ariaLabel: `${layer} ${key}` };
      return numberBox(least, (value) => picture.pace(layer, { [key]: value }), limits);
    };
    return [make("span", {}, layer), setting("every", 1), setting("phase", 0), count];
  });
  const heads = ["", "Every", "Phase", "Drawn"].map((text) => make("small", {}, text));
  const about = make(
    "p",
    { className: "faint" },
    "A layer is drawn only when what it shows has changed, and then only in every so many frames.",
  );
  return make(
    "details",
    { className: "group" },
    make("summary", {}, "Layers"),
    about,
    box("layers", ...heads, ...rows.flat()),
  );
}

/**
 * @param {Picture} picture
 * @param {() => unknown} showPanel
 */
function warnings(picture, showPanel) {
  const element = box("group warnings");
  let told = 0;
  picture.about.watch((about) => {
    const all = about?.warnings ?? [];
    const lines = all.slice(0, MOST_WARNINGS).map((text) => make("p", {}, sentence(text)));
    fill(element, make("h3", {}, "Not drawn as the level has it"), ...lines).hidden = all.length === 0;
    if (all.length > told) {
      notify(`The picture has ${counted(all.length, "warning")}.`, {
        isBad: true,
        detail: sentence(all[0]),
        actions: [["Show", showPanel]],
      });
    }
    told = all.length;
  });
  return element;
}
