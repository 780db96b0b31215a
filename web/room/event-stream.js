// Reading a stream of server-sent events, and reconnecting whenever it ends.
//
// The events come over a WebSocket, because a browser has only six HTTP connections to a host for all of its tabs.
// Behind a proxy that passes no WebSocket on, they come over HTTP.

/** The server sends a comment every 15 seconds, so a connection that is silent for this long is dead. */
const SILENCE_TIMEOUT_MS = 40_000;
/** Some proxies never answer a request for a WebSocket. */
const SOCKET_TIMEOUT_MS = 5000;
const MIN_RETRY_DELAY_MS = 100;
const MAX_RETRY_DELAY_MS = 3000;
const DATA_PREFIX = "data: ";
/** The reason for aborting a healthy connection in order to open it with another URL. */
const URL_CHANGED = Symbol("the URL changed");

/**
 * @template Update
 * @typedef {object} Listener
 * @property {() => string} url
 * @property {(updates: Update[]) => void} onUpdates
 * @property {(refusal: number | undefined) => void} onEnd `refusal` is the HTTP status, if the server has refused
 * @property {() => boolean} isWanted whether to connect again
 */

/** @template Update */
export class EventStream {
  #listener;
  #attempt = new AbortController();
  #retryDelay = MIN_RETRY_DELAY_MS;
  #watchdog = 0;
  #decoder = new TextDecoder();
  #unfinishedEvent = "";
  /** A browser makes each WebSocket wait longer after one has failed, so none is tried until the connection is lost. */
  #isSocketBlocked = false;

  /** @param {Listener<Update>} listener */
  constructor(listener) {
    this.#listener = listener;
  }

  async follow() {
    addEventListener("offline", () => this.#attempt.abort());
    while (this.#listener.isWanted()) {
      // A connection that fails is handled like a connection that ends.
      const refusal = await this.#read().catch(() => undefined);
      clearTimeout(this.#watchdog);
      if (this.#attempt.signal.reason === URL_CHANGED) continue;
      this.#isSocketBlocked = false;
      this.#listener.onEnd(refusal);
      await new Promise((resolve) => setTimeout(resolve, this.#retryDelay));
      this.#retryDelay = Math.min(this.#retryDelay * 2, MAX_RETRY_DELAY_MS);
    }
  }

  onUrlChanged() {
    this.#attempt.abort(URL_CHANGED);
  }

  /** Reads one connection to its end. */
  async #read() {
    this.#attempt = new AbortController();
    this.#decoder = new TextDecoder();
    this.#unfinishedEvent = "";
    this.#resetWatchdog();
    const { signal } = this.#attempt;
    const url = this.#listener.url();
    const onBytes = this.#onBytes.bind(this);

    if (!this.#isSocketBlocked) {
      // A WebSocket does not tell why it was refused.
      const answer = await fetch(url, { method: "HEAD", cache: "no-store", signal });
      if (!answer.ok) return answer.status;
      if (await readSocket(url, signal, onBytes)) return undefined;
    }
    const response = await fetch(url, { cache: "no-store", signal });
    if (!response.ok || !response.body) return response.status;
    this.#isSocketBlocked = true;
    const reader = response.body.getReader();
    for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) onBytes(chunk.value);
    return undefined;
  }

  /** @param {ArrayBuffer | Uint8Array} bytes */
  #onBytes(bytes) {
    this.#resetWatchdog();
    this.#retryDelay = MIN_RETRY_DELAY_MS;
    const events = (this.#unfinishedEvent + this.#decoder.decode(bytes, { stream: true })).split("\n\n");
    this.#unfinishedEvent = events.pop() ?? "";
    const dataEvents = events.filter((event) => event.startsWith(DATA_PREFIX));
    this.#listener.onUpdates(dataEvents.map((event) => JSON.parse(event.slice(DATA_PREFIX.length))));
  }

  #resetWatchdog() {
    clearTimeout(this.#watchdog);
    this.#watchdog = setTimeout(() => this.#attempt.abort(), SILENCE_TIMEOUT_MS);
  }
}

/**
 * @param {string} url
 * @param {AbortSignal} signal
 * @param {(bytes: ArrayBuffer) => void} onBytes
 * @returns {Promise<boolean>} whether the socket had opened, once it has ended
 */
function readSocket(url, signal, onBytes) {
  const socket = new WebSocket(new URL(url, location.href).href.replace(/^http/, "ws"));
  socket.binaryType = "arraybuffer";
  socket.onmessage = (event) => onBytes(event.data);
  return new Promise((resolve) => {
    let hasOpened = false;
    const openingTimer = setTimeout(end, SOCKET_TIMEOUT_MS);

    // On a dead network the socket takes long to close, so this does not wait for it.
    function end() {
      clearTimeout(openingTimer);
      socket.close();
      resolve(hasOpened);
    }

    socket.onopen = () => {
      hasOpened = true;
      clearTimeout(openingTimer);
    };
    socket.onclose = end;
    signal.addEventListener("abort", end);
  });
}
