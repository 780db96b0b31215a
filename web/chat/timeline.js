// The chat's scrolling list.

import { h } from "preact";
import { useLayoutEffect, useMemo, useRef } from "preact/hooks";
import { connection } from "../room/state.js";
import { Button } from "../ui/controls.js";
import { DATE_FORMAT } from "../ui/format.js";
import { emptyState } from "../ui/labels.js";
import { MessageRow, lineRow } from "./rows.js";
import { ScrollKeeper } from "./scroll-keeper.js";

/**
 * @typedef {object} TimelineProps
 * @property {import("./history.js").ChatHistory} history
 * @property {Server.MessageId | null} foundId the message that a search has led to
 * @property {string} foundWords
 * @property {boolean} hidden
 * @property {() => unknown} showLatest
 */

/** @param {TimelineProps} props */
export function Timeline({ history, foundId, foundWords, hidden, showLatest }) {
  const scroller = useRef(/** @type {HTMLDivElement | null} */ (null));
  const keeper = useRef(/** @type {ScrollKeeper | null} */ (null));
  const rows = history.rows.value;
  const isFollowing = history.isFollowing.value;

  useLayoutEffect(() => {
    if (!scroller.current) return;
    keeper.current = new ScrollKeeper(scroller.current, history);
    const observer = new ResizeObserver(() => keeper.current?.onLayoutChange());
    for (const element of [scroller.current, ...scroller.current.children]) observer.observe(element);
    return () => observer.disconnect();
  }, []);
  useLayoutEffect(() => history.rows.subscribe(() => keeper.current?.beforeRowsChange()), []);
  useLayoutEffect(() => keeper.current?.onLayoutChange(), [rows, isFollowing, connection.value]);

  const elements = useMemo(() => rowElements(history, foundId, foundWords), [rows, foundId, foundWords]);
  const log = h(
    "div",
    {
      ref: scroller,
      class: "scroller",
      tabIndex: 0,
      role: "log",
      "aria-label": "Messages",
      "aria-live": "off",
      onScroll: () => keeper.current?.onScroll(),
    },
    h("div", { class: "rows" }, elements),
    rows.length === 0 && emptyState("Nothing here yet", "Messages appear here as they are written."),
  );
  const latestButton = !isFollowing && h(Button, { class: "latest", action: showLatest }, "Latest ↓");
  return h("div", { class: "timeline", hidden }, log, latestButton);
}

/**
 * The rows, with the date above the first of each day.
 * @param {import("./history.js").ChatHistory} history
 * @param {Server.MessageId | null} foundId
 * @param {string} foundWords
 */
function rowElements(history, foundId, foundWords) {
  const elements = [];
  let previousDay = "";
  for (const entry of history.rows.value) {
    const day = DATE_FORMAT.format(new Date(entry.at));
    if (day !== previousDay) elements.push(h("p", { key: `day ${entry.seq}`, class: "day" }, day));
    previousDay = day;
    if (entry.kind === "line") {
      elements.push(lineRow(entry));
    } else {
      const words = entry.message.id === foundId ? foundWords : null;
      elements.push(h(MessageRow, { key: entry.seq, entry, words, isFollowing: history.isFollowing }));
    }
  }
  return elements;
}
