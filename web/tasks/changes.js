// The files that a task has changed: their diff, and undoing them after a preview.

import { errorMessage } from "../room/http.js";
import { button } from "../ui/controls.js";
import { renderDiff } from "../ui/diff.js";
import { h, setChildren } from "../ui/dom.js";
import { mutedParagraph } from "../ui/labels.js";
import { getDiff, undoTask } from "./routes.js";

export class Changes {
  #previewButton = button("Undo…", () => this.#undo({ apply: false }));
  #undoReport = h("div", { className: "stack" });
  #diff = h("div", { className: "stack" });
  element = h(
    "section",
    { className: "stack" },
    h("header", {}, h("h2", {}, "Changes"), this.#previewButton),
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
  }

  /** @param {Server.Task} task */
  update(task) {
    const version = JSON.stringify([task.state, task.undoneFiles, task.runs.map((run) => run.phase)]);
    if (version === this.#loadedVersion) return;
    this.#loadedVersion = version;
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
    const { files } = await undoTask(this.#number, { apply });
    const lines = files.map((file) => describeUndoneFile(file, apply));
    const report = h("pre", { role: "status" }, lines.join("\n") || "There is nothing to undo.");
    const canConfirm = !apply && files.some((file) => file.action !== "refuse");
    setChildren(this.#undoReport, report, canConfirm && this.#confirmationButtons());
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
    return { diff: "", warnings: [errorMessage(error)] };
  }
}

/**
 * @param {Server.UndoneFile} file
 * @param {boolean} wasApplied
 */
function describeUndoneFile({ path, action }, wasApplied) {
  switch (action) {
    case "restore":
      return wasApplied ? `Restored ${path}` : `Would restore ${path}`;
    case "delete":
      return wasApplied ? `Deleted ${path}` : `Would delete ${path}`;
    case "refuse":
      return `Refused ${path}: it has changed since, or may have`;
  }
}
