// The board: a column of tasks for each state, under the form for a new task.

import { h, syncChildren } from "../ui/dom.js";
import { joinFacts } from "../ui/format.js";
import { badge, emptyState, mutedParagraph, viewHeader, viewHref } from "../ui/labels.js";
import { reloadOnEvents } from "./common.js";
import { NewTaskForm } from "./new-task-form.js";
import { listTasks } from "./routes.js";

/** @type {Server.TaskState[]} */
const COLUMN_STATES = ["queued", "working", "needs-you", "ready", "failed", "closed"];
/** A column shows only its newest tasks. */
const MAX_CARDS = 50;

/** @returns {View} */
export function createBoardView() {
  const form = new NewTaskForm();
  const columns = COLUMN_STATES.map((state) => new Column(state));
  const board = h("div", { className: "board", hidden: true }, ...columns.map((column) => column.element));
  const noTasksHint = emptyState("No tasks yet", "Hand some work over. You are called only for a decision.");
  noTasksHint.hidden = true;
  const content = h("div", { className: "scroller" }, form.element, board, noTasksHint);
  const element = h("section", { hidden: true }, viewHeader("Tasks"), content);

  async function loadTasks() {
    const tasks = await listTasks();
    board.hidden = tasks.length === 0;
    noTasksHint.hidden = tasks.length > 0;
    for (const column of columns) {
      column.update(tasks);
    }
  }

  const reload = reloadOnEvents(element, loadTasks);
  return { element, show: () => Promise.all([reload(), form.loadFlows()]) };
}

class Column {
  #count = h("span", { className: "muted" });
  #cards = h("div", { className: "stack" });
  #state;

  /** @param {Server.TaskState} state */
  constructor(state) {
    this.#state = state;
    this.element = h("section", { className: "column" }, h("h2", {}, badge(state), this.#count), this.#cards);
  }

  /** @param {Server.TaskSummary[]} allTasks oldest first */
  update(allTasks) {
    const tasks = allTasks.filter((task) => task.state === this.#state).reverse();
    this.#count.textContent = tasks.length > MAX_CARDS ? `${MAX_CARDS} of ${tasks.length}` : String(tasks.length);
    this.element.classList.toggle("no-tasks", tasks.length === 0);
    syncChildren(this.#cards, tasks.slice(0, MAX_CARDS), (task) => JSON.stringify(task), taskCard);
  }
}

/** @param {Server.TaskSummary} task */
function taskCard({ number, title, agent, flow, parent, reason }) {
  const facts = joinFacts(`#${number}`, `@${agent}`, flow && `flow ${flow}`, parent !== null && `for #${parent}`);
  return h(
    "a",
    { className: "card", href: viewHref("task", { number }) },
    h("p", { className: "title" }, title),
    mutedParagraph(facts),
    reason && h("p", { className: "muted reason" }, reason),
  );
}
