// A search box and its hits, for the chat and for the archives.

import { get } from "./api.js";
import { empty, fill, h, speaker, why } from "./dom.js";
import { count, time } from "./format.js";

/**
 * Scrolls to the first block of a message that has the words, and marks it.
 * @param {Element | null} message
 * @param {string} words
 */
export function reveal(message, words) {
  const blocks = [...(message?.querySelectorAll(".prose :is(p, li, h4, td, pre, .diff span)") ?? [])];
  const hits = blocks.filter((block) => words && block.textContent.toLowerCase().includes(words.toLowerCase()));
  const innermost = hits.find((block, place) => !block.contains(hits[place + 1] ?? null));
  innermost?.classList.add("hit");
  (innermost ?? message)?.scrollIntoView({ block: "center" });
}

export class Search {
  #turn = 0;
  #box = h("input", { type: "search" });
  form = h("form", { role: "search" }, this.#box);
  results = h("div", { className: "scroller results", hidden: true });

  /**
   * @param {string} label
   * @param {HTMLElement} other what the hits take the place of
   * @param {() => {from?: string, everywhere?: boolean}} scope
   * @param {(hit: Hit, words: string) => string | null} addressOf
   */
  constructor(label, other, scope, addressOf) {
    this.other = other;
    this.scope = scope;
    this.addressOf = addressOf;
    this.#box.placeholder = this.#box.ariaLabel = label;
    this.#box.oninput = () => this.#box.value || this.find("");
    this.form.onsubmit = (event) => (event.preventDefault(), this.find());
  }

  /** With no words it shows the other again. */
  async find(query = this.#box.value) {
    const turn = ++this.#turn;
    this.#box.value = query;
    [this.results.hidden, this.other.hidden] = [!query, Boolean(query)];
    if (!query) return;
    fill(this.results, h("p", { className: "muted" }, "Searching…"));
    const shown = await get("page/hits", { query, ...this.scope() }).then(
      (found) => this.#list(found),
      (error) => [empty("The search failed", why(error))],
    );
    if (turn === this.#turn) fill(this.results, ...shown);
  }

  /** @param {{hits: Hit[], total: number}} found */
  #list({ hits, total }) {
    if (total === 0) return [empty("No matches", "The search is for exactly these words, in any case.")];
    const row = (/** @type {Hit} */ hit) => {
      const [href, [before, found, after]] = [this.addressOf(hit, hit.words[1]), hit.words];
      const room = this.scope().everywhere && h("span", { className: "tag" }, hit.room);
      const parts = [
        h("header", {}, speaker(hit.speaker), room, time(hit.at)),
        h("p", {}, before, h("mark", {}, found), after),
      ];
      const onclick = () => {
        if (location.hash === href) dispatchEvent(new Event("hashchange"));
      };
      return href ? h("a", { className: "card", href, onclick }, ...parts) : h("div", { className: "card" }, ...parts);
    };
    const some = total > hits.length ? `, of which these are the newest ${hits.length}` : "";
    return [
      h("p", { className: "muted", role: "status" }, `Found in ${count(total, "message")}${some}.`),
      ...hits.map(row),
    ];
  }
}
