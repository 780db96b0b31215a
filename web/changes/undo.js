// Undoing the changes of a task or of one run after a preview, and redoing them.

import { h } from "preact";
import { useState } from "preact/hooks";
import { redoTask, undoTask } from "../tasks/routes.js";
import { Button } from "../ui/controls.js";
import { mutedParagraph, taskLink } from "../ui/labels.js";

/**
 * @typedef {object} UndoProps
 * @property {Server.Task} task
 * @property {number | null} run null stands for the whole task
 * @property {string} version changes whenever the task's files may have changed
 * @property {boolean} canUndo
 */

/** @param {UndoProps} props */
export function Undo({ task, run, version, canUndo }) {
  const [report, setReport] = useState(/** @type {Child} */ (null));
  const [preview, setPreview] = useState(/** @type {{undo: Server.Undo, version: string} | null} */ (null));

  async function showPreview() {
    setReport(null);
    setPreview({ undo: await undoTask(task.number, { run, apply: false }), version });
  }

  async function apply() {
    const undo = await undoTask(task.number, { run, apply: true });
    const revert = undo.revertTask && ["The revert is ", taskLink(undo.revertTask), ". It lands if its check passes."];
    setPreview(null);
    setReport(revert ? mutedParagraph(revert) : fileReport(undo, "There is nothing to undo."));
  }

  async function redo() {
    setPreview(null);
    setReport(fileReport(await redoTask(task.number), "There is nothing to redo."));
  }

  const canRedo = task.undoneFiles > 0 && task.landed === null;
  const buttons = h(
    "div",
    { class: "actions undo-buttons" },
    canUndo && h(Button, { action: showPreview }, run === null ? "Undo…" : `Undo run ${run}…`),
    canRedo && h(Button, { action: redo }, "Redo"),
  );
  // A preview covers only the runs that there were, so it cannot be confirmed after the task has changed.
  const question = preview?.version === version && previewOf(preview.undo, apply, () => setPreview(null));
  return [buttons, question, report];
}

/**
 * @param {Server.Undo} undo
 * @param {() => unknown} apply
 * @param {() => void} dismiss
 */
function previewOf(undo, apply, dismiss) {
  const canConfirm = undo.files.some((file) => file.action !== "refuse");
  const buttons = [
    h(Button, { class: "danger", action: apply }, "Undo these"),
    h(Button, { action: dismiss }, "Keep them"),
  ];
  return [
    undo.reverts && mutedParagraph("The task has landed, so a new commit would revert it."),
    fileReport(undo, "There is nothing to undo."),
    canConfirm && h("div", { class: "actions" }, buttons),
  ];
}

/**
 * @param {Server.Undo} undo the answer to an undo or a redo
 * @param {string} whenEmpty
 */
function fileReport({ files, applied, warnings }, whenEmpty) {
  const lines = files.map((file) => describeUndoneFile(file, applied));
  const list = h("pre", { role: "status" }, lines.join("\n") || whenEmpty);
  return [list, warnings.map((warning) => mutedParagraph(warning))];
}

/**
 * @param {Server.UndoneFile} file
 * @param {boolean} wasApplied
 */
function describeUndoneFile({ path, action, reason }, wasApplied) {
  switch (action) {
    case "restore":
      return wasApplied ? `Restored ${path}` : `Would restore ${path}`;
    case "delete":
      return wasApplied ? `Deleted ${path}` : `Would delete ${path}`;
    case "refuse":
      return `Refused ${path}: ${reason}`;
  }
}
