// Gets the token, and with it a connection.

import { Connection, Failure } from "./connection.js";
import { make } from "./dom.js";
import { ask } from "./notices.js";
import { CODES } from "./protocol.js";

const KEY = "token";

/** Asks the user for the token until the server takes it. */
export async function connect() {
  // It is kept for reloading this tab, and taken out of the address so that it is not passed on.
  if (location.hash) sessionStorage.setItem(KEY, location.hash.slice(1));
  history.replaceState(null, "", location.pathname);
  addEventListener("hashchange", () => location.reload());
  for (;;) {
    const token = sessionStorage.getItem(KEY);
    try {
      if (token) {
        const connection = new Connection();
        await connection.open(token);
        return connection;
      }
    } catch (error) {
      if (!(error instanceof Failure && error.code === CODES.unauthorized)) throw error;
    }
    const input = make("input", {
      type: "password",
      required: true,
      autocomplete: "off",
      ariaLabel: "Token",
    });
    const how =
      "Open the link or the file that “levelwright view” named when it started, or paste the link here.";
    await ask(
      token ? "That is not this viewer's token" : "This viewer needs its token",
      [make("p", {}, how), input],
      { confirm: "Open" },
    );
    sessionStorage.setItem(KEY, input.value.replace(/.*#/, "").trim());
  }
}
