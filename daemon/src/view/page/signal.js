// How the parts of the page hear of each other's changes.

/** @template T */
export class Signal {
  /** @type {((value: T) => unknown)[]} */
  #watchers = [];

  /** @param {T} value */
  constructor(value) {
    /** Change it through `set`. */
    this.value = value;
  }

  /** @param {T} value */
  set(value) {
    if (value === this.value) return;
    this.value = value;
    for (const watcher of this.#watchers) watcher(value);
  }

  /** @param {(value: T) => unknown} watcher is called now, and after each change */
  watch(watcher) {
    this.#watchers.push(watcher);
    watcher(this.value);
  }
}

/**
 * Gives a function that starts `work`, or if that is under way, has it done once more afterwards.
 * So a slow server is never asked for what is out of date already.
 * @param {() => Promise<unknown>} work
 * @returns {() => Promise<unknown>} done when a run that began after the call is
 */
export function coalesced(work) {
  /** @type {Promise<unknown>} */
  let latest = Promise.resolve();
  let hasBegun = true;
  const begin = () => {
    hasBegun = true;
    return work();
  };
  return () => {
    if (hasBegun) [hasBegun, latest] = [false, latest.then(begin, begin)];
    return latest;
  };
}
