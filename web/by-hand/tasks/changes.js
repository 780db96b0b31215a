// The files that a task has changed: their diff, undoing them after a preview, and redoing them.

import { errorMessage } from "../../room/http.js";
import { button } from "../ui/controls.js";
import { renderDiff } from "../ui/diff.js";
import { h, setChildren } from "../ui/dom.js";
import { mutedParagraph, taskLink } from "../ui/labels.js";
import { getDiff, redoTask, undoTask } from "./routes.js";

export class Changes {
  #previewButton = button("Undo…", () => this.#undo({ apply: false }));
  #redoButton = button("Redo", () => this.#redo());
  #undoReport = h("div", { className: "stack" });
  #diff = h("div", { className: "stack" });
  element = h(
    "section",
    { className: "stack" },
    h("header", {}, h("h2", {}, "Changes"), this.#redoButton, this.#previewButton),
    this.#undoReport,
    this.#diff,
  );

  #number;
  /** The facts of the task that its diff depends on, as they were when the diff was last loaded. */
  #loadedVersion = "";

  /** @param {Server.TaskNumber} number */
  constructor(number) {
    this.#number = number;
    this.#previewButton.hidden = true;
    this.#redoButton.hidden = true;
  }

  /** @param {Server.Task} task */
  update(task) {
    const version = JSON.stringify([task.state, task.undoneFiles, task.runs.map((run) => run.phase)]);
    if (version === this.#loadedVersion) return;
    this.#loadedVersion = version;
    this.#redoButton.hidden = task.undoneFiles === 0 || task.landed !== null;
    // A preview covers only the runs that there were, so it cannot be confirmed after the task has changed.
    const awaitsConfirmation = this.#undoReport.querySelector("button") !== null;
    if (awaitsConfirmation) setChildren(this.#undoReport);
    this.#loadDiff();
  }

  async #loadDiff() {
    const { diff, warnings } = await getDiffOrWarning(this.#number);
    this.#previewButton.hidden = diff === "";
    setChildren(this.#diff, ...warnings.map((warning) => mutedParagraph(warning)));
    if (diff !== "") this.#diff.append(renderDiff(diff));
    else if (warnings.length === 0) this.#diff.append(mutedParagraph("There are none to show."));
  }

  /** @param {{apply: boolean}} options */
  async #undo({ apply }) {
    const undo = await undoTask(this.#number, { apply });
    const canConfirm = !apply && undo.files.some((file) => file.action !== "refuse");
    const report = undo.revertTask
      ? [mutedParagraph("The revert is ", taskLink(undo.revertTask), ". It lands if its check passes.")]
      : renderReport(undo, "There is nothing to undo.");
    if (undo.reverts && !apply) report.unshift(mutedParagraph("The task has landed, so a new commit would revert it."));
    setChildren(this.#undoReport, ...report, canConfirm && this.#confirmationButtons());
  }

  async #redo() {
    setChildren(this.#undoReport, ...renderReport(await redoTask(this.#number), "There is nothing to redo."));
  }

  #confirmationButtons() {
    return h(
      "div",
      { className: "actions" },
      button("Undo these", () => this.#undo({ apply: true }), "danger"),
      button("Keep them", () => setChildren(this.#undoReport)),
    );
  }
}

/**
 * @param {Server.TaskNumber} number
 * @returns {Promise<Server.Diff>}
 */
async function getDiffOrWarning(number) {
  try {
    return await getDiff(number);
  } catch (error) {
    return { diff: "", warnings: [errorMessage(error)], files: [], unseen: [] };
  }
}

/**
 * @param {Server.Undo} undo the answer to an undo or a redo
 * @param {string} whenEmpty
 */
function renderReport({ files, applied, warnings }, whenEmpty) {
  const lines = files.map((file) => describeUndoneFile(file, applied));
  const list = h("pre", { role: "status" }, lines.join("\n") || whenEmpty);
  return [list, ...warnings.map((warning) => mutedParagraph(warning))];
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
