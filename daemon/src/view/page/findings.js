// The list of findings. The server filters and sorts it, and sends the part that is in sight.

import { button, dot, placard } from "./controls.js";
import { box, counted, fill, make, numeral, part } from "./dom.js";
import { command } from "./keys.js";
import { sentence } from "./notices.js";
import { Rows } from "./rows.js";
import { Signal, coalesced } from "./signal.js";

/** @import { Level } from "./level.js" */
/** @import { Picture } from "./picture.js" */
/** @import { Finding, FindingPage } from "./protocol.js" */

const ROW_HEIGHT = 46;
/** Rows to fetch on either side of those in sight. */
const SPARE_ROWS = 60;

export class Findings {
  #level;
  #picture;
  #order = part("order", HTMLSelectElement);
  #offset = 0;
  #selected = new Set(/** @type {string[]} */ ([]));
  /** The rows at which a run of selected ones begins and ends. */
  #anchor = 0;
  #cursor = -1;
  #fetch = coalesced(() => this.#fetchPage());
  page = new Signal(/** @type {FindingPage | null} */ (null));
  /** @type {(finding: Finding) => void} */
  onFix = () => {};
  #rows = new Rows(
    part("list"),
    ROW_HEIGHT,
    (index) => this.#rowAt(index),
    () => this.#fetchIfShort(),
  );

  /**
   * @param {Level} level
   * @param {Picture} picture
   */
  constructor(level, picture) {
    this.#level = level;
    this.#picture = picture;
    const restart = () => {
      [part("list").scrollTop, this.#cursor, this.#anchor] = [0, -1, 0];
      this.#fetch();
    };
    level.shown.watch(this.#fetch);
    level.filter.watch(restart);
    this.#order.onchange = restart;
    level.selected.watch((ids) => {
      this.#selected = new Set(ids);
      this.#rows.draw();
    });
    /** @type {(label: string, keys: string[], by: number, adds?: boolean) => unknown} */
    const step = (label, keys, by, adds = false) =>
      command({ group: "Findings", label, keys, run: () => this.#go(this.#cursor + by, adds) });
    step("Go to the next", ["ArrowDown"], 1);
    step("Go to the previous", ["ArrowUp"], -1);
    step("Select the next too", ["Shift+ArrowDown"], 1, true);
    step("Select the previous too", ["Shift+ArrowUp"], -1, true);
  }

  /**
   * Scrolls to the first finding on an object or instance, if it has one.
   * @param {string} id
   */
  async reveal(id) {
    const { found } = await this.#ask({ find: id, limit: 0 });
    if (found === null) return;
    this.#anchor = this.#cursor = found;
    this.#rows.reveal(found);
  }

  /** Makes the next step down land on the row that has moved up into the place of the selection. */
  stepBack() {
    this.#cursor = Math.min(this.#anchor, this.#cursor) - 1;
  }

  /** @param {object} params */
  #ask(params) {
    const list = { selection: this.#level.filter.value, order: this.#order.value };
    return this.#level.call("view/findings", { ...list, ...params });
  }

  #fetchIfShort() {
    const [[first, end], page] = [this.#rows.range, this.page.value];
    if (page && first < end && (first < this.#offset || end > this.#offset + page.findings.length))
      this.#fetch();
  }

  async #fetchPage() {
    const [first, end] = this.#rows.range;
    const offset = Math.max(first - SPARE_ROWS, 0);
    const page = await this.#ask({ offset, limit: Math.max(end - first, 0) + 2 * SPARE_ROWS });
    this.#offset = offset;
    this.page.set(page);
    const isEmpty = page.total === 0 || page.slip !== null;
    part("list").hidden = isEmpty;
    part("no-findings").hidden = !isEmpty;
    if (isEmpty) fill(part("no-findings"), this.#emptiness(page));
    this.#rows.draw(page.total);
    this.#fetchIfShort();
  }

  /** @param {FindingPage} page */
  #emptiness({ summary: { foliage, unjudged, notes, findings }, slip }) {
    if (slip !== null) return placard("search", "Check the settings", sentence(slip));
    if (findings > 0 || this.#level.filter.value.objects?.length) {
      return placard("search", "Nothing matches", "No finding passes these filters.");
    }
    if (foliage === 0)
      return placard(
        "search",
        "No plants to check",
        ...(notes.length ? notes : ["This map has no doodads."]),
      );
    const doubt = unjudged > 0 ? [`${counted(unjudged, "plant")} could not be judged.`] : [];
    return placard("clean", "No findings", `Checked ${counted(foliage, "plant")}.`, ...doubt, ...notes);
  }

  /** @param {number} index */
  #rowAt(index) {
    const page = this.page.value;
    const finding = page?.findings[index - this.#offset];
    if (!finding) return undefined;
    const isSelected = this.#selected.has(finding.id);
    const color = page.rules.find(({ rule }) => rule === finding.rule)?.color;
    const key = [index, finding.id, finding.rule, finding.message, isSelected].join();
    return { key, make: () => this.#row(finding, index, color, isSelected) };
  }

  /**
   * @param {Finding} finding
   * @param {number} index
   * @param {string | null | undefined} color
   * @param {boolean} isSelected
   */
  #row(finding, index, color, isSelected) {
    const { id, object, instance, message, path, severity, rule } = finding;
    const subject = instance === null ? `${object} ` : `${object} instance ${instance} `;
    const problem = message.startsWith(subject) ? message.slice(subject.length) : message;
    const number = instance !== null && make("span", { className: "faint" }, ` #${numeral(instance)}`);
    const fix = button("Fix", () => this.onFix(finding), { className: "small" });
    fix.addEventListener("click", (event) => event.stopPropagation());
    const row = box(
      "row",
      dot(color),
      box("words", make("span", {}, object, number), make("small", {}, problem)),
      severity !== "warning" && make("span", { className: `badge ${severity}` }, severity),
      rule.startsWith("foliage/") && fix,
    );
    row.onclick = ({ shiftKey, ctrlKey, metaKey }) =>
      ctrlKey || metaKey ? this.#flip(id, index) : this.#go(index, shiftKey);
    return Object.assign(row, {
      role: "option",
      ariaSelected: `${isSelected}`,
      title: `${path}\n${message}`,
    });
  }

  /**
   * @param {string} id
   * @param {number} index
   */
  #flip(id, index) {
    const ids = new Set(this.#selected);
    if (!ids.delete(id)) ids.add(id);
    this.#anchor = this.#cursor = index;
    this.#level.selected.set([...ids]);
  }

  /**
   * Selects a row and flies to it, or selects all from the anchor up to it.
   * @param {number} index
   * @param {boolean} isRun
   */
  async #go(index, isRun) {
    this.#cursor = Math.max(Math.min(index, (this.page.value?.total ?? 0) - 1), 0);
    if (!isRun) this.#anchor = this.#cursor;
    this.#rows.reveal(this.#cursor);
    const [anchor, cursor] = [this.#anchor, this.#cursor];
    const run = { offset: Math.min(anchor, cursor), limit: Math.abs(anchor - cursor) + 1 };
    const { ids } = await this.#ask({ ...run, onlyIds: true });
    if (anchor !== this.#anchor || cursor !== this.#cursor || ids.length === 0) return;
    this.#level.selected.set([...new Set(ids)]);
    if (!isRun) this.#picture.move({ fly: ids });
  }
}
