// The chat's messages. Only a window of them is in the document, and it slides as the reader scrolls.

import { get } from "../room/http.js";
import { address, badge, button, empty, fill, h, speaker, taskLink, toast, why } from "../ui/dom.js";
import { CLOCK, DAY, time } from "../ui/format.js";
import { connection, entries } from "../room/stream.js";
import { render, whole } from "../ui/markdown.js";
import { reveal } from "../ui/search.js";

const MOST_ROWS = 300;
/** More is loaded when the reader is this near to an end of the window. */
const NEAR_PX = 800;

/** @typedef {{from?: string, quiet?: boolean}} Filter */
/** @typedef {{entries: Entry[], first: number, last: number}} Page */

export class Timeline {
  #list = h("div", { className: "rows" });
  #hint = empty("Nothing here yet", "Messages appear here as they are written.");
  #scroller = h("div", { className: "scroller", tabIndex: 0, role: "log", ariaLabel: "Messages", ariaLive: "off" });
  #latest = button("Latest ↓", () => this.showNewest(), "latest");
  element = h("div", { className: "timeline" }, fill(this.#scroller, this.#list, this.#hint), this.#latest);

  /** The window holds all that is wanted of the events from `#first` to `#last`. `#head` is the newest known. */
  #first = 1;
  #last = 0;
  #head = 0;
  /** @type {Filter} */
  #filter = {};
  /** @type {Map<string, Map<string, ReceiptEntry>>} by message, and then by agent */
  #receipts = new Map();
  #isPinned = true;
  /** A scroll that comes with a change of size is not the reader's. */
  #settledSize = "";
  /** @type {Map<string, string>} the name of each id that has been seen to speak */
  speakers = new Map();
  /** Counts the loads, so that one that has been overtaken is dropped. */
  #turn = 0;
  #isLoading = false;

  constructor() {
    this.#hint.hidden = this.#latest.hidden = true;
    this.#scroller.onscroll = () => {
      if (this.#scroller.clientHeight > 0 && this.#size() === this.#settledSize)
        this.#isPinned = this.#last >= this.#head && this.#below() < 24;
      this.#topUp();
    };
    const observer = new ResizeObserver(() => this.#settle());
    [this.#list, this.#scroller].forEach((element) => observer.observe(element));
    entries.watch((batch) => this.#hear(batch));
    connection.watch(() => this.#topUp());
  }

  /** @returns {Promise<number>} the newest event that it takes in */
  async showNewest(filter = this.#filter) {
    await this.#load({}, (page) => this.#replace(page, true), filter);
    return this.#last;
  }

  /**
   * @param {string} id a message's
   * @param {string} words what was searched for
   */
  async showAround(id, words) {
    const { seq } = await get(`messages/${encodeURIComponent(id)}`, { bytes: 1 });
    const take = (/** @type {Page} */ page) => {
      this.#replace(page, false);
      this.#list.lastElementChild?.classList.add("found");
    };
    await this.#load({ before: seq + 1 }, take, {});
    await this.#loadNewer();
    reveal(this.#list.querySelector(".found"), words);
  }

  /** The human has spoken, and wants to see what comes of it. */
  pin() {
    this.#isPinned = this.#last >= this.#head;
    return this.#isPinned ? this.#settle() : this.showNewest();
  }

  /**
   * @param {{before?: number, after?: number}} where
   * @param {(page: Page) => void} take
   */
  async #load(where, take, filter = this.#filter) {
    const turn = ++this.#turn;
    this.#isLoading = true;
    try {
      const page = await get("page/entries", { ...where, ...filter });
      if (turn !== this.#turn) return;
      [this.#filter, this.#head] = [filter, Math.max(this.#head, page.last)];
      take(page);
    } finally {
      this.#isLoading &&= turn !== this.#turn;
    }
    requestAnimationFrame(() => this.#topUp());
  }

  #loadNewer = () => this.#load({ after: this.#last }, (page) => this.#append(page.entries, page.last));

  #below = () => this.#scroller.scrollHeight - this.#scroller.scrollTop - this.#scroller.clientHeight;

  #size = () => `${this.#scroller.clientHeight} ${this.#scroller.scrollHeight}`;

  #rows = () => /** @type {HTMLElement[]} */ ([...this.#list.children]);

  #topUp() {
    this.#latest.hidden = this.#isPinned;
    if (this.#isLoading || this.#scroller.clientHeight === 0 || connection.value !== "live") return;
    const report = (/** @type {unknown} */ error) => toast(why(error));
    if (this.#last < this.#head && this.#below() < NEAR_PX) {
      this.#loadNewer().catch(report);
    } else if (this.#first > 1 && this.#scroller.scrollTop < NEAR_PX) {
      const before = this.#first;
      this.#load({ before }, (page) => before === this.#first && this.#prepend(page)).catch(report);
    }
  }

  /** @param {Entry[]} batch */
  #hear(batch) {
    const [wasLive, newest] = [this.#last >= this.#head, batch.at(-1)?.seq ?? 0];
    this.#head = Math.max(this.#head, newest);
    // What is being read is never taken away to make room.
    if (wasLive && (this.#isPinned || this.#list.childElementCount < MOST_ROWS)) this.#append(batch, newest);
    else this.#make(batch.filter((entry) => entry.kind === "receipt"));
    this.#topUp();
  }

  /**
   * @param {Page} page
   * @param {boolean} isPinned
   */
  #replace(page, isPinned) {
    [this.#first, this.#last, this.#isPinned] = [page.first, page.last, isPinned];
    this.#change(() => this.#list.replaceChildren(...this.#make(page.entries)));
  }

  /**
   * @param {Entry[]} batch
   * @param {number} last
   */
  #append(batch, last) {
    const rows = this.#make(batch.filter((entry) => entry.seq > this.#last));
    this.#last = Math.max(this.#last, last);
    this.#change(() => {
      this.#list.append(...rows);
      for (const row of this.#rows().slice(0, -MOST_ROWS)) {
        this.#first = Number(row.dataset.seq) + 1;
        row.remove();
      }
    });
  }

  /** @param {Page} page */
  #prepend(page) {
    this.#first = page.first;
    this.#change(() => {
      this.#list.prepend(...this.#make(page.entries));
      for (const row of this.#rows().slice(MOST_ROWS).reverse()) {
        this.#last = Number(row.dataset.seq) - 1;
        this.#isPinned = false;
        row.remove();
      }
    });
  }

  /**
   * Changes the rows, and leaves the one that is being read where it is on the screen.
   * @param {() => void} work
   */
  #change(work) {
    const top = this.#scroller.getBoundingClientRect().top;
    const anchor = this.#isPinned ? null : this.#rows().find((row) => row.getBoundingClientRect().bottom > top);
    const before = anchor?.getBoundingClientRect().bottom ?? 0;
    work();
    this.#rows().forEach((row, place, rows) =>
      row.classList.toggle("new-day", row.dataset.day !== rows[place - 1]?.dataset.day),
    );
    this.#hint.hidden = this.#list.hasChildNodes();
    if (anchor?.isConnected) this.#scroller.scrollTop += anchor.getBoundingClientRect().bottom - before;
    this.#settle();
  }

  #settle() {
    this.#settledSize = this.#size();
    if (this.#isPinned) this.#scroller.scrollTop = this.#scroller.scrollHeight;
    this.#latest.hidden = this.#isPinned;
  }

  /**
   * Notes the receipts, and gives rows for the rest.
   * @param {Entry[]} batch
   */
  #make(batch) {
    const { from, quiet } = this.#filter;
    batch.forEach((entry) => entry.kind === "receipt" && this.#note(entry));
    return batch.flatMap((entry) => {
      if (entry.kind === "receipt" || (entry.kind === "line" ? from || quiet : from && from !== entry.message.senderId))
        return [];
      if (entry.kind === "message") this.speakers.set(entry.message.senderId, entry.message.senderName);
      const row = entry.kind === "line" ? lineRow(entry) : messageRow(entry, this.#receiptsOf(entry.message.id));
      Object.assign(row.dataset, { seq: entry.seq, day: DAY.format(new Date(entry.at)) });
      return [row];
    });
  }

  /** @param {ReceiptEntry} entry */
  #note(entry) {
    const id = entry.receipt.messageId;
    const known = this.#receipts.get(id) ?? new Map();
    if (known.get(entry.agent)?.seq >= entry.seq) return;
    this.#receipts.set(id, known.set(entry.agent, entry));
    document.getElementById(`receipts-${id}`)?.replaceWith(this.#receiptsOf(id));
  }

  /** @param {string} id */
  #receiptsOf(id) {
    const item = (/** @type {ReceiptEntry} */ { agent, receipt, why }) =>
      h("li", {}, badge(receipt.state, `@${agent} ${receipt.state}`), why && h("span", { className: "muted" }, why));
    const known = [...(this.#receipts.get(id)?.values() ?? [])].sort((a, b) => a.agent.localeCompare(b.agent));
    return h("ul", { className: "receipts", id: `receipts-${id}` }, ...known.map(item));
  }
}

/**
 * @param {MessageEntry} entry
 * @param {HTMLElement} receipts
 */
function messageRow({ at, message, tokens }, receipts) {
  const kind = message.senderType === "agent" && h("span", { className: "tag" }, "agent");
  const header = h(
    "header",
    {},
    speaker(message.senderName),
    kind,
    time(at, CLOCK),
    message.run && taskLink(message.run.task),
  );
  const body = render(tokens);
  if (message.attachment) {
    const size = `${Math.ceil(message.attachment.bytes / 1024).toLocaleString()} KB`;
    body.append(
      button(`Show all ${size}`, async () =>
        body.replaceWith(await whole(message.id, message.quotedFrom !== undefined)),
      ),
    );
  }
  return h("article", { className: `message ${message.senderType}` }, header, body, receipts);
}

/** @param {LineEntry} entry */
function lineRow({ text, isWarning, task, more }) {
  const className = `line ${isWarning ? "warning" : ""}`;
  if (more) return h("div", { className }, h("details", {}, h("summary", {}, text), h("pre", {}, more)));
  return h("p", { className }, task ? h("a", { href: address("task", { number: task }) }, text) : text);
}
