// The tools for tile terrain, their settings, and the palette.

import { iconButton, slider, toggle } from "./controls.js";
import { box, fill, make, part } from "./dom.js";
import { icon } from "./icons.js";
import { buttonFor, command } from "./keys.js";
import { ask } from "./notices.js";
import { Signal, coalesced } from "./signal.js";

/** @import { Level } from "./level.js" */

const TOOLS = /** @type {const} */ ({
  select: ["Select", "V"],
  paint: ["Paint", "B"],
  fill: ["Fill", "G"],
  erase: ["Erase", "E"],
  raise: ["Raise", "R"],
  lower: ["Lower", "L"],
  flatten: ["Flatten", "T"],
  smooth: ["Smooth", "S"],
});

/** @typedef {keyof typeof TOOLS} Tool */
/** @typedef {{ tool: Tool, texture: string, radius: number, strength: number, square: boolean }} Brush */

/**
 * @param {Level} level
 * @returns {Signal<Brush>}
 */
export function showBrushes(level) {
  const brush = new Signal(
    /** @type {Brush} */ ({ tool: "select", texture: "0", radius: 3, strength: 50, square: false }),
  );
  /** @param {Partial<Brush>} change */
  const set = (change) => brush.set({ ...brush.value, ...change });

  const tools = /** @type {Tool[]} */ (Object.keys(TOOLS)).map((tool) => {
    const [label, key] = TOOLS[tool];
    const element = buttonFor(
      command({ group: "Terrain", label, keys: [key], run: () => set({ tool }) }),
      tool,
    );
    brush.watch((now) => (element.ariaPressed = `${now.tool === tool}`));
    return element;
  });
  const rule = () => make("hr");
  fill(part("tools"), tools[0], rule(), ...tools.slice(1, 4), rule(), ...tools.slice(4)).hidden = false;

  const radius = slider("Radius", { min: 0, max: 32, step: 1, value: brush.value.radius }, (to) =>
    set({ radius: to }),
  );
  const strength = slider("Strength", { min: 5, max: 100, step: 5, value: brush.value.strength }, (to) =>
    set({ strength: to }),
  );
  /** @param {number} steps */
  const grow = (steps) => () => {
    radius.input.stepUp(steps);
    radius.input.dispatchEvent(new Event("input"));
  };
  command({ group: "Terrain", label: "Smaller brush", keys: ["["], run: grow(-1) });
  command({ group: "Terrain", label: "Larger brush", keys: ["]"], run: grow(1) });
  const shapes = [false, true].map((square) => {
    const element = iconButton(square ? "square" : "circle", square ? "Square" : "Round", () =>
      set({ square }),
    );
    brush.watch((now) => (element.ariaPressed = `${now.square === square}`));
    return element;
  });
  const follow = toggle("Plants follow", false, (on) => level.call("world/follow", { follow: on }));
  level.listing.watch((now) => Object.assign(follow.control ?? {}, { checked: now.follow }));

  const [heading, shape, palette] = [
    make("h2", { className: "spring" }),
    box("cluster tight", ...shapes),
    showPalette(level, brush),
  ];
  const options = fill(
    part("brush-options"),
    box("cluster", heading, shape),
    radius.element,
    strength.element,
    follow,
    palette,
  );
  brush.watch(({ tool }) => {
    fill(heading, TOOLS[tool][0]);
    options.hidden = tool === "select";
    shape.hidden = radius.element.hidden = tool === "fill";
    palette.hidden = tool !== "paint" && tool !== "fill";
    follow.hidden = !palette.hidden || tool === "erase";
    strength.element.hidden = follow.hidden || tool === "flatten";
  });
  return brush;
}

/**
 * @param {Level} level
 * @param {Signal<Brush>} brush
 */
function showPalette(level, brush) {
  const palette = Object.assign(box("palette"), { role: "radiogroup", ariaLabel: "Textures" });
  /** @param {string} texture */
  const choose = (texture) => brush.set({ ...brush.value, texture });
  const mark = () => {
    for (const each of palette.querySelectorAll("button"))
      each.ariaChecked = `${each.value === brush.value.texture}`;
  };

  async function addTexture() {
    const name = make("input", { required: true, spellcheck: false, ariaLabel: "Name" });
    const hint = make(
      "p",
      {},
      "Unless the tileset has art of this name, it is made from a word in it, such as sand, moss, cobble, snow or lava. " +
        "A Warcraft map takes only ids of four letters, such as Lgrs.",
    );
    if (!level.isFree || !(await ask("Add a texture", [hint, name], { confirm: "Add", dismiss: "Cancel" })))
      return;
    await level.call("terrain/set", { add: [name.value.trim()] });
    choose(name.value.trim());
  }

  let shown = "";
  const update = coalesced(async () => {
    const { textures } = await level.call("terrain/info");
    if (textures.join() === shown) return;
    shown = textures.join();
    const swatches = (await level.call("view/swatches")).map(({ texture, image }) => {
      const picture = make("img", { src: `data:image/png;base64,${image}`, alt: "" });
      const properties = { role: "radio", value: texture, title: texture, onclick: () => choose(texture) };
      return make("button", properties, picture, make("small", {}, texture));
    });
    const more = make(
      "button",
      { title: "Add a texture", onclick: addTexture },
      box("more", icon("add")),
      make("small", {}, "Add"),
    );
    fill(palette, ...swatches, more);
    if (!textures.includes(brush.value.texture)) choose(textures[1] ?? textures[0]);
    mark();
  });
  level.listing.watch(update);
  brush.watch(mark);
  return palette;
}
