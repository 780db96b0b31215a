// The details of one task: its request, its buttons, its result, its runs, its notes and its changes.

import { actionHandler, button, setOptions, textField } from "../ui/controls.js";
import { h, setChildren, syncChildren } from "../ui/dom.js";
import { formatCount, formatDuration, formatUsage, joinFacts, timeElement } from "../ui/format.js";
import { badge, mutedParagraph, tag, taskLink } from "../ui/labels.js";
import { Changes } from "./changes.js";
import { assignableAgents, isFinal, isMoving } from "./common.js";
import { addNote, cancelTask, closeTask, landTask, rerunTask } from "./routes.js";
import { markdownBlock, remark, runRow, signedResult } from "./runs.js";

export class TaskDetails {
  #request = h("div", { className: "stack request" });
  #overview = h("div", { className: "stack" });
  #landButton = button("Land", () => landTask(this.number), "primary");
  #rerunAgentSelect = h("select", { ariaLabel: "Who runs it again" });
  #rerunButton = button("Run again", () => rerunTask(this.number, this.#rerunAgentSelect.value || undefined));
  #cancelButton = button("Cancel", () => cancelTask(this.number), "danger");
  #closeButton = button("Close", () => closeTask(this.number));
  #result = h("div", { className: "stack" });
  #resultSection = section("Result", this.#result);
  #runs = h("div", { className: "stack" });
  #notes = h("div", { className: "stack" });
  #changes;

  /** The task as it was last drawn, in JSON. Most of the room's events do not change it. */
  #drawnTask = "";

  /** @param {Server.TaskNumber} number */
  constructor(number) {
    this.number = number;
    this.#changes = new Changes(number);
    const controls = [
      this.#landButton,
      this.#rerunButton,
      this.#rerunAgentSelect,
      this.#cancelButton,
      this.#closeButton,
    ];
    this.elements = [
      this.#request,
      this.#overview,
      h("div", { className: "actions" }, ...controls),
      this.#resultSection,
      section("Runs", this.#runs),
      section("Notes", this.#notes, noteForm(number)),
      this.#changes.element,
    ];
  }

  /** @param {Server.Task} task */
  update(task) {
    const json = JSON.stringify(task);
    if (json === this.#drawnTask) return;
    this.#drawnTask = json;
    if (!this.#request.hasChildNodes()) this.#request.append(markdownBlock(task.text, task.parent ? "agent" : "human"));
    setChildren(this.#overview, stateLine(task), originLine(task), task.flow && flowLine(task.flow), branchLine(task));
    this.#updateControls(task);
    this.#updateResult(task);
    this.#updateRuns(task);
    setChildren(this.#notes, ...task.notes.map(noteRow));
    this.#changes.update(task);
  }

  /** @param {Server.Task} task */
  #updateControls({ state, canLand, landed }) {
    const otherAgents = assignableAgents().map((agent) => ({ value: agent, label: `with @${agent}` }));
    setOptions(this.#rerunAgentSelect, [{ value: "", label: "with the same agent" }, ...otherAgents]);
    // When a task needs the human, its card has the button.
    this.#landButton.hidden = !canLand || state === "needs-you";
    this.#rerunButton.hidden = isMoving(state) || landed !== null;
    this.#rerunAgentSelect.hidden = this.#rerunButton.hidden;
    this.#cancelButton.hidden = isFinal(state);
    this.#closeButton.hidden = !isFinal(state) || state === "closed";
  }

  /** @param {Server.Task} task */
  #updateResult(task) {
    const runs = task.runs.filter(({ run }) => run === task.workRun || run === task.resultRun);
    const caution = task.resultRun !== task.runs.length && `from before run ${task.runs.length}`;
    syncChildren(
      this.#result,
      runs,
      (run) => `${run.run} ${caution}`,
      (run) => signedResult(run, caution),
    );
    this.#resultSection.hidden = runs.length === 0;
  }

  /** @param {Server.Task} task */
  #updateRuns(task) {
    const rows = task.runs.map((run) => ({
      run,
      questions: task.questions.filter((question) => question.run === run.run),
    }));
    syncChildren(
      this.#runs,
      rows,
      (row) => JSON.stringify(row),
      (row) => runRow(row.run, row.questions),
    );
  }
}

/**
 * @param {string} title
 * @param {...HTMLElement} children
 */
function section(title, ...children) {
  return h("section", { className: "stack" }, h("h2", {}, title), ...children);
}

/** @param {Server.TaskNumber} number */
function noteForm(number) {
  const field = textField("A note for its next run", { required: true });

  async function submitNote() {
    const confirmation = await addNote(number, field.value);
    field.value = "";
    return confirmation;
  }

  return h("form", { className: "actions", onsubmit: actionHandler(submitNote) }, field, h("button", {}, "Add"));
}

/** @param {Server.Note} note */
function noteRow({ by, text, firstRun }) {
  const row = remark(`${by}: ${text} `);
  row.append(firstRun === null ? badge("unread") : tag(`given to run ${firstRun}`));
  return row;
}

/** @param {Server.Task} task */
function stateLine(task) {
  // When a task needs the human, its card gives the reason.
  const reason = task.state !== "needs-you" && task.reason;
  return h("p", {}, badge(task.state), " ", reason);
}

/**
 * Who opened the task and when, what it has used, and the tasks that it is linked to.
 * @param {Server.Task} task
 */
function originLine(task) {
  const line = mutedParagraph(`From ${task.by}, `, timeElement(task.createdAt));
  const totals = joinFacts(
    task.seconds >= 1 && `worked ${formatDuration(task.seconds)}`,
    formatUsage(task.runs.map((run) => run.ending)),
    task.undoneFiles > 0 && `undone in ${formatCount(task.undoneFiles, "file")}`,
  );
  if (totals) line.append(` · ${totals}`);
  if (task.parent) line.append(" · for ", taskLink(task.parent.task));
  for (const child of task.children) {
    line.append(" · delegated ", taskLink(child));
  }
  return line;
}

/** @param {Server.Task} task */
function branchLine({ worktree, landed }) {
  if (!worktree || landed) return null;
  return mutedParagraph(`Branch ${worktree.branch}`, worktree.target && `, to land on ${worktree.target}`);
}

/** @param {Server.Flow} flow */
function flowLine(flow) {
  const steps = flow.steps.map((step) => `${step.name} (${step.run ?? step.role})`);
  return mutedParagraph(`Flow ${flow.name}: ${steps.join(" → ")}`);
}
