// A list of any length, of which only the rows in sight exist.

import { box, fill } from "./dom.js";

/** Browsers give up on taller elements, so a longer list scrolls faster. */
const MOST_HEIGHT = 10_000_000;

export class Rows {
  #element;
  #height;
  #rowAt;
  #sheet = box("sheet");
  #spacer = box("spacer");
  #count = 0;
  /** @type {Map<unknown, HTMLElement>} */
  #made = new Map();

  /**
   * @param {HTMLElement} element
   * @param {number} height of each row
   * @param {(index: number) => { key: unknown, make: () => HTMLElement } | undefined} rowAt
   *   a row is made again only when its key changes
   * @param {() => unknown} onScroll
   */
  constructor(element, height, rowAt, onScroll = () => {}) {
    this.#element = element;
    this.#height = height;
    this.#rowAt = rowAt;
    element.style.setProperty("--row", `${height}px`);
    fill(element, fill(this.#spacer, this.#sheet));
    const update = () => (this.draw(), onScroll());
    element.addEventListener("scroll", update);
    new ResizeObserver(update).observe(element);
  }

  /** The first row in sight, and the one after the last. */
  get range() {
    const [top, height] = [this.#top, this.#element.clientHeight];
    return [Math.floor(top / this.#height), Math.min(Math.ceil((top + height) / this.#height), this.#count)];
  }

  /** How far the rows move for each point that the list is scrolled. */
  get #gearing() {
    const [whole, shown] = [this.#count * this.#height, this.#element.clientHeight];
    return whole > MOST_HEIGHT ? (whole - shown) / (MOST_HEIGHT - shown) : 1;
  }

  get #top() {
    return Math.max(this.#element.scrollTop, 0) * this.#gearing;
  }

  /** @param {number} index */
  reveal(index) {
    const [above, below] = [index * this.#height, (index + 1) * this.#height - this.#element.clientHeight];
    this.#element.scrollTop = Math.min(Math.max(this.#top, below), above) / this.#gearing;
  }

  draw(count = this.#count) {
    this.#count = count;
    this.#spacer.style.height = `${Math.min(count * this.#height, MOST_HEIGHT)}px`;
    const [[first, end], old] = [this.range, this.#made];
    this.#made = new Map();
    for (let index = first; index < end; index++) {
      const { key, make } = this.#rowAt(index) ?? { key: index, make: () => box("row waiting") };
      this.#made.set(key, old.get(key) ?? make());
    }
    const [rows, children] = [[...this.#made.values()], this.#sheet.children];
    if (rows.length !== children.length || rows.some((row, at) => row !== children[at]))
      fill(this.#sheet, ...rows);
    this.#sheet.style.translate = `0 ${this.#element.scrollTop - this.#top + first * this.#height}px`;
  }
}
