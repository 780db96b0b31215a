// The chat's scrolling list. Only a window of the room's events is in the document, and it slides as the reader scrolls.

import { getEntries, getMessage } from "../room/routes.js";
import { connection, newEntries } from "../../room/state.js";
import { button, showError } from "../ui/controls.js";
import { childElements, h } from "../ui/dom.js";
import { DATE_FORMAT } from "../ui/format.js";
import { emptyState } from "../ui/labels.js";
import { scrollToMatch } from "../ui/search.js";
import { Receipts, lineRow, messageRow } from "./rows.js";

const MAX_ROWS = 300;
/** More rows are loaded when the reader is this near to an end of the window. */
const LOAD_MORE_DISTANCE_PX = 800;
/** A reader who is this near to the bottom counts as being at the bottom. */
const BOTTOM_TOLERANCE_PX = 24;

export class Timeline {
  #list = h("div", { className: "rows" });
  #emptyHint = emptyState("Nothing here yet", "Messages appear here as they are written.");
  #scroller = h(
    "div",
    { className: "scroller", tabIndex: 0, role: "log", ariaLabel: "Messages", ariaLive: "off" },
    this.#list,
    this.#emptyHint,
  );
  #latestButton = button("Latest ↓", () => this.showNewest(), "latest");
  element = h("div", { className: "timeline" }, this.#scroller, this.#latestButton);

  /**
   * The name of everyone whose message has been shown.
   * @type {Map<Server.ParticipantId, string>}
   */
  speakerNames = new Map();

  /** The window has a row for each event from `#firstSeq` to `#lastSeq` that passes the filter. */
  #firstSeq = 1;
  #lastSeq = 0;
  /** The newest event that the page has heard of. It is beyond the window while the reader is far back. */
  #newestSeq = 0;
  /** @type {EntryFilter} */
  #filter = {};
  #receipts = new Receipts();
  /** Whether the list stays scrolled to the bottom as rows are added. */
  #isFollowing = true;
  /** The heights at the last layout. A scroll event that comes with other heights was not caused by the reader. */
  #knownHeights = "";
  /** Counts the loads, so that the result of one that has been overtaken is dropped. */
  #loadCount = 0;
  #isLoading = false;

  constructor() {
    this.#emptyHint.hidden = true;
    this.#latestButton.hidden = true;
    this.#scroller.onscroll = () => this.#onScroll();
    const observer = new ResizeObserver(() => this.#onLayoutChange());
    observer.observe(this.#list);
    observer.observe(this.#scroller);
    newEntries.subscribe((entries) => this.#onNewEntries(entries));
    connection.subscribe(() => this.#loadMoreIfNeeded());
  }

  /** @returns {Promise<number>} the `seq` of the newest event in the window */
  async showNewest(filter = this.#filter) {
    await this.#load({}, filter, (page) => this.#replaceRows(page, { follow: true }));
    return this.#lastSeq;
  }

  /**
   * Shows a message that a search has found, among its neighbours and with no filter.
   * @param {Server.MessageId} messageId
   * @param {string} words what was searched for
   */
  async showAround(messageId, words) {
    // Only the message's position is needed, so one byte of its text is enough.
    const { seq } = await getMessage(messageId, 1);
    await this.#load({ before: seq + 1 }, {}, (page) => {
      this.#replaceRows(page, { follow: false });
      this.#list.lastElementChild?.classList.add("found");
    });
    await this.#loadNewer();
    scrollToMatch(this.#list.querySelector(".found"), words);
  }

  /** Scrolls to the newest message, which is loaded first if it is beyond the window. */
  async scrollToNewest() {
    this.#isFollowing = this.#hasNewestEvent();
    if (this.#isFollowing) this.#onLayoutChange();
    else await this.showNewest();
  }

  #hasNewestEvent() {
    return this.#lastSeq >= this.#newestSeq;
  }

  #isVisible() {
    return this.#scroller.clientHeight > 0;
  }

  #distanceToBottom() {
    return this.#scroller.scrollHeight - this.#scroller.scrollTop - this.#scroller.clientHeight;
  }

  #heights() {
    return `${this.#scroller.clientHeight} ${this.#scroller.scrollHeight}`;
  }

  #onScroll() {
    const isByReader = this.#isVisible() && this.#heights() === this.#knownHeights;
    if (isByReader) this.#isFollowing = this.#hasNewestEvent() && this.#distanceToBottom() < BOTTOM_TOLERANCE_PX;
    this.#loadMoreIfNeeded();
  }

  #onLayoutChange() {
    this.#knownHeights = this.#heights();
    if (this.#isFollowing) this.#scroller.scrollTop = this.#scroller.scrollHeight;
    this.#latestButton.hidden = this.#isFollowing;
  }

  /** @param {Server.Entry[]} entries */
  #onNewEntries(entries) {
    const continuesWindow = this.#hasNewestEvent();
    const lastSeq = entries.at(-1)?.seq ?? 0;
    this.#newestSeq = Math.max(this.#newestSeq, lastSeq);
    // Rows that someone is reading are never removed to make room for new ones.
    const hasRoom = this.#isFollowing || this.#list.childElementCount < MAX_ROWS;
    if (continuesWindow && hasRoom) this.#appendRows(entries, lastSeq);
    else this.#receipts.recordAll(entries);
    this.#loadMoreIfNeeded();
  }

  #loadMoreIfNeeded() {
    this.#latestButton.hidden = this.#isFollowing;
    if (this.#isLoading || !this.#isVisible() || connection.value !== "live") return;
    if (!this.#hasNewestEvent() && this.#distanceToBottom() < LOAD_MORE_DISTANCE_PX) {
      this.#loadNewer().catch(showError);
    } else if (this.#firstSeq > 1 && this.#scroller.scrollTop < LOAD_MORE_DISTANCE_PX) {
      this.#loadOlder().catch(showError);
    }
  }

  #loadNewer() {
    return this.#load({ after: this.#lastSeq }, this.#filter, (page) => this.#appendRows(page.entries, page.last));
  }

  #loadOlder() {
    const before = this.#firstSeq;
    return this.#load({ before }, this.#filter, (page) => {
      // New messages may have pushed rows out of the window meanwhile, and then this page would leave a gap.
      if (before === this.#firstSeq) this.#prependRows(page);
    });
  }

  /**
   * @param {EntryRange} range
   * @param {EntryFilter} filter
   * @param {(page: Server.EntryPage) => void} showPage is not called if another load has begun meanwhile
   */
  async #load(range, filter, showPage) {
    this.#loadCount += 1;
    const thisLoad = this.#loadCount;
    this.#isLoading = true;
    try {
      const page = await getEntries({ ...range, ...filter });
      if (thisLoad !== this.#loadCount) return;
      this.#filter = filter;
      this.#newestSeq = Math.max(this.#newestSeq, page.last);
      showPage(page);
    } finally {
      if (thisLoad === this.#loadCount) this.#isLoading = false;
    }
    requestAnimationFrame(() => this.#loadMoreIfNeeded());
  }

  /**
   * @param {Server.EntryPage} page
   * @param {{follow: boolean}} options
   */
  #replaceRows(page, { follow }) {
    this.#firstSeq = page.first;
    this.#lastSeq = page.last;
    this.#isFollowing = follow;
    this.#changeRows(() => this.#list.replaceChildren(...this.#createRows(page.entries)));
  }

  /**
   * @param {Server.Entry[]} entries
   * @param {number} lastSeq
   */
  #appendRows(entries, lastSeq) {
    const rows = this.#createRows(entries.filter((entry) => entry.seq > this.#lastSeq));
    this.#lastSeq = Math.max(this.#lastSeq, lastSeq);
    this.#changeRows(() => {
      this.#list.append(...rows);
      for (const row of childElements(this.#list).slice(0, -MAX_ROWS)) {
        this.#firstSeq = Number(row.dataset.seq) + 1;
        row.remove();
      }
    });
  }

  /** @param {Server.EntryPage} page */
  #prependRows(page) {
    this.#firstSeq = page.first;
    this.#changeRows(() => {
      this.#list.prepend(...this.#createRows(page.entries));
      for (const row of childElements(this.#list).slice(MAX_ROWS).reverse()) {
        this.#lastSeq = Number(row.dataset.seq) - 1;
        this.#isFollowing = false;
        row.remove();
      }
    });
  }

  /**
   * Changes the rows, and keeps the row that is being read at the same place on the screen.
   * @param {() => void} change
   */
  #changeRows(change) {
    const anchor = this.#isFollowing ? undefined : this.#firstVisibleRow();
    const anchorBottom = anchor?.getBoundingClientRect().bottom ?? 0;
    change();
    this.#markNewDays();
    this.#emptyHint.hidden = this.#list.hasChildNodes();
    if (anchor?.isConnected) this.#scroller.scrollTop += anchor.getBoundingClientRect().bottom - anchorBottom;
    this.#onLayoutChange();
  }

  #firstVisibleRow() {
    const { top } = this.#scroller.getBoundingClientRect();
    return childElements(this.#list).find((row) => row.getBoundingClientRect().bottom > top);
  }

  /** The style sheet writes the date above the first row of each day. */
  #markNewDays() {
    let previousDay;
    for (const row of childElements(this.#list)) {
      row.classList.toggle("new-day", row.dataset.day !== previousDay);
      previousDay = row.dataset.day;
    }
  }

  /**
   * Records the receipts, and makes a row for each other entry that passes the filter.
   * @param {Server.Entry[]} entries
   */
  #createRows(entries) {
    this.#receipts.recordAll(entries);
    const rows = [];
    for (const entry of entries) {
      if (entry.kind === "receipt" || !passesFilter(entry, this.#filter)) continue;
      if (entry.kind === "message") this.speakerNames.set(entry.message.senderId, entry.message.senderName);
      const row = entry.kind === "line" ? lineRow(entry) : messageRow(entry, this.#receipts.listFor(entry.message.id));
      row.dataset.seq = String(entry.seq);
      row.dataset.day = DATE_FORMAT.format(new Date(entry.at));
      rows.push(row);
    }
    return rows;
  }
}

/**
 * The server filters the pages that it sends, but the live stream carries every entry.
 * @param {MessageEntry | LineEntry} entry
 * @param {EntryFilter} filter
 */
function passesFilter(entry, filter) {
  if (entry.kind === "line") return !filter.from && !filter.hideLines;
  return !filter.from || filter.from === entry.message.senderId;
}
