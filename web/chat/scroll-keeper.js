// Keeping the reader's place in the chat while rows come and go, and loading more rows near either end.

import { connection } from "../room/state.js";
import { runAndReport } from "../ui/toast.js";

/** More rows are loaded when the reader is this near to an end of the window. */
const LOAD_MORE_DISTANCE_PX = 800;
/** A reader who is this near to the bottom counts as being at the bottom. */
const BOTTOM_TOLERANCE_PX = 24;

export class ScrollKeeper {
  #scroller;
  #history;
  /** The heights at the last layout. A scroll event that comes with other heights was not caused by the reader. */
  #knownHeights = "";
  /**
   * The first row on screen, and where it was in the list.
   * @type {{row: HTMLElement, top: number} | undefined}
   */
  #anchor;
  /** Where the reader was before the list changed. */
  #knownScrollTop = 0;

  /**
   * @param {HTMLElement} scroller
   * @param {import("./history.js").ChatHistory} history
   */
  constructor(scroller, history) {
    this.#scroller = scroller;
    this.#history = history;
  }

  onScroll() {
    if (!this.#isVisible()) return;
    const isAtEnd = !this.#history.hasNewer && this.#distanceToBottom() < BOTTOM_TOLERANCE_PX;
    const isByReader = this.#heights() === this.#knownHeights;
    // A search can lead to the end too, where the button for the latest would cover the words that were found.
    if (!isByReader && !isAtEnd) return;
    this.#history.isFollowing.value = isAtEnd;
    this.#rememberAnchor();
    this.#loadMoreIfNeeded();
  }

  /** The reader, or a search, may have scrolled since the last scroll event. */
  beforeRowsChange() {
    if (this.#isVisible()) this.#knownScrollTop = this.#scroller.scrollTop;
  }

  onLayoutChange() {
    if (!this.#isVisible()) return;
    if (this.#history.isFollowing.value) {
      this.#scroller.scrollTop = this.#scroller.scrollHeight;
    } else if (this.#anchor?.row.isConnected && this.#anchor.row.offsetTop !== this.#anchor.top) {
      this.#scroller.scrollTop = this.#scrollTopBeforeChange() + this.#anchor.row.offsetTop - this.#anchor.top;
    }
    this.#knownHeights = this.#heights();
    this.#rememberAnchor();
    this.#loadMoreIfNeeded();
  }

  /** When the list gets too short for the reader's position, the browser has already scrolled up by itself. */
  #scrollTopBeforeChange() {
    const { scrollTop, scrollHeight, clientHeight } = this.#scroller;
    return this.#knownScrollTop > scrollHeight - clientHeight ? this.#knownScrollTop : scrollTop;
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

  #rememberAnchor() {
    const { scrollTop } = this.#scroller;
    const rows = /** @type {HTMLElement[]} */ ([...this.#scroller.querySelectorAll(".rows > :not(.day)")]);
    const row = rows.find((row) => row.offsetTop + row.offsetHeight > scrollTop);
    this.#anchor = row && { row, top: row.offsetTop };
    this.#knownScrollTop = scrollTop;
  }

  #loadMoreIfNeeded() {
    const history = this.#history;
    if (history.isLoading || connection.value !== "live") return;
    if (history.hasNewer && this.#distanceToBottom() < LOAD_MORE_DISTANCE_PX) {
      runAndReport(() => history.loadNewer());
    } else if (history.hasOlder && this.#scroller.scrollTop < LOAD_MORE_DISTANCE_PX) {
      runAndReport(() => history.loadOlder());
    }
  }
}
