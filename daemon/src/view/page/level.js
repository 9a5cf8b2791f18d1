// The open world, and what the user has chosen in it.

import { Signal } from "./signal.js";

/** @import { Connection } from "./connection.js" */
/** @import { Answers, Listing, Selection } from "./protocol.js" */

export class Level {
  #connection;
  /** The ids of what is selected. */
  selected = new Signal(/** @type {string[]} */ ([]));
  /** Which findings are listed and marked. */
  filter = new Signal(/** @type {Selection} */ ({}));
  /** What the server is busy with, and the way to stop it. */
  busy = new Signal(/** @type {{ label: string, cancel: () => void } | null} */ (null));
  /** Why a preview is shown in place of the world. Nothing else may change the world meanwhile. */
  trial = new Signal(/** @type {"merge" | "stroke" | null} */ (null));

  /**
   * @param {Connection} connection
   * @param {Listing} listing of a world that is being watched
   */
  constructor(connection, listing) {
    this.#connection = connection;
    this.listing = new Signal(listing);
    /** The world or its preview. */
    this.shown = new Signal({ world: listing.world, revision: listing.revision });
    connection.on("world/didChange", (/** @type {Listing} */ now) => {
      const wasReloaded = now.revision !== this.listing.value.revision && now.undo + now.redo === 0;
      if (wasReloaded) this.selected.set([]);
      this.listing.set(now);
      if (!this.trial.value) this.show(now);
    });
  }

  /** @param {Connection} connection */
  static async open(connection) {
    const [{ world }] = await connection.call("world/list", {});
    return new Level(connection, await connection.call("world/watch", { world }));
  }

  /** Whether the user may start a change now. */
  get isFree() {
    return !this.trial.value && !this.busy.value;
  }

  /** @param {() => unknown} watcher is called whenever what the user may do can have changed */
  watchState(watcher) {
    for (const signal of [this.listing, this.trial, this.busy, this.selected]) signal.watch(watcher);
  }

  /** @param {{ world?: number, revision: number }} state */
  show({ world = this.shown.value.world, revision }) {
    const old = this.shown.value;
    if (world !== old.world || revision !== old.revision) this.shown.set({ world, revision });
  }

  /**
   * Calls a method on the world that is shown.
   * @template {keyof Answers} M
   * @param {M} method
   * @param {object} params
   * @param {AbortSignal} [signal]
   */
  call(method, params = {}, signal = undefined) {
    return this.#connection.call(method, { world: this.shown.value.world, ...params }, signal);
  }

  /**
   * The same for one that may take long.
   * @template {keyof Answers} M
   * @param {string} label
   * @param {M} method
   * @param {object} params
   */
  async work(label, method, params = {}) {
    const controller = new AbortController();
    this.busy.set({ label, cancel: () => controller.abort() });
    try {
      return await this.call(method, params, controller.signal);
    } finally {
      this.busy.set(null);
    }
  }

  /**
   * Shows a fork of the world, which takes all calls until `endTrial`.
   * @param {"merge" | "stroke"} purpose
   */
  async beginTrial(purpose) {
    this.trial.set(purpose);
    try {
      this.show(await this.call("world/preview"));
    } catch (error) {
      this.trial.set(null);
      throw error;
    }
  }

  /** @param {boolean} keeps whether all that was done becomes one undo step of the world */
  async endTrial(keeps) {
    const { world } = this.shown.value;
    const ending = this.call(keeps ? "world/keep" : "world/close");
    this.show(this.listing.value);
    try {
      await ending;
    } catch (error) {
      await this.call("world/close", { world });
      throw error;
    } finally {
      this.trial.set(null);
      this.show(this.listing.value);
    }
  }
}
