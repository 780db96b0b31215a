// Reading git's patch into files, and their lines with line numbers.

const HUNK_HEADER = /^@@ -(\d+)(?:,\d+)? \+(\d+)/;
const TELLING_METADATA = /^((new|deleted) file |(old|new) mode |Binary files )/;

/**
 * @typedef {object} DiffLine
 * @property {"added" | "removed" | "context" | "meta"} kind
 * @property {string} text without its sign
 * @property {number} [oldNumber]
 * @property {number} [newNumber]
 */

/** @typedef {Server.DiffedFile & {patch: string}} ChangedFile */

/**
 * The server lists the files in the order of the patch.
 * @param {Server.Diff} diff
 * @returns {ChangedFile[]}
 */
export function changedFiles({ diff, files }) {
  const patches = splitIntoFiles(diff).values();
  return files.map((file) => ({ ...file, patch: file.isOmitted ? "" : (patches.next().value ?? "") }));
}

/**
 * @param {string} patch one file's
 * @returns {DiffLine[]}
 */
export function parseLines(patch) {
  /** @type {DiffLine[]} */
  const lines = [];
  let isInHunk = false;
  let oldNumber = 0;
  let newNumber = 0;
  for (const line of patch.split("\n")) {
    const hunk = HUNK_HEADER.exec(line);
    const text = line.slice(1);
    if (hunk) {
      isInHunk = true;
      oldNumber = Number(hunk[1]);
      newNumber = Number(hunk[2]);
      lines.push({ kind: "meta", text: line });
    } else if (line.startsWith("diff --git ")) {
      isInHunk = false;
    } else if (!isInHunk) {
      if (TELLING_METADATA.test(line)) lines.push({ kind: "meta", text: line });
    } else if (line.startsWith("+")) {
      lines.push({ kind: "added", text, newNumber: newNumber++ });
    } else if (line.startsWith("-")) {
      lines.push({ kind: "removed", text, oldNumber: oldNumber++ });
    } else if (line.startsWith(" ")) {
      lines.push({ kind: "context", text, oldNumber: oldNumber++, newNumber: newNumber++ });
    } else if (line !== "") {
      lines.push({ kind: "meta", text: line });
    }
  }
  return lines;
}

/** @param {string} diff */
function splitIntoFiles(diff) {
  /** @type {string[]} */
  const patches = [];
  let previousHeader = "";
  // A file's own text can have a carriage return, after which `^` would match too.
  for (const part of diff.split(/(?<=\n)(?=diff --git )/)) {
    const header = part.split("\n", 1)[0];
    // A file that has become a link has two parts with the same header.
    if (header === previousHeader && patches.length > 0) patches[patches.length - 1] += part;
    else patches.push(part);
    previousHeader = header;
  }
  return patches;
}
