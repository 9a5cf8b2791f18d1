// Paints and sculpts under the pointer. A whole drag is made on a preview and kept as one undo step.

import { part } from "./dom.js";
import { command } from "./keys.js";
import { coalesced } from "./signal.js";

/** @import { Brush } from "./brushes.js" */
/** @import { Level } from "./level.js" */
/** @import { Picture } from "./picture.js" */
/** @import { Hit, Point, StrokeMethod, Vector } from "./protocol.js" */
/** @import { Signal } from "./signal.js" */

/** Between two dabs of a moving pointer, and of one that rests. */
const DAB_POINTS = 10;
const DAB_MS = 50;
/** How far one dab raises the ground at full strength. */
const DAB_TILES = 0.4;

export class Strokes {
  #level;
  #picture;
  #brush;
  #tileSize;
  /** @type {Point | null} */
  #pointer = null;
  /** @type {{ dabs: Point[], last: Point, end?: "keep" | "drop" } | null} The drag of this moment. */
  #drag = null;
  /** @type {Promise<unknown>} The drags so far, which are worked through in order. */
  #queue = Promise.resolve();
  #hover = coalesced(async () => this.#outline(this.#pointer && (await this.#pick(this.#pointer))));

  /**
   * @param {Level} level
   * @param {Picture} picture
   * @param {Signal<Brush>} brush
   * @param {number} tileSize
   */
  constructor(level, picture, brush, tileSize) {
    this.#level = level;
    this.#picture = picture;
    this.#brush = brush;
    this.#tileSize = tileSize;
    const { element } = picture;
    element.addEventListener("pointerdown", (event) => this.#press(event), { capture: true });
    element.addEventListener("pointermove", (event) => this.#move(picture.place(event), event.buttons));
    element.addEventListener("pointerleave", () => this.#move(null, 0));
    element.addEventListener("lostpointercapture", () => this.#release("keep"));
    picture.frame.watch(() => this.#drag || this.#hover());
    brush.watch(({ tool }) => {
      element.classList.toggle("brushed", tool !== "select");
      this.#hover();
    });
    const isPossible = () => this.#drag !== null;
    command({
      group: "Terrain",
      label: "Drop a stroke",
      keys: ["Escape"],
      isPossible,
      run: () => this.#release("drop"),
    });
  }

  /** @param {PointerEvent} event */
  #press(event) {
    const { tool } = this.#brush.value;
    if (tool === "select" || event.button !== 0 || event.altKey || event.shiftKey) return;
    event.preventDefault();
    this.#picture.element.setPointerCapture(event.pointerId);
    const opposite = /** @type {const} */ ({ raise: "lower", lower: "raise", paint: "erase" });
    const turned =
      (event.ctrlKey || event.metaKey) && tool in opposite && opposite[/** @type {keyof opposite} */ (tool)];
    const [at, brush] = [this.#picture.place(event), { ...this.#brush.value, tool: turned || tool }];
    const drag = (this.#drag = { dabs: [at], last: at });
    const run = async () => this.#level.isFree && this.#stroke(drag, brush);
    this.#queue = this.#queue.then(run, run);
  }

  /**
   * @param {Point | null} at
   * @param {number} buttons
   */
  #move(at, buttons) {
    const drag = this.#drag;
    this.#pointer = drag || !buttons ? at : null;
    if (!drag || !at) return void this.#hover();
    const [[x, y], length] = [drag.last, Math.hypot(at[0] - drag.last[0], at[1] - drag.last[1])];
    for (let gone = DAB_POINTS; gone <= length; gone += DAB_POINTS) {
      drag.last = [x + ((at[0] - x) * gone) / length, y + ((at[1] - y) * gone) / length];
      drag.dabs.push(drag.last);
    }
  }

  /** @param {"keep" | "drop"} end */
  #release(end) {
    if (this.#drag) this.#drag.end = end;
    this.#drag = null;
  }

  /** @param {Point} at */
  #pick(at) {
    const { tool, radius, square } = this.#brush.value;
    if (tool === "select" || !this.#picture.frame.value) return null;
    return this.#level.call("view/pick", { at, brush: tool === "fill" ? 0 : radius, square });
  }

  /** @param {Hit | null | undefined} hit */
  #outline(hit) {
    part("ring", SVGPolygonElement).setAttribute("points", hit?.ring.join(" ") ?? "");
  }

  /**
   * @param {{ dabs: Point[], last: Point, end?: "keep" | "drop" }} drag
   * @param {Brush} brush
   */
  async #stroke(drag, brush) {
    const [level, flows] = [this.#level, ["raise", "lower", "smooth"].includes(brush.tool)];
    /** @type {Vector[]} */
    const path = [];
    let dabbed = performance.now();
    await level.beginTrial("stroke");
    this.#picture.hold(true);
    try {
      while (drag.end !== "drop" && (drag.dabs.length || !drag.end)) {
        if (flows && !drag.dabs.length && performance.now() - dabbed >= DAB_MS) drag.dabs.push(drag.last);
        if (!drag.dabs.length) {
          await new Promise(requestAnimationFrame);
          continue;
        }
        dabbed = performance.now();
        const hits = await Promise.all(drag.dabs.splice(0).map((at) => this.#pick(at)));
        const calls = hits.flatMap((hit) => (hit?.ground ? [this.#dab(brush, path, hit.ground)] : []));
        const latest = (await Promise.all(calls)).at(-1);
        this.#outline(hits.at(-1));
        if (latest) level.show(latest);
        await this.#picture.refresh();
      }
    } finally {
      this.#picture.hold(false);
      await level.endTrial(drag.end !== "drop");
    }
  }

  /**
   * @param {Brush} brush
   * @param {Vector[]} path the places of the stroke so far, which this one is added to
   * @param {Vector} ground
   */
  #dab({ tool, texture, radius, strength, square }, path, ground) {
    const [at, from] = [ground.slice(0, 2), path.at(-1)?.slice(0, 2)];
    path.push(ground);
    const spot = { at, radius, brush: square ? "square" : "circle" };
    const trail = from && !square ? { at: from, to: at, radius } : spot;
    const amount = (strength / 100) * DAB_TILES * this.#tileSize;
    /** @type {Record<Brush["tool"], [StrokeMethod, object] | null>} */
    const calls = {
      select: null,
      paint: ["terrain/paint", { ...trail, texture, replace: true }],
      fill: from ? null : ["terrain/paint", { at, brush: "fill", texture, replace: true }],
      erase: ["terrain/erase", { ...trail, replace: true }],
      raise: ["terrain/raise", { ...spot, amount }],
      lower: ["terrain/lower", { ...spot, amount }],
      flatten: ["terrain/flatten", { ...trail, height: path[0][2], softness: 0.3 }],
      smooth: ["terrain/smooth", { ...spot, strength: strength / 100, softness: 0.5 }],
    };
    return calls[tool] && this.#level.call(...calls[tool]);
  }
}
