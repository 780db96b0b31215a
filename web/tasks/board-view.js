// The board: a column of tasks for each state, under the form for a new task.

import { signal } from "@preact/signals";
import { h } from "preact";
import { useMemo } from "preact/hooks";
import { status } from "../room/state.js";
import { viewHref } from "../ui/address.js";
import { Button } from "../ui/controls.js";
import { joinFacts } from "../ui/format.js";
import { badge, emptyState, mutedParagraph, mutedText, viewHeader } from "../ui/labels.js";
import { placeholder, useLoaded } from "../ui/loading.js";
import { Scroller } from "../ui/scroller.js";
import { NewTaskForm } from "./new-task-form.js";
import { listTasks } from "./routes.js";

/** @type {Server.TaskState[]} */
const COLUMN_STATES = ["queued", "working", "needs-you", "ready", "failed", "closed"];
const FIRST_CARDS = 50;
/** Cards are grouped by their numbers, so a task that changes has only its own group drawn and laid out again. */
const NUMBERS_PER_GROUP = 50;

/** How many cards each column shows. It outlives the view, so that Back returns to the same cards. */
const cardCounts = signal(/** @type {Partial<Record<Server.TaskState, number>>} */ ({}));

export function BoardView() {
  const { value: tasks, error } = useLoaded(listTasks, "tasks", status.value.seq);
  const content = [h(NewTaskForm, {}), tasks ? h(Board, { tasks }) : placeholder(error)];
  return [viewHeader("Tasks"), h(Scroller, { name: "board", isLoaded: Boolean(tasks) }, content)];
}

/** @param {{tasks: Server.TaskSummary[]}} props oldest first */
function Board({ tasks }) {
  if (tasks.length === 0) return emptyState("No tasks yet", "Hand some work over. You are called only for a decision.");
  const columns = COLUMN_STATES.map((state) => column(state, tasks));
  return h("div", { class: "board" }, columns);
}

/**
 * @param {Server.TaskState} state
 * @param {Server.TaskSummary[]} allTasks
 */
function column(state, allTasks) {
  const tasks = allTasks.filter((task) => task.state === state).reverse();
  const count = cardCounts.value[state] ?? FIRST_CARDS;

  function showMore() {
    cardCounts.value = { ...cardCounts.value, [state]: 2 * count };
  }

  const groups = Map.groupBy(tasks.slice(0, count), (task) => Math.floor(task.number / NUMBERS_PER_GROUP));
  const nextCount = Math.min(count, tasks.length - count);
  return h(
    "section",
    { class: tasks.length === 0 ? "column no-tasks" : "column" },
    h("h2", {}, badge(state), mutedText(tasks.length.toLocaleString())),
    [...groups].map(([key, group]) => h(CardGroup, { key, tasks: group })),
    nextCount > 0 && h(Button, { action: showMore }, `Show ${nextCount.toLocaleString()} more`),
  );
}

/** @param {{tasks: Server.TaskSummary[]}} props */
function CardGroup({ tasks }) {
  return useMemo(() => h("div", { class: "stack card-group" }, tasks.map(taskCard)), [JSON.stringify(tasks)]);
}

/** @param {Server.TaskSummary} task */
function taskCard({ number, title, agent, flow, parent, reason }) {
  const facts = joinFacts(`#${number}`, `@${agent}`, flow && `flow ${flow}`, parent !== null && `for #${parent}`);
  return h(
    "a",
    { key: number, class: "card", href: viewHref("task", { number }) },
    h("p", { class: "title" }, title),
    mutedParagraph(facts),
    reason && h("p", { class: "muted reason" }, reason),
  );
}
