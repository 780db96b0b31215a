// Messages and commands that the human has sent and the room has not yet accepted. A message keeps its key until then,
// also across a reload, so that sending it again can never post it twice.

import { loadDrafts, saveDrafts } from "../room/drafts.js";
import { errorMessage } from "../../room/http.js";
import { fitsInJsonRequest, postMessage, runCommand } from "../room/routes.js";
import { watchPostedKeys } from "../room/drafts.js";
import { button } from "../ui/controls.js";
import { h, syncChildren } from "../ui/dom.js";
import { mutedParagraph } from "../ui/labels.js";

/** A message that takes longer than this is shown as being sent. */
const SLOW_AFTER_MS = 1000;
const PREVIEW_LENGTH = 100;

/** @typedef {Draft & {error?: string, isSlow?: boolean}} PendingMessage */
/** @typedef {{text: string, isWarning: boolean}} Output */

/**
 * @typedef {object} ComposerCallbacks
 * @property {(output: Output) => void} showOutput
 * @property {(draft: Draft) => boolean} restoreDraft returns whether the box had room for a draft that failed
 */

export class Outbox {
  element = h("div", { className: "stack outbox" });

  #composer;
  /** @type {PendingMessage[]} */
  #pending = [];
  /** Messages are sent one after another, in the order in which they were written. */
  #queue = Promise.resolve();

  /** @param {ComposerCallbacks} composer */
  constructor(composer) {
    this.#composer = composer;
    const error = "The page was reloaded while this was on its way.";
    this.#setPending(loadDrafts("outbox").map((draft) => ({ ...draft, error })));
    watchPostedKeys((key) => this.#remove(key));
  }

  /**
   * @param {Draft} draft
   * @param {Server.RequestId[]} shownRequests the permission requests that the human had seen
   */
  send({ text, key }, shownRequests) {
    const others = this.#pending.filter((message) => message.key !== key);
    this.#setPending([...others, { text, key }]);
    setTimeout(() => this.#update(key, { isSlow: true }), SLOW_AFTER_MS);
    this.#queue = this.#queue.then(async () => {
      try {
        this.#composer.showOutput(await sendToRoom({ text, key }, shownRequests));
        this.#remove(key);
      } catch (error) {
        this.#onFailure(key, errorMessage(error));
      }
    });
  }

  /**
   * @param {string} key
   * @param {string} error
   */
  #onFailure(key, error) {
    const message = this.#pending.find((pending) => pending.key === key);
    // If the stream has already shown the message, only the answer was lost.
    if (!message) return;
    const wasRestored = this.#composer.restoreDraft(message);
    if (wasRestored) {
      this.#remove(key);
      this.#composer.showOutput({ text: error, isWarning: true });
    } else {
      this.#update(key, { error });
    }
  }

  /**
   * @param {string} key
   * @param {Partial<PendingMessage>} changes
   */
  #update(key, changes) {
    this.#setPending(this.#pending.map((message) => (message.key === key ? { ...message, ...changes } : message)));
  }

  /** @param {string} key */
  #remove(key) {
    const others = this.#pending.filter((message) => message.key !== key);
    if (others.length < this.#pending.length) this.#setPending(others);
  }

  /** @param {PendingMessage[]} pending */
  #setPending(pending) {
    this.#pending = pending;
    saveDrafts("outbox", pending);
    syncChildren(
      this.element,
      pending.filter((message) => message.error || message.isSlow),
      (message) => `${message.key} ${message.error}`,
      (message) => this.#row(message),
    );
  }

  /** @param {PendingMessage} message */
  #row(message) {
    if (!message.error) return mutedParagraph(`Sending… ${message.text.slice(0, PREVIEW_LENGTH)}`);
    const actions = h(
      "div",
      { className: "actions" },
      button("Send again", () => this.send(message, [])),
      button("Discard", () => this.#remove(message.key)),
      h("span", { className: "muted" }, message.error),
    );
    return h("article", { className: "card need" }, h("pre", {}, message.text), actions);
  }
}

/**
 * Runs the draft as a /command if it is one, and otherwise posts it as a message.
 * @param {Draft} draft
 * @param {Server.RequestId[]} shownRequests
 * @returns {Promise<Output>}
 */
async function sendToRoom({ text, key }, shownRequests) {
  const fitsInCommand = fitsInJsonRequest({ line: text, shown: shownRequests });
  if (!fitsInCommand && /^\/(task|flow)\s/i.test(text)) {
    throw new Error("A request can have at most 64 KB. Save the text in a file, and give its path.");
  }
  if (fitsInCommand && text.startsWith("/")) {
    const output = await runCommand(text, shownRequests);
    if (output !== null) return { text: output, isWarning: false };
  }
  const posted = await postMessage(text, key);
  return { text: posted.warnings?.join("\n") ?? "", isWarning: true };
}
