// Tells the user what has happened, and asks questions.

import { Failure } from "./connection.js";
import { button, iconButton } from "./controls.js";
import { box, fill, make, part } from "./dom.js";
import { icon } from "./icons.js";
import { CODES } from "./protocol.js";

/** @import { Child } from "./dom.js" */

const BRIEF_MS = 4000;

/**
 * The server's messages are clauses.
 * @param {string} clause
 */
export function sentence(clause) {
  // One that begins with a file's name must keep its case.
  const start = /^[a-z]+ /.test(clause) ? clause[0].toUpperCase() + clause.slice(1) : clause;
  return /[.?!]$/.test(start) ? start : `${start}.`;
}

/**
 * Takes the place of the last notice. Good news goes away by itself.
 * @param {string} text
 * @param {{ isBad?: boolean, detail?: string, actions?: [string, () => unknown][] }} options
 */
export function notify(text, { isBad = false, detail, actions = [] } = {}) {
  const dismiss = () => notice.remove();
  const notice = box(
    `notice float ${isBad ? "bad" : ""}`,
    icon(isBad ? "warning" : "clean"),
    box("words", text, detail && make("small", {}, detail)),
    ...actions.map(([label, run]) => button(label, () => (dismiss(), run()))),
    isBad && iconButton("close", "Dismiss", dismiss),
  );
  fill(part("notices"), notice);
  if (!isBad) setTimeout(dismiss, BRIEF_MS);
}

export function dismissNotice() {
  fill(part("notices"));
}

/** @param {unknown} error */
export function complain(error) {
  const code = error instanceof Failure ? error.code : undefined;
  if (code === CODES.cancelled) notify("Cancelled. Nothing was changed.");
  else if (code !== CODES.disconnected) notify(sentence(messageOf(error)), { isBad: true });
}

/** @param {unknown} error */
export function messageOf(error) {
  return error instanceof Error ? error.message : `${error}`;
}

/**
 * Shows a dialog, and gives whether it was confirmed.
 * @param {string} heading
 * @param {Child[]} body
 * @param {{ confirm?: string, dismiss?: string }} buttons with neither, it cannot be closed
 * @returns {Promise<boolean>}
 */
export function ask(heading, body, { confirm, dismiss }) {
  const buttons = box(
    "cluster end",
    dismiss && button(dismiss, () => dialog.close()),
    confirm && make("button", { className: "primary" }, confirm),
  );
  const form = make("form", {}, make("h2", {}, heading), ...body, (confirm || dismiss) && buttons);
  const dialog = make("dialog", {}, form);
  form.onsubmit = (event) => {
    event.preventDefault();
    dialog.close("confirmed");
  };
  if (!dismiss) dialog.setAttribute("closedby", "none");
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => {
      dialog.remove();
      resolve(dialog.returnValue === "confirmed");
    };
  });
}
