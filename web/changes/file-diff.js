// One file's diff, with the reviewers' findings and the human's comments under their lines.

import { h } from "preact";
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { readStored } from "../room/storage.js";
import { Button } from "../ui/controls.js";
import { formatCount } from "../ui/format.js";
import { mutedParagraph } from "../ui/labels.js";
import { useLoaded } from "../ui/loading.js";
import { CommentBox } from "./comment-boxes.js";
import { commentsOn, nameOf, newComment, saveComment } from "./comments.js";
import { DiffBlock, splitIntoBlocks } from "./diff-block.js";
import { findingBox } from "./findings.js";
import { highlightLines } from "./highlight.js";
import { rowElement, sideBySide } from "./layouts.js";
import { parseLines } from "./patch.js";

/** @import { SignedFinding } from "./findings.js" */
/** @import { Row } from "./layouts.js" */
/** @import { ChangedFile, DiffLine } from "./patch.js" */

const FIRST_LINES = 5000;

/** @param {{task: Server.TaskNumber, file: ChangedFile, findings: SignedFinding[], isSideBySide: boolean}} props */
export function FileDiff({ task, file, findings, isSideBySide }) {
  const allLines = useMemo(() => parseLines(file.patch), [file.patch]);
  const [count, setCount] = useState(FIRST_LINES);
  const lines = useMemo(() => allLines.slice(0, count), [allLines, count]);
  const rowsOfBlocks = useMemo(
    () => splitIntoBlocks(isSideBySide ? sideBySide(lines) : lines.map((line) => [line])),
    [lines, isSideBySide],
  );
  const { value: colours } = useLoaded(() => highlightLines(file.path, lines), file.patch, count);
  const comments = commentsOn(task).filter((comment) => comment.path === file.path);

  const rowOfNewComment = useRef(/** @type {Element | null} */ (null));
  useLayoutEffect(focusNewComment);

  function focusNewComment() {
    rowOfNewComment.current?.querySelector("textarea")?.focus();
    rowOfNewComment.current = null;
  }

  /**
   * @param {DiffLine} line
   * @param {HTMLElement} button
   */
  function startComment(line, button) {
    const comment = newComment(task, file.path, line);
    rowOfNewComment.current = button.closest(".diff-row");
    saveComment(readStored(nameOf(comment)) ?? comment);
  }

  /** @param {DiffLine | undefined} line */
  function notesUnder(line) {
    if (!line || line.kind === "meta" || findings.length + comments.length === 0) return null;
    const name = nameOf(newComment(task, file.path, line));
    const lineFindings = findings.filter((finding) => finding.line === line.newNumber);
    return [
      lineFindings.map((finding) => findingBox(finding, { isOnItsLine: true })),
      readStored(name) && h(CommentBox, { name }),
    ];
  }

  /** @param {Row} row */
  function drawRow(row) {
    const element = rowElement(row, (line) => colours?.get(line) ?? line.text, startComment);
    return h("div", { class: "diff-row" }, element, [...new Set(row)].map(notesUnder));
  }

  /** @param {Row[]} rows */
  function drawBlock(rows) {
    const numbers = new Set(rows.flat().map((line) => line?.newNumber ?? line?.oldNumber));
    const notes = [
      ...findings.filter((finding) => finding.line !== null && numbers.has(finding.line)),
      ...comments.filter((comment) => numbers.has(comment.number)).map(nameOf),
    ];
    const isDrawnAtOnce = rowsOfBlocks.length === 1 || notes.length > 0;
    return h(DiffBlock, { rows, drawRow, inputs: [colours, JSON.stringify(notes)], isDrawnAtOnce });
  }

  // Typing a comment must not go through thousands of lines again.
  const noteKey = JSON.stringify([findings, comments.map(nameOf)]);
  const blocks = useMemo(() => rowsOfBlocks.map(drawBlock), [rowsOfBlocks, colours, noteKey]);
  const unplaced = findings.filter((finding) => !lines.some((line) => line.newNumber === finding.line));
  const nextCount = Math.min(count, allLines.length - count);
  const label = `${file.path}. The arrow keys choose a line, and Enter comments on it.`;
  return [
    unplaced.map((finding) => findingBox(finding, { isOnItsLine: false })),
    lines.length === 0
      ? mutedParagraph(file.isOmitted ? "This file's diff is too large to be sent." : "Its text has not changed.")
      : h(
          "div",
          { class: "file-diff", role: "group", "aria-label": label, tabIndex: 0, onKeyDown: moveByArrow },
          blocks,
        ),
    nextCount > 0 &&
      h("p", {}, h(Button, { action: () => setCount(2 * count) }, `Show ${formatCount(nextCount, "more line")}`)),
  ];
}

/**
 * A whole diff is one stop for Tab, and the arrow keys go from line to line.
 * @param {KeyboardEvent & {currentTarget: HTMLElement}} event
 */
function moveByArrow(event) {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (!step || event.target instanceof HTMLTextAreaElement) return;
  const buttons = [...event.currentTarget.querySelectorAll("button")].filter((button) => button.matches(".numbers"));
  const next = buttons[buttons.findIndex((button) => button === event.target) + step];
  if (!next) return;
  event.preventDefault();
  next.focus();
}
