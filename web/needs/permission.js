// All that a permission request asks for. Nothing here is cut or scrolls sideways, so none of it can go unseen.

import { h } from "preact";
import { renderHunks } from "../ui/diff.js";

/** @type {Record<Server.FileChange, string>} */
const VERBS = { create: "write", modify: "change", delete: "delete", rename: "rename" };

/**
 * @param {Server.Request} request
 * @returns {Child[]}
 */
export function permissionDetails({ permission, summary, replaces }) {
  if (!permission) return [quote(summary)];
  const notes = [...permission.notes];
  if (replaces) notes.push("A file has changed since it last asked, so the diff is against the file as it is now.");
  if (permission.cannotAllow) notes.push(`The room cannot allow this: ${permission.cannotAllow}.`);
  return [...actionDetails(permission.action, summary), ...notes.map(note)];
}

/**
 * @param {Server.Action} action
 * @param {string} summary
 * @returns {Child[]}
 */
function actionDetails(action, summary) {
  switch (action.type) {
    case "command":
      return action.folder ? [quote(action.command), note(`It runs in ${action.folder}.`)] : [quote(action.command)];
    case "edit":
      return action.files.flatMap(fileDetails);
    case "tool":
      return [title(`use ${action.name}`), quote(action.input)];
    case "unknown":
      return [quote(summary)];
  }
}

/** @param {Server.FileEdit} file */
function fileDetails(file) {
  const destination = file.newPath ? ` to ${file.newPath}` : "";
  const heading = title(`${VERBS[file.change]} ${file.path}${destination}`);
  const diff = file.diff === "" ? [] : [renderHunks(markFinalBlanks(file.diff, /^[+-]/))];
  return [heading, ...diff, ...file.notes.map(note)];
}

/**
 * Blanks at the end of a line can be all that an edit changes. After a backslash, they end a shell's command.
 * @param {string} text
 * @param {RegExp} whichLines
 */
function markFinalBlanks(text, whichLines = /^/) {
  const lines = text
    .split("\n")
    .map((line) => (whichLines.test(line) ? line.trimEnd().padEnd(line.length, "␣") : line));
  return lines.join("\n");
}

/** @param {string} text */
function quote(text) {
  const lines = text === "" ? [] : markFinalBlanks(text).split("\n");
  return h(
    "pre",
    {},
    lines.map((line) => h("span", { class: "quoted-line" }, line)),
  );
}

/** @param {string} text */
function title(text) {
  return h("p", { class: "subject" }, text);
}

/** @param {string} text */
function note(text) {
  return h("p", { class: "caution" }, text);
}
