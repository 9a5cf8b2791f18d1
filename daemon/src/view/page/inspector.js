// Says what is selected, and lets a single object or instance be moved.

import { iconButton, numberBox } from "./controls.js";
import { box, fill, make, numeral, part } from "./dom.js";
import { command } from "./keys.js";
import { coalesced } from "./signal.js";

/** @import { Level } from "./level.js" */
/** @import { ObjectInfo } from "./protocol.js" */

/** @param {Level} level */
export function inspect(level) {
  const element = part("inspector");
  const clear = () => level.selected.set([]);
  const isPossible = () => level.selected.value.length > 0;
  command({ group: "Findings", label: "Select nothing", keys: ["Escape"], run: clear, isPossible });

  /** @param {ObjectInfo} object */
  function position({ id, transform }) {
    const at = transform.translation ?? transform.matrix?.slice(12, 15) ?? [0, 0, 0];
    const boxes = at.map((coordinate, axis) => {
      const move = (/** @type {number | undefined} */ to) => {
        const edit = { op: "move", id, transform: { translation: at.with(axis, to ?? coordinate) } };
        return level.isFree ? level.call("world/edit", { edits: [edit] }).finally(update) : update();
      };
      const name = "XYZ"[axis];
      const input = numberBox(Number(coordinate.toFixed(3)), move, { ariaLabel: name });
      return make("label", { className: `axis ${name.toLowerCase()}` }, make("span", {}, name), input);
    });
    return box("cluster", ...boxes);
  }

  const update = coalesced(async () => {
    const ids = level.selected.value;
    const [object] = ids.length === 1 ? (await level.call("world/query", { ids })).objects : [];
    const words = object
      ? [
          make("span", {}, object.name),
          object.path !== object.name && make("small", { title: object.path }, object.path),
        ]
      : [`${numeral(ids.length)} selected`];
    const focused = element.contains(document.activeElement) && document.activeElement?.ariaLabel;
    fill(
      element,
      box("cluster", box("words", ...words), iconButton("close", "Select nothing", clear)),
      object && position(object),
    );
    element.hidden = !object && ids.length < 2;
    [...element.querySelectorAll("input")].find(({ ariaLabel }) => ariaLabel === focused)?.select();
  });
  level.selected.watch(update);
  level.shown.watch(update);
}
