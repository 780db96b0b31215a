// A patch in a message or a permission request, with its added and removed lines coloured.

import { h } from "preact";

const HUNK_HEADER = /^@@ -\d+(?:,(\d+))? \+/;
const METADATA_LINE = /^(index |@@|(new|deleted) file |rename |similarity |\\)/;
/** @type {Record<string, string>} */
const CLASS_OF_SIGN = { "+": "added", "-": "removed", "@": "meta", "\\": "meta" };

/** @param {string} patch */
export function renderDiff(patch) {
  const lines = patch.replace(/\n$/, "").split("\n");
  const fileNames = indexesOfFileNames(lines);
  const rows = lines.map((line, index) => row(line, fileNames.has(index) ? "meta" : classOfLine(line)));
  return h("pre", { class: "diff", tabIndex: 0 }, h("code", {}, rows));
}

/**
 * Every line of one file's hunks. They have no header, so a line's first character says what it is.
 * @param {string} hunks
 */
export function renderHunks(hunks) {
  const lines = hunks.replace(/\n$/, "").split("\n");
  const rows = lines.map((line) => row(line, CLASS_OF_SIGN[line.charAt(0)] ?? ""));
  return h("pre", { class: "diff" }, h("code", {}, rows));
}

/**
 * @param {string} line
 * @param {string} className
 */
function row(line, className) {
  return h("span", { class: className }, `${line}\n`);
}

/** @param {string} line */
function classOfLine(line) {
  if (line.startsWith("diff ")) return "file-header";
  if (METADATA_LINE.test(line)) return "meta";
  if (line.startsWith("+")) return "added";
  if (line.startsWith("-")) return "removed";
  return "";
}

/**
 * The lines `--- old` and `+++ new` that name a file. A removed line `-- comment` starts in the same way, but stands
 * inside a hunk or has no partner.
 * @param {string[]} lines
 */
function indexesOfFileNames(lines) {
  const indexes = new Set();
  let oldLinesLeft = 0;
  for (const [index, line] of lines.entries()) {
    const hunk = HUNK_HEADER.exec(line);
    if (hunk) {
      oldLinesLeft = Number(hunk[1] ?? 1);
    } else if (line.startsWith("diff ")) {
      oldLinesLeft = 0;
    } else if (oldLinesLeft > 0) {
      if (!/^[+\\]/.test(line)) oldLinesLeft -= 1;
    } else if (line.startsWith("--- ") && lines[index + 1]?.startsWith("+++ ")) {
      indexes.add(index).add(index + 1);
    }
  }
  return indexes;
}
