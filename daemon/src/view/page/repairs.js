// Fixes or accepts one finding, the selected ones, or all that are listed.

import { counted, fill, numeral, part } from "./dom.js";
import { buttonFor, command } from "./keys.js";
import { notify, sentence } from "./notices.js";

/** @import { Findings } from "./findings.js" */
/** @import { Level } from "./level.js" */
/** @import { Finding, Selection } from "./protocol.js" */

/** How the server words the reasons that the user can overrule. */
const DOUBTFUL = /^needs --unsafe: /;
const HOPELESS = /^it takes --unsafe --rule .*/;
const DUPLICATE = "foliage/duplicate";
const ACCEPTABLE = ["foliage/floating", "foliage/buried"];

/**
 * These findings, and no others on their plants. Plants are deleted only for a rule that is named.
 * @param {Finding[]} all
 * @returns {Selection}
 */
const exactly = (all) => ({ ids: all.map(({ id }) => id), rules: [...new Set(all.map(({ rule }) => rule))] });

/**
 * @param {Level} level
 * @param {Findings} findings
 * @param {boolean} canAccept a map has nowhere to record that a plant is meant to be as it is
 */
export function offerRepairs(level, findings, canAccept) {
  /**
   * @param {Selection} selection
   * @param {{ strategy?: "accept", unsafe?: boolean }} how
   */
  async function repair(selection, how = {}) {
    if (!level.isFree) return;
    const { fixed, findings: left } = await level.work("Fixing", "foliage/fix", { selection, ...how });
    const done = `${how.strategy ? "Accepted" : "Fixed"} ${counted(fixed.length, "finding")}`;
    if (selection.ids && fixed.length) findings.stepBack();
    const none = how.strategy
      ? "Only a plant that floats or is buried can be accepted."
      : "The selection has no findings.";
    if (left.length === 0) return notify(fixed.length ? `${done}.` : none);
    const [unsafe, hopeless] = [DOUBTFUL, HOPELESS].map((words) =>
      left.filter(({ unfixed }) => words.test(unfixed ?? "")),
    );
    const [doubtful, stacks] = [false, true].map((are) =>
      unsafe.filter(({ rule }) => (rule === DUPLICATE) === are),
    );
    /** @type {[string, () => unknown][]} */
    const actions = [];
    if (doubtful.length)
      actions.push([
        `Fix ${numeral(doubtful.length)} anyway`,
        () => repair(exactly(doubtful), { ...how, unsafe: true }),
      ]);
    if (stacks.length)
      actions.push([
        `Delete the copies in ${counted(stacks.length, "stack")}`,
        () => repair(exactly(stacks), { unsafe: true }),
      ]);
    if (hopeless.length)
      actions.push([`Delete ${numeral(hopeless.length)}`, () => repair(exactly(hopeless), { unsafe: true })]);
    notify(`${done}, and left ${numeral(left.length)}.`, { isBad: true, detail: reasons(left), actions });
  }

  const fixable = () => {
    if (findings.page.value?.slip) return 0;
    const { rules: chosen = [] } = level.filter.value;
    const rules = (findings.page.value?.rules ?? []).filter(({ rule }) => rule.startsWith("foliage/"));
    return rules.reduce(
      (sum, { rule, count }) => sum + (!chosen.length || chosen.includes(rule) ? count : 0),
      0,
    );
  };
  const selected = () => ({ rules: level.filter.value.rules, ids: level.selected.value });
  const hasAny = () => level.isFree && fixable() > 0;
  const hasSelected = () => hasAny() && level.selected.value.length > 0;
  /** @type {(label: string, key: string, isPossible: () => boolean, run: () => unknown) => ReturnType<typeof command>} */
  const add = (label, key, isPossible, run) =>
    command({ group: "Findings", label, keys: [key], isPossible, run });

  const fix = buttonFor(
    add("Fix the selection", "X", hasSelected, () => repair(selected())),
    "fix",
    "Fix",
  );
  const all = buttonFor(
    add("Fix all that are listed", "Shift+X", hasAny, () => repair(level.filter.value)),
    "fix",
    "Fix all",
  );
  const keep = () => repair({ ids: level.selected.value, rules: ACCEPTABLE }, { strategy: "accept" });
  const accept =
    canAccept &&
    buttonFor(add("Accept the selection as it stands", "K", hasSelected, keep), "accept", "Accept");
  all.className = "primary spring";
  fill(part("repairs"), fix, accept, all);
  findings.onFix = ({ id, rule }) => repair({ ids: [id], rules: [rule] });

  const update = () => {
    for (const each of [fix, accept]) if (each) each.disabled = !hasSelected();
    all.disabled = !hasAny();
    all.lastChild?.replaceWith(`Fix all ${numeral(fixable())}`);
    part("repairs").hidden = fixable() === 0;
  };
  level.watchState(update);
  findings.page.watch(update);
}

/**
 * The commonest few.
 * @param {Finding[]} left
 */
function reasons(left) {
  const plain = (/** @type {string} */ why) =>
    why.replace(DOUBTFUL, "").replace(HOPELESS, "it can only be deleted");
  const groups = [...Map.groupBy(left, ({ unfixed }) => unfixed ?? "it has no fix")];
  groups.sort((a, b) => b[1].length - a[1].length);
  return groups
    .slice(0, 3)
    .map(([why, own]) => `${numeral(own.length)}: ${sentence(plain(why))}`)
    .join("\n");
}
