// JSON-RPC over the WebSocket of the server that gave us this page.

import { CODES } from "./protocol.js";

/** @import { Answers } from "./protocol.js" */

/** An error that the server answered with. */
export class Failure extends Error {
  /** @param {{ code: number, message: string }} error */
  constructor({ code, message }) {
    super(message);
    this.code = code;
  }
}

const disconnected = () => new Failure({ code: CODES.disconnected, message: "the viewer has stopped" });

export class Connection {
  #socket = new WebSocket(`ws://${location.host}/rpc`);
  #lastId = 0;
  /** @type {Map<number, { resolve: (result: any) => void, reject: (error: Failure) => void }>} */
  #awaited = new Map();
  /** @type {Map<string, (params: any) => void>} */
  #listeners = new Map();
  /** @type {Promise<unknown>} */
  closed = new Promise((resolve) => this.#socket.addEventListener("close", resolve));

  /** @param {string} token */
  async open(token) {
    this.#socket.onmessage = ({ data }) => this.#receive(JSON.parse(data));
    this.#socket.onclose = () => this.#awaited.forEach(({ reject }) => reject(disconnected()));
    await Promise.race([new Promise((resolve) => (this.#socket.onopen = resolve)), this.closed]);
    await this.call("initialize", { capabilities: {}, initializationOptions: { token } });
    this.#send({ method: "initialized", params: {} });
  }

  /**
   * @template {keyof Answers} M
   * @param {M} method
   * @param {object} params
   * @param {AbortSignal} [signal] asks the server to give up
   * @returns {Promise<Answers[M]>}
   */
  call(method, params, signal) {
    if (this.#socket.readyState !== WebSocket.OPEN) return Promise.reject(disconnected());
    const id = ++this.#lastId;
    this.#send({ id, method, params });
    signal?.addEventListener("abort", () => this.#send({ method: "$/cancelRequest", params: { id } }));
    return new Promise((resolve, reject) => this.#awaited.set(id, { resolve, reject }));
  }

  /**
   * @template T
   * @param {string} notification
   * @param {(params: T) => void} listener
   */
  on(notification, listener) {
    this.#listeners.set(notification, listener);
  }

  /** @param {object} message */
  #send(message) {
    this.#socket.send(JSON.stringify({ jsonrpc: "2.0", ...message }));
  }

  /** @param {{ id: number, method?: string, params?: unknown, result?: unknown, error?: Failure }} message */
  #receive({ id, method, params, result, error }) {
    if (method) return this.#listeners.get(method)?.(params);
    const call = this.#awaited.get(id);
    this.#awaited.delete(id);
    return error ? call?.reject(new Failure(error)) : call?.resolve(result);
  }
}
