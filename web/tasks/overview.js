// The lines under a task's request: its state, its origin, its flow and its branch.

import { h } from "preact";
import { formatCount, formatDuration, formatUsage, joinFacts, timeElement } from "../ui/format.js";
import { badge, mutedParagraph, taskLink } from "../ui/labels.js";
import { link } from "../ui/prose.js";
import { agentsInRole } from "./roles.js";

/** @param {Server.Task} task */
export function overview(task) {
  // When a task needs the human, its card gives the reason.
  const reason = task.state !== "needs-you" && task.reason;
  const stateLine = h("p", {}, badge(task.state), " ", reason);
  const warnings = task.warnings.map((warning) => h("p", { class: "caution" }, warning));
  return h("div", { class: "stack" }, stateLine, warnings, originLine(task), flowLine(task), branchLine(task));
}

/**
 * Who opened the task and when, what it has used, and the tasks that it is linked to.
 * @param {Server.Task} task
 */
function originLine(task) {
  // The reason of a flow that has passed gives its time and its usage.
  const showsUse = !(task.flow && task.state === "ready");
  const totals = joinFacts(
    showsUse && task.seconds >= 1 && `worked ${formatDuration(task.seconds)}`,
    showsUse && formatUsage(task.runs.map((run) => run.ending)),
    task.undoneFiles > 0 && `undone in ${formatCount(task.undoneFiles, "file")}`,
  );
  return mutedParagraph(
    `From ${task.by}, `,
    timeElement(task.createdAt),
    totals && ` · ${totals}`,
    task.parent && [" · for ", taskLink(task.parent.task)],
    task.children.map((child) => [" · delegated ", taskLink(child)]),
  );
}

/** @param {Server.Task} task */
function flowLine(task) {
  if (!task.flow) return null;
  const steps = task.flow.steps.map((step) => {
    const handles = agentsInRole(task, step.role).map((agent) => `@${agent}`);
    return `${step.name} (${step.run ?? `${step.role} ${handles.join(", ")}`})`;
  });
  return mutedParagraph(`Flow ${task.flow.name}: ${steps.join(" → ")}`);
}

/** @param {Server.Task} task */
function branchLine({ worktree, landed, pullRequest }) {
  if (!worktree || landed) return null;
  return mutedParagraph(
    `Branch ${worktree.branch}`,
    worktree.target && `, to land on ${worktree.target}`,
    pullRequest && [" · ", link(pullRequest, "pull request")],
  );
}
