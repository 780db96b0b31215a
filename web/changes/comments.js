// The human's comments on lines of a diff. The browser keeps them until they go to the task, as one note.

import { listStored, store } from "../room/storage.js";
import { addNote } from "../tasks/routes.js";

/** @import { DiffLine } from "./patch.js" */

const MAX_QUOTED_LENGTH = 200;
/** The room's limit for one note. */
const MAX_NOTE_BYTES = 8 * 1024;
const HEADING = "Review comments:";

/**
 * @typedef {object} LineComment
 * @property {Server.TaskNumber} task
 * @property {string} path
 * @property {number} number the line's number, in the old text if it was removed
 * @property {boolean} isRemoved
 * @property {string} code the start of the line
 * @property {string} text
 */

/**
 * @param {Server.TaskNumber} task
 * @returns {LineComment[]} in the order of their files and lines
 */
export function commentsOn(task) {
  return listStored(`comment/${task}/`).sort((a, b) => a.path.localeCompare(b.path) || a.number - b.number);
}

/**
 * @param {Server.TaskNumber} task
 * @param {string} path
 * @param {DiffLine} line
 * @returns {LineComment} with no text yet
 */
export function newComment(task, path, { kind, text, oldNumber, newNumber }) {
  const code = [...text.slice(0, 2 * MAX_QUOTED_LENGTH)].slice(0, MAX_QUOTED_LENGTH).join("");
  return { task, path, number: newNumber ?? oldNumber ?? 0, isRemoved: kind === "removed", code, text: "" };
}

/**
 * The line's text is part of the name, so a comment never appears under another line that has got its number.
 * @param {LineComment} comment
 */
export function nameOf({ task, path, number, isRemoved, code }) {
  return `comment/${task}/${JSON.stringify([path, number, isRemoved, code])}`;
}

/** @param {LineComment} comment */
export function saveComment(comment) {
  store(nameOf(comment), comment);
}

/** @param {LineComment} comment */
export function removeComment(comment) {
  store(nameOf(comment), undefined);
}

/** @param {LineComment} comment */
export function placeOf({ path, number, isRemoved }) {
  return isRemoved ? `${path}, removed line ${number}` : `${path}:${number}`;
}

/**
 * Adds the comments to the task, in as few notes as they fit into. Each is removed here once the room has it.
 * @param {Server.TaskNumber} task
 * @param {LineComment[]} comments
 */
export async function sendAsNotes(task, comments) {
  const left = [...comments];
  while (left.length > 0) {
    let count = left.length;
    while (count > 1 && new Blob([noteOf(left.slice(0, count))]).size > MAX_NOTE_BYTES) count -= 1;
    const sent = left.splice(0, count);
    await addNote(task, noteOf(sent));
    for (const comment of sent) removeComment(comment);
  }
}

/** @param {LineComment[]} comments */
function noteOf(comments) {
  const parts = comments.map((comment) => `${placeOf(comment)}\n> ${comment.code.trim()}\n${comment.text.trim()}`);
  return [HEADING, ...parts].join("\n\n");
}
