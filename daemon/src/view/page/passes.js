// Edits the passes that each mesh is drawn with, and gives them as text for levelwright.toml.

import { button, field, iconButton, menu, numberBox, slider, toggle } from "./controls.js";
import { box, fill, make } from "./dom.js";
import { notify } from "./notices.js";

/** @import { Level } from "./level.js" */
/** @import { Picture } from "./picture.js" */
/** @import { Pass } from "./protocol.js" */

const RIM_LIGHT = `fn shade(s: Surface) -> vec4f {
  let rim = 1.0 - abs(s.normal.z);
  return vec4f(0.2, 0.8, 1.0, rim * rim);
}`;

/** @type {Record<string, Pass>} */
const PRESETS = {
  Outline: { outline: 3, color: "000000" },
  Tint: { color: "ff804060" },
  "X-ray": { color: "40a0ff80", depth: "behind" },
  Shader: { blend: "add", shader: RIM_LIGHT },
};

/** @type {Record<"depth" | "blend" | "cull", [label: string, ...values: string[]]>} */
const CHOICES = {
  depth: ["Depth", "nearer", "equal", "behind", "always"],
  blend: ["Blend", "opaque", "alpha", "add", "multiply"],
  cull: ["Cull", "back", "front", "none"],
};

export class Passes {
  #level;
  #picture;
  /** @type {Pass[]} */
  #passes = [];
  #isEdited = false;
  #cards = box("cards");
  #copy = button("Copy for levelwright.toml", () => this.#copyText(), { picture: "copy" });
  element;

  /**
   * @param {Level} level
   * @param {Picture} picture
   */
  constructor(level, picture) {
    this.#level = level;
    this.#picture = picture;
    const presets = Object.entries(PRESETS).map(([name, pass]) =>
      button(name, () => this.#add(pass), { picture: "add", className: "small" }),
    );
    const problem = make("pre", { className: "problem", role: "alert" });
    picture.lookProblem.watch((text) => (fill(problem, text).hidden = !text));
    this.element = box(
      "group",
      make("h3", {}, "Passes"),
      this.#cards,
      problem,
      box("cluster tight", ...presets),
      this.#copy,
    );
    picture.about.watch((about) => this.#isEdited || this.#show(structuredClone(about?.passes ?? [])));
  }

  /**
   * A new pass is for what is selected, if anything is.
   * @param {Pass} pass
   */
  async #add(pass) {
    const ids = this.#level.selected.value.slice(0, 16);
    const { objects } = ids.length ? await this.#level.call("world/query", { ids }) : { objects: [] };
    this.#rearrange([...this.#passes, { ...pass, objects: [...new Set(objects.map(({ name }) => name))] }]);
  }

  /** @param {Pass[]} passes */
  #rearrange(passes) {
    this.#show(passes);
    this.#send();
  }

  #send() {
    this.#isEdited = true;
    this.#picture.hurry();
    this.#picture.dress({ passes: structuredClone(this.#passes) });
  }

  /** @param {Pass[]} passes */
  #show(passes) {
    this.#passes = passes;
    this.#copy.hidden = passes.length === 0;
    const none = make(
      "p",
      { className: "faint" },
      "Each mesh is drawn once, in its own materials. A new pass is for what is selected, or else for everything.",
    );
    fill(this.#cards, ...(passes.length ? passes.map((pass, index) => this.#card(pass, index)) : [none]));
  }

  /**
   * @param {Pass} pass
   * @param {number} index
   */
  #card(pass, index) {
    /** @param {Pass} change */
    const set = (change) => (Object.assign(pass, change), this.#send());
    const others = this.#passes.toSpliced(index, 1);
    /** @type {(picture: "up" | "down", to: number) => HTMLElement} */
    const mover = (picture, to) =>
      Object.assign(
        iconButton(picture, `Move ${picture}`, () => this.#rearrange(others.toSpliced(to, 0, pass))),
        { disabled: !this.#passes[to] },
      );
    const head = box(
      "cluster tight head",
      toggle(kindOf(pass), pass.enabled ?? true, (enabled) => set({ enabled })),
      mover("up", index - 1),
      mover("down", index + 1),
      iconButton("close", "Remove", () => this.#rearrange(others)),
    );
    const objects = make("input", {
      value: pass.objects?.join(", ") ?? "",
      placeholder: "Everything",
      spellcheck: false,
    });
    objects.onchange = () =>
      set({
        objects: objects.value
          .split(",")
          .map((it) => it.trim())
          .filter(Boolean),
      });
    const choices = Object.entries(CHOICES).map(([key, [label, ...values]]) => {
      const options = values.map((value) => /** @type {[string, string]} */ ([value, value]));
      const chosen = pass[/** @type {keyof CHOICES} */ (key)] ?? "";
      return field(
        label,
        menu([["", "default"], ...options], chosen, (value) => set({ [key]: value || null })),
      );
    });
    const more = make("details", {}, make("summary", {}, "Depth and blending"), ...choices);
    return box(
      "card",
      head,
      field("Objects", objects),
      ...outlineFields(pass, set),
      ...colorFields(pass, set),
      shaderField(pass, set),
      more,
    );
  }

  async #copyText() {
    const tables = this.#passes.map((pass) => {
      const given = Object.entries(pass).filter(([key, value]) => !isDefault(key, value));
      return ["[[render.pass]]", ...given.map(([key, value]) => `${key} = ${JSON.stringify(value)}`)].join(
        "\n",
      );
    });
    await navigator.clipboard.writeText(`${tables.join("\n\n")}\n`);
    notify("Copied. Paste the passes into levelwright.toml to keep them.");
  }
}

/**
 * @param {string} key
 * @param {unknown} value
 */
function isDefault(key, value) {
  const isZero = ["base", "lit", "bias", "slope"].includes(key) && !value;
  return value === null || value === undefined || isZero || (Array.isArray(value) && value.length === 0);
}

/** @param {Pass} pass */
function kindOf({ outline, shader, base, material, depth }) {
  if (typeof outline === "number") return "Outline";
  return shader ? "Shader" : base ? "Base" : (material ?? (depth === "behind" ? "X-ray" : "Tint"));
}

/**
 * @param {Pass} pass
 * @param {(change: Pass) => unknown} set
 */
function outlineFields({ outline, units, offset }, set) {
  if (typeof outline !== "number") return [];
  const width = numberBox(outline, (to) => set({ outline: to ?? 0 }), { min: "0", ariaLabel: "Width" });
  const kind = menu(
    [
      ["", "inverted hull"],
      ["8", "depth offset"],
    ],
    offset ? "8" : "",
    (to) => set({ offset: Number(to) || null }),
  );
  return [
    field(
      "Width",
      width,
      menu(
        [
          ["pixels", "pixels"],
          ["world", "units"],
        ],
        units ?? "pixels",
        (to) => set({ units: to }),
      ),
    ),
    field("Kind", kind),
  ];
}

/**
 * @param {Pass} pass
 * @param {(change: Pass) => unknown} set
 */
function colorFields({ color, outline, material }, set) {
  if (material || (!color && typeof outline !== "number")) return [];
  const digits = (color ?? "000000").padEnd(8, "f");
  const picker = make("input", { type: "color", value: `#${digits.slice(0, 6)}`, ariaLabel: "Colour" });
  const send = () => {
    const alpha = Math.round(opacity.input.valueAsNumber * 2.55);
    set({ color: picker.value.slice(1) + (alpha < 255 ? alpha.toString(16).padStart(2, "0") : "") });
  };
  const opacity = slider(
    "Opacity",
    { min: 0, max: 100, step: 1, value: Math.round(parseInt(digits.slice(6), 16) / 2.55) },
    send,
  );
  picker.oninput = send;
  return [field("Colour", picker), opacity.element];
}

/**
 * @param {Pass} pass
 * @param {(change: Pass) => unknown} set
 */
function shaderField({ shader }, set) {
  if (!shader) return null;
  const text = make("textarea", { value: shader, rows: 5, spellcheck: false, ariaLabel: "Shader" });
  text.onchange = () => set({ shader: text.value });
  return text;
}
