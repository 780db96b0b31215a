// Sending keys to an agent's terminal. They arrive in order, and once one is lost, none goes in after it.

import { signal } from "@preact/signals";
import { ApiError } from "../room/http.js";
import { sendKeys } from "../room/routes.js";
import { connection } from "../room/state.js";

/** A key that has not reached the room in this time is dropped, because by then the screen may ask something else. */
const KEY_TIMEOUT_MS = 2000;
const CONTROL_CHARACTER = /\p{Cc}/u;

export class KeyQueue {
  /** Why typing has stopped, and the text that has not gone in since. It is null while keys go in. */
  stop = signal(/** @type {{reason: string, lostText: string} | null} */ (null));

  #agent;
  /**
   * Keys are sent one request at a time. The first item is on its way.
   * @type {{keys: Server.Keystrokes, deadline: AbortSignal}[]}
   */
  #items = [];

  /** @param {Server.Handle} agent */
  constructor(agent) {
    this.#agent = agent;
  }

  /** @param {Server.Keystrokes} keys */
  add(keys) {
    const stop = this.stop.value;
    const waiting = this.#items.length > 1 ? this.#items.at(-1)?.keys : undefined;
    if (stop) {
      this.stop.value = { ...stop, lostText: stop.lostText + readableText(keys) };
    } else if (connection.value !== "live") {
      this.#stopTyping("The room cannot be reached.", keys);
    } else if (waiting && isPlainText(waiting) && isPlainText(keys)) {
      // One request for each letter could not keep up with typing on a slow network.
      waiting.text += keys.text;
    } else {
      this.#items.push({ keys, deadline: AbortSignal.timeout(KEY_TIMEOUT_MS) });
      if (this.#items.length === 1) this.#sendAll();
    }
  }

  resume() {
    this.stop.value = null;
  }

  async #sendAll() {
    const items = this.#items;
    try {
      while (items === this.#items && items.length > 0) {
        await sendKeys(this.#agent, items[0].keys, items[0].deadline);
        items.shift();
      }
    } catch (error) {
      const reason = error instanceof ApiError ? `${error.message}.` : "The room did not answer in time.";
      if (items === this.#items) this.#stopTyping(reason);
    }
  }

  /**
   * @param {string} reason
   * @param {...Server.Keystrokes} unqueued
   */
  #stopTyping(reason, ...unqueued) {
    const lost = [...this.#items.map((item) => item.keys), ...unqueued];
    this.stop.value = { reason, lostText: lost.map(readableText).join("") };
    this.#items = [];
  }
}

/** @param {Server.Keystrokes} keys */
function isPlainText({ text, isPaste }) {
  return !isPaste && !CONTROL_CHARACTER.test(text);
}

/** @param {Server.Keystrokes} keys */
function readableText(keys) {
  if (keys.text === "\r") return "↵";
  return keys.isPaste || isPlainText(keys) ? keys.text : "";
}
