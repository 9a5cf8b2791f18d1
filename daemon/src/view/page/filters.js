// Narrows the findings by name and by rule.

import { dot } from "./controls.js";
import { fill, make, numeral, part } from "./dom.js";
import { command } from "./keys.js";

/** @import { Findings } from "./findings.js" */
/** @import { Level } from "./level.js" */
/** @import { RuleCount } from "./protocol.js" */

/**
 * @param {Level} level
 * @param {Findings} findings
 * @param {() => unknown} showPanel
 */
export function showFilters({ filter }, findings, showPanel) {
  const search = part("search", HTMLInputElement);
  search.oninput = () => {
    const text = search.value.trim().replace(/[[\]{}?*]/g, "[$&]");
    filter.set({ ...filter.value, objects: text ? [`*${text}*`] : [] });
  };
  const run = () => (showPanel(), search.select(), search.focus());
  command({ group: "Findings", label: "Filter by name", keys: ["/"], run });

  /** @param {RuleCount} counted */
  function chip({ rule, summary, color, count }) {
    const name = rule.replace(/.*\//, "").replace("-", " ");
    const [chosen, number] = [filter.value.rules ?? [], make("span", { className: "faint" }, numeral(count))];
    const rules = chosen.includes(rule) ? chosen.filter((other) => other !== rule) : [...chosen, rule];
    const onclick = () => filter.set({ ...filter.value, rules });
    const properties = {
      className: "chip",
      title: summary,
      ariaPressed: `${chosen.includes(rule)}`,
      onclick,
    };
    return make("button", properties, dot(color), make("span", {}, name), number);
  }

  let shown = "";
  findings.page.watch((page) => {
    const now = JSON.stringify([page?.rules, filter.value]);
    if (!page || now === shown) return;
    shown = now;
    const { rules = [], objects = [] } = filter.value;
    // A rule that is chosen keeps its chip when its last finding goes, so that it can be let go.
    const spent = rules.filter((rule) => page.rules.every((other) => other.rule !== rule));
    const all = [...page.rules, ...spent.map((rule) => ({ rule, summary: "", color: null, count: 0 }))];
    fill(part("rules"), ...all.map(chip));
    part("filters").hidden = all.length + objects.length === 0 && document.activeElement !== search;
    part("count").hidden = page.total === 0;
    fill(part("count"), numeral(page.total));
  });
}
