// Asks for a frame whenever something has changed, and at no other time, and shows its layers.

import { placard } from "./controls.js";
import { fill, part } from "./dom.js";
import { complain, messageOf, sentence } from "./notices.js";
import { Signal, coalesced } from "./signal.js";

/** @import { Level } from "./level.js" */
/** @import { About, Drawn, Frame, FrameParams, Layer, Look, Move, Pace, Point } from "./protocol.js" */

/** How long the hand must rest before a draft is drawn again finely. */
const REST_MS = 160;
/** More pixels to a point cost more than they show. */
const MOST_DENSITY = 2;

export class Picture {
  #level;
  /** @type {FrameParams} What the server has not been told yet. */
  #news = {};
  /** @type {Look} */
  #look = {};
  /** @type {Look} The latest that could be drawn. */
  #goodLook = {};
  /** @type {Partial<Record<Layer, Pace>>} */
  #paces = {};
  /** @type {Record<string, boolean>} */
  #reasonsToHide = {};
  #hurryUntil = Infinity;
  #isHeld = false;
  #refining = 0;
  element = part("picture");
  frame = new Signal(/** @type {(Frame & { milliseconds: number }) | null} */ (null));
  about = new Signal(/** @type {About | null} */ (null));
  /** Why the look that was last asked for cannot be drawn. */
  lookProblem = new Signal("");
  /** Done when a frame shows all that was asked for so far. */
  refresh = coalesced(() => this.#draw());

  /** @param {Level} level */
  constructor(level) {
    this.#level = level;
    this.#measure();
    new ResizeObserver(() => this.#measure()).observe(this.element);
    level.shown.watch(this.refresh);
    level.filter.watch((findings) => this.set({ findings }));
    level.selected.watch((selected) => this.set({ selected }));
  }

  /** @param {FrameParams} news */
  set(news) {
    Object.assign(this.#news, news);
    return this.refresh();
  }

  /** @param {Look} change */
  dress(change) {
    this.#look = { ...this.#look, ...change };
    return this.set({ look: this.#look });
  }

  /**
   * @param {Layer} layer
   * @param {Pace} change
   */
  pace(layer, change) {
    this.#paces[layer] = { ...this.#paces[layer], ...change };
    return this.set({ layers: this.#paces });
  }

  /**
   * The marks on findings show while there is no reason to hide them.
   * @param {string} reason
   * @param {boolean} holds
   */
  hideMarks(reason, holds) {
    this.#reasonsToHide[reason] = holds;
    return this.pace("findings", { hidden: Object.values(this.#reasonsToHide).includes(true) });
  }

  /** @param {Move[]} moves */
  move(...moves) {
    this.hurry();
    return this.set({ moves: [...(this.#news.moves ?? []), ...moves] });
  }

  /** Lets the frames of the next moment be drafts. */
  hurry() {
    this.#hurryUntil = Math.max(this.#hurryUntil, performance.now() + REST_MS);
  }

  /** @param {boolean} isHeld during a drag no fine frame is begun, since it would hold up the next move */
  hold(isHeld) {
    this.#isHeld = isHeld;
    if (!isHeld) this.#refineSoon();
  }

  /**
   * Where the pointer is in the view.
   * @param {MouseEvent} event
   * @returns {Point}
   */
  place({ clientX, clientY }) {
    const { left, top } = this.element.getBoundingClientRect();
    return [clientX - left, clientY - top];
  }

  #measure() {
    const { clientWidth, clientHeight } = this.element;
    this.hurry();
    this.set({
      size: [Math.max(clientWidth, 1), Math.max(clientHeight, 1)],
      density: Math.min(devicePixelRatio, MOST_DENSITY),
    });
  }

  #refineSoon() {
    clearTimeout(this.#refining);
    if (!this.frame.value?.coarse || this.#isHeld) return;
    this.#refining = setTimeout(this.refresh, this.#hurryUntil - performance.now() + 1);
  }

  async #draw() {
    const [start, news] = [performance.now(), this.#news];
    const draft = this.#isHeld || start < this.#hurryUntil || Boolean(news.moves);
    this.#news = {};
    this.element.ariaBusy = "true";
    try {
      const frame = await this.#level.call("view/frame", { ...news, draft });
      const patches = await Promise.all(frame.layers.map(decode));
      frame.layers.forEach((drawn, index) => paint(drawn, patches[index]));
      if (news.look) this.#accept(news.look);
      if (this.#hurryUntil === Infinity) this.#hurryUntil = 0;
      if (frame.about) this.about.set(frame.about);
      this.frame.set({ ...frame, milliseconds: performance.now() - start });
      part("blank").hidden = true;
      if (frame.again) {
        if (draft) this.hurry();
        this.refresh();
      }
      this.#refineSoon();
      this.element.ariaBusy = `${frame.again || frame.coarse}`;
      // The screen shows no more frames than this anyway.
      if (frame.layers.length || frame.again) await pause(start);
    } catch (error) {
      this.element.ariaBusy = "false";
      this.#fail(error, news);
    }
  }

  /** @param {Look} look */
  #accept(look) {
    if (look.passes !== this.#goodLook.passes) this.lookProblem.set("");
    this.#goodLook = look;
  }

  /**
   * A frame that fails leaves the view's settings as they were.
   * @param {unknown} error
   * @param {FrameParams} news
   */
  #fail(error, news) {
    this.#news = { ...news, moves: undefined, ...this.#news };
    if (!this.frame.value) {
      const rest = "Findings, fixes, merging and saving work without it.";
      fill(part("blank"), placard("warning", "The level cannot be drawn", sentence(messageOf(error)), rest));
    } else if (news.look && news.look !== this.#goodLook) {
      this.lookProblem.set(messageOf(error));
      if (this.#look === news.look) this.set({ look: (this.#look = this.#goodLook) });
    } else {
      complain(error);
    }
  }
}

/** @param {number} start of the frame, in milliseconds */
function pause(start) {
  return performance.now() - start < 12 && new Promise(requestAnimationFrame);
}

/** @param {Drawn} drawn */
async function decode({ patch }) {
  if (!patch) return null;
  const image = new Image();
  image.src = `data:image/png;base64,${patch.image}`;
  await image.decode();
  return image;
}

/**
 * @param {Drawn} drawn
 * @param {HTMLImageElement | null} image
 */
function paint({ layer, size: [width, height], patch }, image) {
  const canvas = part(`layer-${layer}`, HTMLCanvasElement);
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  const context = canvas.getContext("2d");
  if (!patch || !image) return;
  context?.clearRect(...patch.at, image.width, image.height);
  context?.drawImage(image, ...patch.at);
}
