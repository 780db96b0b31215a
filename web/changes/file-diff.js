// One file's diff, with line numbers.

import { h } from "preact";
import { useMemo, useState } from "preact/hooks";
import { Button } from "../ui/controls.js";
import { formatCount } from "../ui/format.js";
import { mutedParagraph } from "../ui/labels.js";
import { parseLines } from "./patch.js";

/** @import { ChangedFile, DiffLine } from "./patch.js" */

/** The browser lays out only the blocks that are near the screen. */
const LINES_PER_BLOCK = 100;
const FIRST_LINES = 5000;
const SIGNS = { added: "+", removed: "-", context: " ", meta: "" };

/** @param {{file: ChangedFile}} props */
export function FileDiff({ file }) {
  const lines = useMemo(() => parseLines(file.patch), [file.patch]);
  const [count, setCount] = useState(FIRST_LINES);
  const blocks = useMemo(() => inBlocks(lines.slice(0, count)), [lines, count]);
  if (file.isOmitted) return mutedParagraph("This file's diff is too large to be sent.");
  if (lines.length === 0) return mutedParagraph("Its text has not changed.");

  const nextCount = Math.min(count, lines.length - count);
  const more = h(Button, { action: () => setCount(2 * count) }, `Show ${formatCount(nextCount, "more line")}`);
  return [h("div", { class: "file-diff" }, blocks), nextCount > 0 && h("p", {}, more)];
}

/** @param {DiffLine[]} lines */
function inBlocks(lines) {
  const blocks = [];
  for (let start = 0; start < lines.length; start += LINES_PER_BLOCK) {
    const rows = lines.slice(start, start + LINES_PER_BLOCK).map(lineRow);
    blocks.push(h("div", { class: "diff-block", style: { "--rows": rows.length } }, rows));
  }
  return blocks;
}

/** @param {DiffLine} line */
function lineRow({ kind, text, oldNumber, newNumber }) {
  return h(
    "div",
    { class: `diff-line ${kind}` },
    h("span", { class: "number" }, oldNumber),
    h("span", { class: "number" }, newNumber),
    h("code", { "data-sign": SIGNS[kind] }, text),
  );
}
