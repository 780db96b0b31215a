// The part of the chat that the page holds. It is a window onto the room's events, which slides as the reader scrolls.

import { batch, signal } from "@preact/signals";
import { getEntries, getMessage } from "../room/routes.js";
import { newEntries } from "../room/state.js";
import { recordReceipts } from "./receipts.js";

const MAX_ROWS = 300;

export class ChatHistory {
  /** A row for each event from `#firstSeq` to `#lastSeq` that passes the filter. */
  rows = signal(/** @type {RowEntry[]} */ ([]));
  /** Whether the reader is at the newest row, and stays there as rows are added. */
  isFollowing = signal(true);
  /** The name of everyone whose message has been loaded. */
  speakerNames = signal(/** @type {Map<Server.ParticipantId, string>} */ (new Map()));
  isLoading = false;

  #firstSeq = 1;
  #lastSeq = 0;
  /** The newest event that the page has heard of. It is beyond the window while the reader is far back. */
  #newestSeq = 0;
  /** @type {EntryFilter} */
  #filter = {};
  /** Counts the loads, so that the result of one that has been overtaken is dropped. */
  #loadCount = 0;

  constructor() {
    newEntries.subscribe((entries) => this.#onNewEntries(entries));
  }

  get lastSeq() {
    return this.#lastSeq;
  }

  get hasOlder() {
    return this.#firstSeq > 1;
  }

  get hasNewer() {
    return this.#lastSeq < this.#newestSeq;
  }

  /** Goes to the newest row, which is loaded first unless the window has it. */
  async showNewest(filter = this.#filter) {
    const isSameFilter = filter.from === this.#filter.from && !filter.hideLines === !this.#filter.hideLines;
    if (isSameFilter && this.#lastSeq > 0 && !this.hasNewer) {
      this.#dropLoads();
      this.isFollowing.value = true;
      return;
    }
    await this.#load(getEntries(filter), (page) => this.#replace(page, filter, { follow: true }));
  }

  /**
   * Shows a message among its neighbours, with no filter.
   * @param {Server.MessageId} messageId
   */
  showAround(messageId) {
    return this.#load(getEntriesAround(messageId), (page) => this.#replace(page, {}, { follow: false }));
  }

  loadNewer() {
    const request = getEntries({ after: this.#lastSeq, ...this.#filter });
    return this.#load(request, (page) => this.#append(page.entries, page.last));
  }

  loadOlder() {
    const before = this.#firstSeq;
    return this.#load(getEntries({ before, ...this.#filter }), (page) => {
      // New messages may have pushed rows out of the window meanwhile, and then this page would leave a gap.
      if (before === this.#firstSeq) this.#prepend(page);
    });
  }

  /** @param {Server.Entry[]} entries */
  #onNewEntries(entries) {
    const continuesWindow = !this.hasNewer;
    const lastSeq = entries.at(-1)?.seq ?? 0;
    this.#newestSeq = Math.max(this.#newestSeq, lastSeq);
    recordReceipts(entries);
    // Rows that someone is reading are never removed to make room for new ones.
    const hasRoom = this.isFollowing.value || this.rows.value.length < MAX_ROWS;
    if (continuesWindow && hasRoom) this.#append(entries, lastSeq);
  }

  #dropLoads() {
    this.#loadCount += 1;
    this.isLoading = false;
  }

  /**
   * @param {Promise<Server.EntryPage>} request
   * @param {(page: Server.EntryPage) => void} showPage is not called if another load has begun meanwhile
   */
  async #load(request, showPage) {
    this.#dropLoads();
    const thisLoad = this.#loadCount;
    this.isLoading = true;
    try {
      const page = await request;
      if (thisLoad !== this.#loadCount) return;
      this.#newestSeq = Math.max(this.#newestSeq, page.last);
      recordReceipts(page.entries);
      batch(() => showPage(page));
    } finally {
      if (thisLoad === this.#loadCount) this.isLoading = false;
    }
  }

  /**
   * @param {Server.EntryPage} page
   * @param {EntryFilter} filter
   * @param {{follow: boolean}} options
   */
  #replace(page, filter, { follow }) {
    this.#filter = filter;
    this.#firstSeq = page.first;
    this.#lastSeq = page.last;
    this.isFollowing.value = follow;
    this.rows.value = this.#rowsOf(page.entries);
  }

  /**
   * @param {Server.Entry[]} entries
   * @param {number} lastSeq
   */
  #append(entries, lastSeq) {
    const rows = [...this.rows.value, ...this.#rowsOf(entries.filter((entry) => entry.seq > this.#lastSeq))];
    this.#lastSeq = Math.max(this.#lastSeq, lastSeq);
    if (rows.length > MAX_ROWS) this.#firstSeq = rows[rows.length - MAX_ROWS].seq;
    this.rows.value = rows.slice(-MAX_ROWS);
  }

  /** @param {Server.EntryPage} page */
  #prepend(page) {
    const rows = [...this.#rowsOf(page.entries), ...this.rows.value];
    this.#firstSeq = page.first;
    if (rows.length > MAX_ROWS) {
      this.#lastSeq = rows[MAX_ROWS].seq - 1;
      this.isFollowing.value = false;
    }
    this.rows.value = rows.slice(0, MAX_ROWS);
  }

  /** @param {Server.Entry[]} entries */
  #rowsOf(entries) {
    const rows = entries.filter((entry) => entry.kind !== "receipt").filter((row) => passesFilter(row, this.#filter));
    for (const row of rows) {
      if (row.kind !== "message" || this.speakerNames.value.has(row.message.senderId)) continue;
      this.speakerNames.value = new Map(this.speakerNames.value).set(row.message.senderId, row.message.senderName);
    }
    return rows;
  }
}

/**
 * @param {Server.MessageId} messageId
 * @returns {Promise<Server.EntryPage>}
 */
async function getEntriesAround(messageId) {
  // Only the message's position is needed, so one byte of its text is enough.
  const { seq } = await getMessage(messageId, { bytes: 1 });
  const [older, newer] = await Promise.all([getEntries({ before: seq + 1 }), getEntries({ after: seq })]);
  return { entries: [...older.entries, ...newer.entries], first: older.first, last: newer.last };
}

/**
 * The server filters the pages that it sends, but the live stream carries every entry.
 * @param {RowEntry} entry
 * @param {EntryFilter} filter
 */
function passesFilter(entry, filter) {
  if (entry.kind === "line") return !filter.from && !filter.hideLines;
  return !filter.from || filter.from === entry.message.senderId;
}
