// The list of changed files, and each file's diff. Large and generated files are folded, and nothing is left out.

import { h } from "preact";
import { useMemo, useState } from "preact/hooks";
import { readStored, store } from "../room/storage.js";
import { formatCount } from "../ui/format.js";
import { mutedText, tag } from "../ui/labels.js";
import { FileDiff } from "./file-diff.js";
import { findingsIn } from "./findings.js";

/** @import { ChangedFile } from "./patch.js" */

const MAX_UNFOLDED_FILE_LINES = 500;
/** Once the open files have this many changed lines, the rest are folded. */
const MAX_UNFOLDED_LINES = 3000;
const MAX_UNFOLDED_FILES = 60;
/** A minified file has few lines and is large all the same. */
const MAX_UNFOLDED_FILE_LENGTH = 100_000;
const GENERATED_PATH = /(\.lock|-lock\.(json|yaml)|(^|\/)go\.sum|\.min\.(js|css)|\.(js|css)\.map)$/;

/** @param {{task: Server.TaskNumber, files: ChangedFile[], findings: import("./findings.js").SignedFinding[]}} props */
export function Files({ task, files, findings }) {
  const isSideBySide = readStored("side-by-side") === true;
  const paths = files.map((file) => file.path);
  const unfolded = useMemo(() => unfoldedAtFirst(files), [files]);
  const [toggled, setToggled] = useState(/** @type {Map<string, boolean>} */ (new Map()));

  /**
   * @param {ChangedFile} file
   * @param {boolean} isOpen
   */
  function setOpen(file, isOpen) {
    setToggled((known) => new Map(known).set(file.path, isOpen));
  }

  /**
   * @param {ChangedFile} file
   * @param {number} index
   */
  function listItem(file, index) {
    function goToFile() {
      setOpen(file, true);
      const heading = document.getElementById(`file-${index}`);
      heading?.parentElement?.scrollIntoView();
      heading?.focus({ preventScroll: true });
    }

    return h("li", {}, h("button", { type: "button", onClick: goToFile }, h("bdi", {}, file.path)), lineCounts([file]));
  }

  /**
   * @param {ChangedFile} file
   * @param {number} index
   */
  function fileBox(file, index) {
    const ownFindings = findingsIn(findings, file.path, paths);
    const isOpen = toggled.get(file.path) ?? (unfolded.has(file) || ownFindings.length > 0);
    const name = h("code", {}, file.oldPath && `${file.oldPath} → `, file.path);
    const heading = h(
      "button",
      { type: "button", id: `file-${index}`, "aria-expanded": isOpen, onClick: () => setOpen(file, !isOpen) },
      name,
      GENERATED_PATH.test(file.path) && tag("generated"),
      lineCounts([file]),
    );
    return h(
      "article",
      { key: file.path, class: "file" },
      heading,
      isOpen && h(FileDiff, { task, file, findings: ownFindings, isSideBySide }),
    );
  }

  const layoutBox = h("input", {
    type: "checkbox",
    checked: isSideBySide,
    onChange: () => store("side-by-side", !isSideBySide),
  });
  return [
    h(
      "div",
      { class: "actions totals" },
      mutedText(formatCount(files.length, "file")),
      lineCounts(files),
      h("span", { class: "muted hint" }, "Click a line's number to comment on it."),
      h("label", {}, layoutBox, "Side by side"),
    ),
    files.length > 1 && h("ul", { class: "file-list", "aria-label": "Changed files" }, files.map(listItem)),
    files.map(fileBox),
  ];
}

/** @param {ChangedFile[]} files */
function unfoldedAtFirst(files) {
  const unfolded = new Set();
  let linesLeft = MAX_UNFOLDED_LINES;
  for (const file of files) {
    const lines = (file.added ?? 0) + (file.removed ?? 0);
    const isLarge =
      lines > Math.min(MAX_UNFOLDED_FILE_LINES, linesLeft) || file.patch.length > MAX_UNFOLDED_FILE_LENGTH;
    if (isLarge || GENERATED_PATH.test(file.path) || unfolded.size === MAX_UNFOLDED_FILES) continue;
    unfolded.add(file);
    linesLeft -= lines;
  }
  return unfolded;
}

/** @param {ChangedFile[]} files */
function lineCounts(files) {
  if (files.every((file) => file.added === null)) return h("span", { class: "line-counts muted" }, "binary");
  const added = files.reduce((sum, file) => sum + (file.added ?? 0), 0);
  const removed = files.reduce((sum, file) => sum + (file.removed ?? 0), 0);
  return h(
    "span",
    { class: "line-counts" },
    h("span", { class: "plus" }, `+${added.toLocaleString()}`),
    " ",
    h("span", { class: "minus" }, `−${removed.toLocaleString()}`),
  );
}
