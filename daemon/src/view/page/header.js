// The level's name and state, with undo, redo and saving.

import { Failure } from "./connection.js";
import { fill, make, part } from "./dom.js";
import { buttonFor, command, showKeys } from "./keys.js";
import { ask, dismissNotice, notify, sentence } from "./notices.js";
import { CODES } from "./protocol.js";

/** @import { Level } from "./level.js" */

const ARCHIVE = /\.w3[xm]$/i;

/** @param {string} path */
const nameOf = (path) => path.replace(/[\\/]+$/, "").replace(/.*[\\/]/, "");

/** @param {Level} level */
export function showHeader(level) {
  const state = () => level.listing.value;
  /** @type {(label: string, keys: string[], can: () => boolean, run: () => unknown) => ReturnType<typeof command>} */
  const add = (label, keys, can, run) =>
    command({ group: "Level", label, keys, run, isPossible: () => level.isFree && can() });
  /** @param {"world/undo" | "world/redo"} method */
  const step = (method) => (dismissNotice(), level.work("Going through the history", method));
  const undo = add(
    "Undo",
    ["Ctrl+Z"],
    () => state().undo > 0,
    () => step("world/undo"),
  );
  const redo = add(
    "Redo",
    ["Ctrl+Shift+Z", "Ctrl+Y"],
    () => state().redo > 0,
    () => step("world/redo"),
  );
  const copy = add(
    "Save a copy",
    ["Ctrl+Shift+S"],
    () => true,
    () => saveCopy(level),
  );
  const save = add(
    "Save",
    ["Ctrl+S"],
    () => true,
    () => saveInPlace(level),
  );
  const help = command({ group: "Level", label: "Mouse and keys", keys: ["?"], run: showKeys });
  const buttons = new Map([
    [undo, buttonFor(undo, "undo")],
    [redo, buttonFor(redo, "redo")],
    [help, buttonFor(help, "help")],
    [copy, Object.assign(buttonFor(copy, null, "Save a copy…"), { className: "quiet" })],
    [save, buttonFor(save, "save", "Save")],
  ]);
  fill(part("actions"), ...buttons.values());

  level.watchState(() => {
    const { levels, saved, behindDisk } = state();
    const names = levels.map(nameOf).join(", ");
    document.title = `${saved ? "" : "• "}${names} – Levelwright`;
    fill(part("title"), names).title = levels.join("\n");
    part("unsaved").hidden = saved;
    Object.assign(part("behind"), { hidden: !behindDisk, title: `Not read again: ${behindDisk}` });
    buttons.forEach((element, { isPossible }) => (element.disabled = isPossible?.() === false));
    buttons.get(save)?.classList.toggle("primary", !saved);
  });
  addEventListener("beforeunload", (event) => state().saved || event.preventDefault());
}

/** @param {Level} level */
async function saveInPlace(level) {
  const { saved, levels } = level.listing.value;
  if (!saved && levels.some((path) => ARCHIVE.test(path)))
    return saveCopy(level, "An archive is never changed, so its edits go to a map folder.");
  try {
    await write(level, []);
  } catch (error) {
    if (!(error instanceof Failure && error.code === CODES.conflict)) throw error;
    await saveCopy(level, `${sentence(error.message)} Your edits can go to a copy.`);
  }
}

/** @param {Level} level */
async function saveCopy(level, why = "The level's own file stays as it is.") {
  const inputs = level.listing.value.levels.map((path) => {
    const value = path.replace(ARCHIVE, "").replace(/(\.\w+)?[\\/]*$/, "-copy$1");
    return make("input", { value, required: true, spellcheck: false, ariaLabel: `Copy of ${path}` });
  });
  const body = [make("p", {}, `${why} A file of the name that you give is replaced.`), ...inputs];
  if (await ask("Save a copy", body, { confirm: "Save the copy", dismiss: "Cancel" })) {
    await write(
      level,
      inputs.map(({ value }) => value),
    );
  }
}

/**
 * @param {Level} level
 * @param {string[]} paths
 */
async function write(level, paths) {
  const { written } = await level.work("Saving", "world/save", { paths });
  notify(written.length ? `Saved ${written.map(nameOf).join(", ")}.` : "There is nothing to save.");
}
