// A patch, with its added and removed lines coloured.

import { h } from "./dom.js";
import { formatCount } from "./format.js";

const MAX_LINES = 3000;
const METADATA_LINE = /^(index |\+\+\+ |--- |@@|(new|deleted) file |rename |similarity |\\)/;
/** @type {Record<string, string>} */
const CLASS_OF_SIGN = { "+": "added", "-": "removed", "@": "meta", "\\": "meta" };

/** @param {string} patch */
export function renderDiff(patch) {
  const lines = patch.replace(/\n$/, "").split("\n");
  const shown = lines.slice(0, MAX_LINES).map((line) => h("span", { className: classOfLine(line) }, `${line}\n`));
  const omitted = lines.length - shown.length;
  const note = omitted > 0 && h("span", { className: "meta" }, `… and ${formatCount(omitted, "more line")}`);
  return h("pre", { className: "diff", tabIndex: 0 }, h("code", {}, ...shown, note));
}

/**
 * Every line of one file's hunks. They have no header, so a line's first character says what it is.
 * @param {string} hunks
 */
export function renderHunks(hunks) {
  const code = h("code");
  for (const line of hunks.replace(/\n$/, "").split("\n")) {
    code.append(h("span", { className: CLASS_OF_SIGN[line.charAt(0)] ?? "" }, `${line}\n`));
  }
  return h("pre", { className: "diff" }, code);
}

/** @param {string} line */
function classOfLine(line) {
  if (line.startsWith("diff ")) return "file";
  if (METADATA_LINE.test(line)) return "meta";
  if (line.startsWith("+")) return "added";
  if (line.startsWith("-")) return "removed";
  return "";
}
