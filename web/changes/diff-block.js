// Some dozens of rows of a diff. Drawing a row is costly, so a block is plain text until it comes near the screen. The
// browser's own search finds that text too.

import { h } from "preact";
import { useMemo, useState } from "preact/hooks";
import { rowText } from "./layouts.js";

/** @import { Row } from "./layouts.js" */

/** A block of this size can be drawn within one frame. */
const ROWS_PER_BLOCK = 40;
/** styles/changes.css gives a block `content-visibility: auto`. Safari reports on that only from version 18. */
const IS_NEARNESS_REPORTED = "ContentVisibilityAutoStateChangeEvent" in window;

/** @param {Row[]} rows */
export function splitIntoBlocks(rows) {
  const blocks = [];
  for (let start = 0; start < rows.length; start += ROWS_PER_BLOCK) {
    blocks.push(rows.slice(start, start + ROWS_PER_BLOCK));
  }
  return blocks;
}

/**
 * @typedef {object} DiffBlockProps
 * @property {Row[]} rows
 * @property {(row: Row) => Child} drawRow
 * @property {unknown[]} inputs what `drawRow` makes these rows from; they are drawn again only when one of these changes
 * @property {boolean} isDrawnAtOnce
 */

/** @param {DiffBlockProps} props */
export function DiffBlock({ rows, drawRow, inputs, isDrawnAtOnce }) {
  const [hasComeNear, setHasComeNear] = useState(false);
  const isDrawn = hasComeNear || isDrawnAtOnce || !IS_NEARNESS_REPORTED;

  /** @param {{skipped: boolean}} event */
  function onNearnessChange({ skipped }) {
    if (!skipped) setHasComeNear(true);
  }

  function draw() {
    const style = { "--rows": rows.length };
    const attributes = { class: "diff-block", style, oncontentvisibilityautostatechange: onNearnessChange };
    return h("div", attributes, isDrawn ? rows.map(drawRow) : h("pre", {}, rows.map(rowText).join("\n")));
  }

  return useMemo(draw, [rows, isDrawn, ...inputs]);
}
