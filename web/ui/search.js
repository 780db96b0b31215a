// A search box and its hits, for the chat and for the archives.

import { get } from "../room/http.js";
import { address, empty, fill, h, speaker, why } from "./dom.js";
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

/** @type {(hit: Hit, words: string) => string | null} */
export const inArchive = ({ archive, at }, words) => archive && address("archives", { id: archive, at, words });

/** @type {(hit: Hit, words: string) => string | null} */
export const inThisRoom = ({ id, task }, words) =>
  id ? address("chat", { message: id, words }) : task ? address("task", { number: task }) : null;

export class Search {
  #turn = 0;
  #box = h("input", { type: "search" });
  form = h("form", { role: "search" }, this.#box);
  results = h("div", { className: "scroller results", hidden: true });

  /**
   * @param {string} view the one that it is in, whose address has its words as `find`
   * @param {string} label
   * @param {HTMLElement} other what the hits take the place of
   * @param {() => {from?: string, everywhere?: boolean}} scope
   * @param {(hit: Hit, words: string) => string | null} addressOf
   */
  constructor(view, label, other, scope, addressOf) {
    this.view = view;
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
    // Otherwise a reload would bring back a search that is over.
    if (!query && location.hash.startsWith(`#${this.view}?find=`)) history.replaceState(null, "", `#${this.view}`);
    if (!query) return;
    fill(this.results, h("p", { className: "muted" }, "Searching…"));
    const shown = await get("page/hits", { query, ...this.scope() }).then(
      (found) => this.#list(query, found),
      (error) => [empty("The search failed", why(error))],
    );
    if (turn === this.#turn) fill(this.results, ...shown);
  }

  /**
   * @param {string} query
   * @param {{hits: Hit[], total: number}} found
   */
  #list(query, { hits, total }) {
    if (total === 0) return [empty("No matches", "The search is for exactly these words, in any case.")];
    // Following a hit leaves the search in the browser's history, for Back.
    const own = address(this.view, { find: query });
    const onclick = () => void (location.hash === own || history.pushState(null, "", own));
    const row = (/** @type {Hit} */ hit) => {
      const [href, [before, found, after]] = [this.addressOf(hit, hit.words[1]), hit.words];
      const room = this.scope().everywhere && h("span", { className: "tag" }, hit.room);
      const task = hit.task !== null && h("span", { className: "tag" }, `task ${hit.task}`);
      const parts = [
        h("header", {}, speaker(hit.speaker), room, task, time(hit.at)),
        h("p", {}, before, h("mark", {}, found), after),
      ];
      return href ? h("a", { className: "card", href, onclick }, ...parts) : h("div", { className: "card" }, ...parts);
    };
    const some = total > hits.length ? `, of which these are the newest ${hits.length}` : "";
    return [
      h("p", { className: "muted", role: "status" }, `Found in ${count(total, "message")}${some}.`),
      ...hits.map(row),
    ];
  }
}
