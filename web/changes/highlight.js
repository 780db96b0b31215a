// Colouring the lines of a file's diff.

import { h } from "preact";
import { highlightCode } from "../room/routes.js";
import { textOf, toTree } from "../ui/tokens.js";

/** @import { DiffLine } from "./patch.js" */

/** The server leaves longer code plain. */
const MAX_BYTES = 256 * 1024;

/**
 * The old and the new text are highlighted apart, so that a string or a comment that was changed ends where it should.
 * @param {string} path
 * @param {DiffLine[]} lines
 * @returns {Promise<Map<DiffLine, Child>>}
 */
export async function highlightLines(path, lines) {
  const extension = path.slice(path.lastIndexOf(".") + 1);
  const oldLines = lines.some((line) => line.kind === "removed") ? lines.filter((line) => line.oldNumber) : [];
  const newLines = lines.filter((line) => line.newNumber);
  const sides = await Promise.all([highlightSide(extension, oldLines), highlightSide(extension, newLines)]);
  return new Map(sides.flat());
}

/**
 * @param {string} language
 * @param {DiffLine[]} lines
 * @returns {Promise<[DiffLine, Child][]>}
 */
async function highlightSide(language, lines) {
  const code = lines.map((line) => line.text).join("\n");
  if (code === "" || new Blob([code]).size > MAX_BYTES) return [];
  /** @type {Child[][]} */
  const pieces = [[]];
  for (const node of toTree(await highlightCode(code, language))) {
    for (const [index, text] of textOf(node).split("\n").entries()) {
      if (index > 0) pieces.push([]);
      pieces[pieces.length - 1].push(
        typeof node === "string" ? text : h("span", { class: `syntax-${node.detail}` }, text),
      );
    }
  }
  return lines.map((line, index) => [line, pieces[index]]);
}
