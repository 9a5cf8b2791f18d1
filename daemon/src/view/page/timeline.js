// Plays a level's animations. What they move is a volatile layer, so the rest is not drawn again.

import { menu } from "./controls.js";
import { fill, make, part } from "./dom.js";
import { icon } from "./icons.js";
import { buttonFor, command } from "./keys.js";

/** @import { Picture } from "./picture.js" */
/** @import { About } from "./protocol.js" */

const SPEEDS = ["0.25", "0.5", "1", "2"];

export class Timeline {
  #picture;
  /** @type {About["animations"]} */
  #animations = [];
  /** The number of the animation, `all`, or nothing for the pose at rest. */
  #chosen = "";
  #time = 0;
  #speed = 1;
  /** Another whenever playing starts, so that the loop of an earlier start ends. */
  #run = /** @type {symbol | null} */ (null);
  #scrubber = make("input", { type: "range", min: "0", step: "any", ariaLabel: "Time" });
  #clock = make("output");
  #playButton;
  #menu = make("select");

  /** @param {Picture} picture */
  constructor(picture) {
    this.#picture = picture;
    const [isPossible, run] = [() => this.#animations.length > 0, () => this.#play(!this.#run)];
    this.#playButton = buttonFor(
      command({ group: "Level", label: "Play or pause", keys: ["Space"], isPossible, run }),
      "play",
    );
    this.#scrubber.oninput = () => {
      this.#play(false);
      this.#seek(this.#scrubber.valueAsNumber);
    };
    picture.about.watch((about) => {
      if (about && JSON.stringify(about.animations) !== JSON.stringify(this.#animations))
        this.#list(about.animations);
    });
  }

  get #seconds() {
    const played = this.#animations.filter((_, index) => ["all", `${index}`].includes(this.#chosen));
    return Math.max(0, ...played.map(({ seconds }) => seconds));
  }

  /** @param {About["animations"]} animations */
  #list(animations) {
    this.#animations = animations;
    /** @type {[string, string][]} */
    const options = animations.map(({ name }, index) => [`${index}`, name || `Animation ${index}`]);
    if (options.length > 1) options.push(["all", "All at once"]);
    this.#menu = menu([["", "At rest"], ...options], "", (chosen) => {
      this.#choose(chosen);
      this.#play(chosen !== "");
    });
    this.#menu.ariaLabel = "Animation";
    const speeds = menu(
      SPEEDS.map((speed) => [speed, `${speed}×`]),
      `${this.#speed}`,
      (speed) => (this.#speed = Number(speed)),
    );
    speeds.ariaLabel = "Speed";
    fill(part("timeline"), this.#playButton, this.#menu, this.#scrubber, this.#clock, speeds).hidden =
      !animations.length;
    this.#play(false);
    this.#choose("");
  }

  /** @param {string} chosen */
  #choose(chosen) {
    this.#menu.value = this.#chosen = chosen;
    Object.assign(this.#scrubber, { max: `${this.#seconds}`, disabled: !chosen });
    this.#picture.dress({ animation: chosen || undefined });
    this.#picture.pace("motion", { volatile: chosen !== "" });
    this.#seek(0);
  }

  /** @param {number} time */
  #seek(time) {
    this.#scrubber.valueAsNumber = this.#time = time;
    this.#clock.value = `${time.toFixed(2)} / ${this.#seconds.toFixed(2)} s`;
    return this.#picture.set({ time });
  }

  /** @param {boolean} plays */
  async #play(plays) {
    const run = (this.#run = plays ? Symbol() : null);
    fill(this.#playButton, icon(plays ? "pause" : "play"));
    if (plays && !this.#chosen) this.#choose("0");
    for (let last = performance.now(); run && run === this.#run;) {
      const now = performance.now();
      const time = (this.#time + ((now - last) / 1000) * this.#speed) % (this.#seconds || Infinity);
      last = now;
      await Promise.all([this.#seek(time), new Promise(requestAnimationFrame)]);
    }
  }
}
