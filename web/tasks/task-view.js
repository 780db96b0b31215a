// The view of one task: the cards that it needs answered, its request, its buttons, its result, its changes, its runs
// and its notes.

import { h } from "preact";
import { useRef } from "preact/hooks";
import { Changes } from "../changes/changes.js";
import { NeedList } from "../needs/list.js";
import { status } from "../room/state.js";
import { viewHeader } from "../ui/labels.js";
import { placeholder, useLoaded } from "../ui/loading.js";
import { Markdown } from "../ui/markdown.js";
import { useScrollToWords } from "../ui/words.js";
import { Attempts } from "./attempts.js";
import { TaskControls } from "./controls.js";
import { Steps, checkRow, jobFailureRow } from "./evidence.js";
import { Notes } from "./notes.js";
import { overview } from "./overview.js";
import { getTask } from "./routes.js";
import { RunRow, signedResult } from "./runs.js";
import { TaskSteering } from "./steering.js";

/** @param {ViewProps} props */
export function TaskView({ params }) {
  const number = Number(params.get("number"));
  const { value: task, error } = useLoaded(() => getTask(number), number, status.value.seq);
  const header = viewHeader(`Task ${number}`, h("a", { href: "#tasks" }, "← All tasks"));
  return [
    header,
    h("div", { class: "scroller" }, task ? h(Details, { key: number, task, params }) : placeholder(error)),
  ];
}

/** @param {ViewProps & {task: Server.Task}} props */
function Details({ task, params }) {
  const details = useRef(/** @type {HTMLDivElement | null} */ (null));
  const words = params.get("words");
  useScrollToWords(details, words);
  const runRows = task.runs.map((run) => {
    const questions = task.questions.filter((question) => question.run === run.run);
    return h(RunRow, { key: run.run, run, questions, words });
  });
  return h(
    "div",
    { class: "task-details", ref: details },
    h(NeedList, { needs: status.value.needs.filter((need) => need.task === task.number) }),
    h("div", { class: "request" }, h(Markdown, { text: task.text, author: task.parent ? "agent" : "human" })),
    overview(task),
    h(TaskControls, { task }),
    h(TaskSteering, { task }),
    task.attempts?.length ? h(Attempts, { task }) : null,
    h("div", { class: "stack" }, jobFailureRow(task), checkRow(task), h(Steps, { task })),
    resultSection(task),
    h(Changes, { task, run: Number(params.get("run")) || null }),
    section("Runs", runRows),
    section("Notes", h(Notes, { task })),
  );
}

/** @param {Server.Task} task */
function resultSection(task) {
  const runs = task.runs.filter(({ run }) => run === task.workRun || run === task.resultRun);
  const caution = task.resultRun !== task.runs.length && `from before run ${task.runs.length}`;
  const results = runs.map((run) => signedResult(run, caution));
  return results.length > 0 && section("Result", results);
}

/**
 * @param {string} title
 * @param {Child} content
 */
function section(title, content) {
  return h("section", { class: "stack" }, h("h2", {}, title), content);
}
