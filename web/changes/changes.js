// The files that a task or one of its runs has changed.

import { h } from "preact";
import { getDiff } from "../tasks/routes.js";
import { goTo, viewHref } from "../ui/address.js";
import { Select, option } from "../ui/controls.js";
import { joinFacts } from "../ui/format.js";
import { mutedParagraph } from "../ui/labels.js";
import { useLoaded } from "../ui/loading.js";
import { errorMessage } from "../room/http.js";
import { CommentBar } from "./comment-boxes.js";
import { currentFindings } from "./findings.js";
import { Files } from "./files.js";
import { changedFiles } from "./patch.js";
import { Undo } from "./undo.js";

/** @param {{task: Server.Task, run: number | null}} props a `run` of null stands for the whole task */
export function Changes({ task, run }) {
  // Most of the room's events change nothing in the diff, which can be large.
  const version = JSON.stringify([
    task.state,
    task.undoneFiles,
    task.changes?.commit,
    task.runs.map(({ phase }) => phase),
  ]);
  const { value: diff, error } = useLoaded(() => loadDiff(task.number, run), String(run), version);
  const hasFiles = diff !== undefined && diff.files.length > 0;
  const isEmpty = diff !== undefined && !hasFiles && diff.warnings.length === 0;
  return h(
    "section",
    { class: "stack changes" },
    h("header", {}, h("h2", {}, "Changes"), runSelect(task, run)),
    h(Undo, { key: run, task, run, version, canUndo: hasFiles }),
    diff?.warnings.map((warning) => mutedParagraph(warning)),
    !diff && mutedParagraph(error ? errorMessage(error) : "Loading…"),
    isEmpty && mutedParagraph("There are none to show."),
    hasFiles && h(Files, { task: task.number, files: diff.files, findings: run === null ? currentFindings(task) : [] }),
    h(CommentBar, { task }),
  );
}

/**
 * @param {Server.TaskNumber} number
 * @param {number | null} run
 */
async function loadDiff(number, run) {
  const diff = await getDiff(number, run);
  return { files: changedFiles(diff), warnings: diff.warnings };
}

/**
 * @param {Server.Task} task
 * @param {number | null} chosenRun
 */
function runSelect({ number, runs }, chosenRun) {
  const withChanges = runs.filter(({ run, files }) => files.length > 0 || run === chosenRun);
  if (withChanges.length < 2 && chosenRun === null) return null;
  const options = withChanges.map(({ run, turn, agent, isUndone }) =>
    option(String(run), joinFacts(`Run ${run}`, turn?.step, `@${agent}`, isUndone && "undone")),
  );

  /** @param {string} run */
  function onChange(run) {
    goTo(viewHref("task", { number, run }), { replace: true });
  }

  return h(
    Select,
    { label: "Whose changes", value: String(chosenRun ?? ""), onChange },
    option("", "All runs"),
    options,
  );
}
