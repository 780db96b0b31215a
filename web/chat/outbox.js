// What the human has written and the room has not yet taken. A message keeps its key until then, so that trying again
// can never post it twice, and it outlasts a reload.

import { Refusal, advising, command, post, seat } from "../room/http.js";
import { button, h, keep, why } from "../ui/dom.js";
import { entries } from "../room/stream.js";

const MAX_JSON_BYTES = 64 * 1024;
/** A browser has room for only a few megabytes. */
const MOST_STORED = 1e6;
/** After this long, a message that is on its way is shown as such. */
const SLOW_MS = 1000;

/** @typedef {{text: string, key: string}} Draft */
/** @typedef {Draft & {trouble?: string, isSlow?: boolean}} Letter */

export const draftOf = (/** @type {string} */ text) => ({
  text,
  key: crypto.getRandomValues(new Uint32Array(3)).join("-"),
});

/**
 * @param {string} name
 * @param {Draft[]} drafts
 */
export const store = (name, drafts) =>
  sessionStorage.setItem(name, JSON.stringify(drafts.filter(({ text }) => text.length < MOST_STORED)));

/** @type {(name: string) => Draft[]} */
export const stored = (name) => JSON.parse(sessionStorage.getItem(name) ?? "[]");

const fits = (/** @type {object} */ body) => new Blob([JSON.stringify(body)]).size <= MAX_JSON_BYTES;

/**
 * @param {Draft} draft
 * @param {string[]} shown
 * @returns {Promise<[words: string, isWarning: boolean]>}
 */
async function deliver({ text, key }, shown) {
  const isShort = fits({ line: text, shown });
  if (!isShort && /^\/(task|flow)\s/i.test(text))
    throw new Refusal("A request can have at most 64 KB. Save the text in a file, and give its path.");
  const answer = isShort && text.startsWith("/") ? await command(text, shown) : null;
  if (answer !== null) return [answer, false];
  const envelope = { senderId: seat.id, senderName: seat.name, senderType: "human", clientKey: key };
  const message = { ...envelope, content: text };
  const posting = fits(message) ? post("messages", message) : post("attachments", text, envelope);
  const posted = await posting.catch(advising("Your text is kept. Sending again is safe."));
  return [posted.warnings?.join("\n") ?? "", true];
}

export class Outbox {
  element = h("div", { className: "stack outbox" });
  /** @type {Letter[]} */
  #letters = stored("outbox").map((draft) => ({
    ...draft,
    trouble: "The page was reloaded while this was on its way.",
  }));
  /** Messages go one after another, in the order in which they were written. */
  #queue = Promise.resolve();

  /**
   * @param {(words: string, isWarning: boolean) => void} say
   * @param {(draft: Draft) => boolean} takeBack returns whether the box had room for one that failed
   */
  constructor(say, takeBack) {
    this.say = say;
    this.takeBack = takeBack;
    this.#set(this.#letters);
    entries.watch((batch) => batch.forEach((entry) => entry.kind === "message" && this.#drop(entry.message.clientKey)));
  }

  /**
   * @param {Draft} draft
   * @param {string[]} shown the requests that the human had seen
   */
  send({ text, key }, shown) {
    this.#set([...this.#letters.filter((letter) => letter.key !== key), { text, key }]);
    setTimeout(() => this.#mark(key, { isSlow: true }), SLOW_MS);
    this.#queue = this.#queue.then(async () => {
      try {
        this.say(...(await deliver({ text, key }, shown)));
        this.#drop(key);
      } catch (error) {
        this.#fail(key, why(error));
      }
    });
  }

  /**
   * @param {string} key
   * @param {string} trouble
   */
  #fail(key, trouble) {
    // It has gone if the stream has shown it, and only its answer was lost.
    const failed = this.#letters.find((letter) => letter.key === key);
    if (failed && this.takeBack(failed)) {
      this.#drop(key);
      this.say(trouble, true);
    } else {
      this.#mark(key, { trouble });
    }
  }

  /**
   * @param {string} key
   * @param {Partial<Letter>} news
   */
  #mark(key, news) {
    this.#set(this.#letters.map((letter) => (letter.key === key ? { ...letter, ...news } : letter)));
  }

  /** @param {string | undefined} key */
  #drop(key) {
    if (this.#letters.some((letter) => letter.key === key))
      this.#set(this.#letters.filter((letter) => letter.key !== key));
  }

  /** @param {Letter[]} letters */
  #set(letters) {
    store("outbox", (this.#letters = letters));
    const row = (/** @type {Letter} */ letter) => {
      if (!letter.trouble) return h("p", { className: "muted" }, `Sending… ${letter.text.slice(0, 100)}`);
      const buttons = [
        button("Send again", () => this.send(letter, [])),
        button("Discard", () => this.#drop(letter.key)),
      ];
      const actions = h("div", { className: "actions" }, ...buttons, h("span", { className: "muted" }, letter.trouble));
      return h("article", { className: "card need" }, h("pre", {}, letter.text), actions);
    };
    keep(
      this.element,
      letters.filter((letter) => letter.trouble || letter.isSlow),
      (letter) => `${letter.key} ${letter.trouble}`,
      row,
    );
  }
}
