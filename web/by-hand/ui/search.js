// A search box and its results, for the chat and for the archives.

import { errorMessage } from "../../room/http.js";
import { searchMessages } from "../room/routes.js";
import { h, setChildren } from "./dom.js";
import { formatCount, timeElement } from "./format.js";
import { emptyState, mutedParagraph, speakerName, tag, viewHref } from "./labels.js";

const HOW_SEARCH_WORKS = 'A message must have all the words, in any order. Put a "whole phrase" in quotes.';

/**
 * @typedef {object} SearchOptions
 * @property {ViewName} view the view that has the box, and whose address holds the query as `find`
 * @property {string} label
 * @property {HTMLElement} content is hidden while there are results to show
 * @property {() => SearchScope} scope
 * @property {(hit: Server.SearchHit) => string | null} hrefOf
 */

export class Search {
  #input = h("input", { type: "search" });
  form = h("form", { role: "search" }, this.#input);
  results = h("div", { className: "scroller results", hidden: true });

  #options;
  /** Counts the searches, so that the results of one that has been overtaken are dropped. */
  #searchCount = 0;

  /** @param {SearchOptions} options */
  constructor(options) {
    this.#options = options;
    this.#input.placeholder = options.label;
    this.#input.ariaLabel = options.label;
    this.#input.oninput = () => {
      if (this.#input.value === "") this.find("");
    };
    this.form.onsubmit = (event) => {
      event.preventDefault();
      this.find();
    };
  }

  /** Shows the results of a query. An empty query brings back the view's own content. */
  async find(query = this.#input.value) {
    this.#searchCount += 1;
    const thisSearch = this.#searchCount;
    this.#input.value = query;
    this.results.hidden = query === "";
    this.#options.content.hidden = query !== "";
    if (query === "") {
      this.#removeQueryFromAddress();
      return;
    }
    setChildren(this.results, mutedParagraph("Searching…"));
    const elements = await this.#fetchResults(query);
    if (thisSearch === this.#searchCount) setChildren(this.results, ...elements);
  }

  /** @param {string} query */
  async #fetchResults(query) {
    try {
      const { hits, total, warnings } = await searchMessages(query, this.#options.scope());
      const warningLines = warnings.map((warning) => h("p", { className: "line warning" }, warning));
      if (total === 0) return [...warningLines, emptyState("No matches", HOW_SEARCH_WORKS)];
      const limit = total > hits.length ? `, of which these are the newest ${hits.length}` : "";
      const summary = `Found in ${formatCount(total, "message")}${limit}.`;
      const cards = hits.map((hit) => this.#hitCard(hit, query));
      return [...warningLines, h("p", { className: "muted", role: "status" }, summary), ...cards];
    } catch (error) {
      return [emptyState("The search failed", errorMessage(error))];
    }
  }

  /**
   * @param {Server.SearchHit} hit
   * @param {string} query
   */
  #hitCard(hit, query) {
    const roomTag = this.#options.scope().everywhere && tag(hit.room);
    const taskTag = hit.task !== null && tag(`task ${hit.task}`);
    const header = h("header", {}, speakerName(hit.speaker), roomTag, taskTag, timeElement(hit.at));
    const { before, matched, after } = hit.excerpt;
    const excerpt = h("p", {}, before, h("mark", {}, matched), after);
    const href = this.#options.hrefOf(hit);
    if (!href) return h("div", { className: "card" }, header, excerpt);
    return h("a", { className: "card", href, onclick: () => this.#addQueryToHistory(query) }, header, excerpt);
  }

  /**
   * Lets Back return from a hit to the results.
   * @param {string} query
   */
  #addQueryToHistory(query) {
    const href = viewHref(this.#options.view, { find: query });
    if (location.hash !== href) history.pushState(null, "", href);
  }

  /** Keeps a reload from bringing back a search that is over. */
  #removeQueryFromAddress() {
    const href = `#${this.#options.view}`;
    if (location.hash.startsWith(`${href}?find=`)) history.replaceState(null, "", href);
  }
}

/** @param {Server.SearchHit} hit */
export function hrefInArchive(hit) {
  if (!hit.archiveId) return null;
  return viewHref("archives", { id: hit.archiveId, at: hit.at, words: hit.excerpt.matched });
}

/** @param {Server.SearchHit} hit */
export function hrefInThisRoom(hit) {
  if (hit.messageId) return viewHref("chat", { message: hit.messageId, words: hit.excerpt.matched });
  if (hit.task) return viewHref("task", { number: hit.task });
  return null;
}

/**
 * Marks the first block of a message that has the words, and scrolls to it.
 * @param {Element | null} message
 * @param {string} words
 */
export function scrollToMatch(message, words) {
  if (!message) return;
  const blocks = [...message.querySelectorAll(".prose :is(p, li, h4, td, pre, .diff span)")];
  const wanted = withoutMarks(words);
  const matches = blocks.filter((block) => wanted && withoutMarks(block.textContent).includes(wanted));
  // A block comes before the blocks inside it, so the innermost match is the first that does not contain the next.
  const innermost = matches.find((block, index) => !block.contains(matches[index + 1] ?? null));
  innermost?.classList.add("hit");
  (innermost ?? message).scrollIntoView({ block: "center" });
}

/**
 * A hit has the marks that were written, and a block has only those that are shown.
 * @param {string} text
 */
function withoutMarks(text) {
  return text.toLowerCase().replace(/[*_`~[\s]/g, "");
}
