// Tries a merge on a preview of the world, and shows its batches in colour until it is kept or dropped.

import { button, dot, field, numberBox, placard } from "./controls.js";
import { box, counted, fill, make, numeral, part } from "./dom.js";
import { icon } from "./icons.js";
import { command } from "./keys.js";
import { notify, sentence } from "./notices.js";
import { Rows } from "./rows.js";

/** @import { Level } from "./level.js" */
/** @import { Picture } from "./picture.js" */
/** @import { MergeReport } from "./protocol.js" */

const ROW_HEIGHT = 32;

export class Merge {
  #level;
  #picture;
  /** @type {{ minCount?: number, maxExtent?: number, exclude?: string[] }} */
  #settings = {};
  /** @type {MergeReport | null} */
  #report = null;
  #list = box("rows");
  #rows = new Rows(this.#list, ROW_HEIGHT, (index) => this.#rowAt(index));
  #totals = box("group");
  #skipped = make("details", { className: "group skipped" });
  #empty = box("empty");
  #foot = box("foot");

  /**
   * @param {Level} level
   * @param {Picture} picture
   */
  constructor(level, picture) {
    this.#level = level;
    this.#picture = picture;
    fill(part("merge"), this.#form(), this.#totals, this.#list, this.#empty, this.#skipped, this.#foot);
    const isPossible = () => level.trial.value === "merge" && !level.busy.value;
    command({
      group: "Level",
      label: "Drop a preview",
      keys: ["Escape"],
      isPossible,
      run: () => this.#end(false),
    });
    picture.about.watch(() => this.#rows.draw());
    level.watchState(() => this.#offer());
    this.#show(null);
  }

  #form() {
    /** @param {object} change */
    const set = (change) => {
      Object.assign(this.#settings, change);
      return this.#report && this.#preview();
    };
    const exclude = make("input", { placeholder: "Door*, Props/Lamp", spellcheck: false });
    exclude.onchange = () =>
      set({
        exclude: exclude.value
          .split(",")
          .map((it) => it.trim())
          .filter(Boolean),
      });
    return box(
      "group",
      field(
        "Fewest in a batch",
        numberBox(undefined, (minCount) => set({ minCount }), {
          min: "1",
          step: "1",
          placeholder: "Default",
        }),
      ),
      field(
        "Widest, in metres",
        numberBox(undefined, (maxExtent) => set({ maxExtent }), { min: "0", placeholder: "Default" }),
      ),
      field("Leave out", exclude),
    );
  }

  async #preview() {
    const level = this.#level;
    if (level.busy.value || level.trial.value === "stroke") return;
    if (level.trial.value) await this.#end(false);
    await level.beginTrial("merge");
    try {
      const report = await level.work("Merging", "merge/merge", this.#settings);
      if (report.batches.length === 0) await this.#end(false);
      else level.show(report);
      this.#show(report);
    } catch (error) {
      await this.#end(false);
      throw error;
    }
  }

  /** @param {boolean} keeps */
  async #end(keeps) {
    const report = this.#report;
    this.#level.selected.set([]);
    this.#show(null);
    await this.#level.endTrial(keeps);
    if (keeps && report)
      notify(`Made ${counted(report.batches.length, "batch", "batches")}. ${draws(report)}`);
  }

  async #unmerge() {
    const report = await this.#level.work("Unmerging", "merge/unmerge");
    const { length } = report.batches;
    notify(
      length
        ? `Undid ${counted(length, "batch", "batches")}. ${draws(report)}`
        : "There is no batch to undo.",
    );
  }

  /** @param {MergeReport | null} report */
  #show(report) {
    this.#report = report;
    const hasBatches = Boolean(report?.batches.length);
    this.#picture.dress({ batches: hasBatches });
    this.#picture.hideMarks("merge", hasBatches);
    this.#totals.hidden = this.#list.hidden = part("banner").hidden = !hasBatches;
    this.#empty.hidden = hasBatches;
    this.#skipped.hidden = !report?.skipped.length;
    this.#rows.draw(report?.batches.length ?? 0);
    fill(
      this.#empty,
      report
        ? placard(
            "clean",
            "Nothing to merge",
            `The level takes ${counted(report.summary.draws_before, "draw call")}, and no objects can share one.`,
          )
        : placard(
            "batches",
            "Fewer draw calls",
            "Objects that draw the same mesh can share one batch. A preview changes nothing.",
          ),
    );
    if (report) this.#describe(report);
    this.#offer();
  }

  /** @param {MergeReport} report */
  #describe({ batches, skipped, summary }) {
    /** @type {(count: number, label: string) => HTMLElement} */
    const figure = (count, label) =>
      box("figure", make("strong", {}, numeral(count)), make("small", {}, label));
    const objects = counted(
      batches.reduce((sum, { instances }) => sum + instances, 0),
      "object",
    );
    const gist = `${objects} in ${counted(batches.length, "batch", "batches")}`;
    const figures = [
      figure(summary.draws_before, "draws before"),
      icon("arrow"),
      figure(summary.draws_after, "draws after"),
    ];
    fill(this.#totals, box("figures", ...figures));
    fill(
      part("banner"),
      icon("batches"),
      `Preview: ${gist}`,
      button("Drop", () => this.#end(false), { className: "small" }),
    );
    const reasons = [...Map.groupBy(skipped, ({ reason }) => reason)].sort(
      (a, b) => b[1].length - a[1].length,
    );
    const lines = reasons.slice(0, 8).map(([reason, own]) => {
      const title = own
        .slice(0, 20)
        .map(({ object }) => object)
        .join("\n");
      return make("p", { title }, `${numeral(own.length)}: ${sentence(reason)}`);
    });
    fill(this.#skipped, make("summary", {}, `${counted(skipped.length, "object")} left out`), ...lines);
  }

  #offer() {
    const isShown = Boolean(this.#report?.batches.length);
    const className = "primary spring";
    const buttons = isShown
      ? [
          button("Drop", () => this.#end(false)),
          button("Keep the merge", () => this.#end(true), { picture: "accept", className }),
        ]
      : [
          button("Unmerge all", () => this.#unmerge()),
          button("Preview a merge", () => this.#preview(), { picture: "eye", className }),
        ];
    for (const each of buttons)
      each.disabled = isShown ? Boolean(this.#level.busy.value) : !this.#level.isFree;
    fill(this.#foot, ...buttons);
    this.#rows.draw();
  }

  /** @param {number} index */
  #rowAt(index) {
    const batch = this.#report?.batches[index];
    if (!batch) return undefined;
    const { id, name, instances } = batch;
    const [color, ariaSelected] = [
      this.#picture.about.value?.batches[id],
      `${this.#level.selected.value[0] === id}`,
    ];
    const onclick = () => {
      this.#level.selected.set([id]);
      this.#picture.move({ fly: [id] });
    };
    const parts = () => [
      dot(color),
      box("words", make("span", {}, name)),
      make("span", { className: "faint" }, numeral(instances)),
    ];
    const key = [id, name, instances, color, ariaSelected].join();
    return {
      key,
      make: () => Object.assign(box("row", ...parts()), { role: "option", ariaSelected, onclick }),
    };
  }
}

/** @param {MergeReport} report */
function draws({ summary }) {
  return `Draw calls: ${numeral(summary.draws_before)} before, ${numeral(summary.draws_after)} after.`;
}
