// The rows of a file's diff, unified or side by side.

import { h } from "preact";

/** @import { DiffLine } from "./patch.js" */

/** @typedef {(DiffLine | undefined)[]} Row one line, or an old and a new one side by side */

const SIGNS = { added: "+", removed: "-", context: " ", meta: "" };

/**
 * Removed lines stand beside the added lines that follow them.
 * @param {DiffLine[]} lines
 * @returns {Row[]}
 */
export function sideBySide(lines) {
  /** @type {Row[]} */
  const rows = [];
  let firstUnpaired = 0;
  for (const line of lines) {
    if (line.kind === "removed") {
      rows.push([line, undefined]);
    } else if (line.kind === "added" && firstUnpaired < rows.length) {
      rows[firstUnpaired++][1] = line;
    } else {
      rows.push(line.kind === "meta" ? [line] : [line.kind === "added" ? undefined : line, line]);
      firstUnpaired = rows.length;
    }
  }
  return rows;
}

/** @param {Row} row */
export function rowText(row) {
  const lines = [...new Set(row)].filter((line) => line !== undefined);
  return lines.map((line) => `${SIGNS[line.kind]} ${line.text}`).join("\t");
}

/**
 * @param {Row} row
 * @param {(line: DiffLine) => Child} codeOf
 * @param {(line: DiffLine, button: HTMLElement) => void} onComment
 */
export function rowElement(row, codeOf, onComment) {
  /**
   * @param {DiffLine | undefined} line
   * @param {(number | undefined)[]} numbers
   */
  function lineElement(line, numbers) {
    if (!line) return h("div", { class: "diff-line blank" });
    const code = h("code", { "data-sign": SIGNS[line.kind] }, codeOf(line));
    if (line.kind === "meta") return h("div", { class: "diff-line meta" }, code);
    const label = line.newNumber ? `line ${line.newNumber}` : `removed line ${line.oldNumber}`;
    const attributes = {
      class: "numbers",
      tabIndex: -1,
      title: `Comment on ${label}`,
      "aria-label": `Comment on ${label}`,
      onClick: (/** @type {{currentTarget: HTMLElement}} */ event) => onComment(line, event.currentTarget),
    };
    const button = h(
      "button",
      attributes,
      numbers.map((number) => h("span", { "data-number": number })),
    );
    return h("div", { class: `diff-line ${line.kind}` }, button, code);
  }

  const [first, second] = row;
  if (row.length === 1) return lineElement(first, [first?.oldNumber, first?.newNumber]);
  return h(
    "div",
    { class: "diff-pair" },
    lineElement(first, [first?.oldNumber]),
    lineElement(second, [second?.newNumber]),
  );
}
