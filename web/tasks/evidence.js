// What the room has seen of a task's work: its check, and the steps of its runs.

import { h } from "preact";
import { useState } from "preact/hooks";
import { status } from "../room/state.js";
import { TIME_FORMAT, formatDuration, joinFacts, timeElement } from "../ui/format.js";
import { badge, mutedParagraph, mutedText, tag } from "../ui/labels.js";
import { useLoaded } from "../ui/loading.js";
import { getSteps } from "./routes.js";
import { isMoving } from "./states.js";

const LIVE_STEPS = 8;
const MAX_STEPS = 500;

/**
 * The latest check, which is open if it has failed.
 * @param {Server.Task} task
 */
export function checkRow({ checks, changes, landed }) {
  const check = checks.at(-1);
  if (!check) return null;
  const { command, result, tree } = check;
  const isOutdated = Boolean(result && changes && !landed && tree && tree !== changes.tree);
  const facts = joinFacts(
    result?.timedOut && "timed out",
    result && !result.passed && result.exitStatus !== null && `status ${result.exitStatus}`,
    result && formatDuration(result.seconds),
    isOutdated && "of other files than the branch has now",
  );
  const outcome = !result
    ? badge("working", "running")
    : badge(result.passed ? "ready" : "failed", result.passed ? "passed" : "failed");
  const summary = h("summary", {}, h("strong", {}, "Check"), outcome, h("code", {}, command), mutedText(facts));
  const output = result?.output
    ? h("pre", { class: "output", tabIndex: 0 }, result.output)
    : mutedParagraph("No output.");
  return h("details", { key: checks.length, class: "run check", open: result?.passed === false }, summary, output);
}

/** @param {Server.Task} task */
export function jobFailureRow({ jobFailure }) {
  return jobFailure?.output && h("pre", { class: "output", tabIndex: 0 }, jobFailure.output);
}

/** @param {{task: Server.Task}} props */
export function Steps({ task }) {
  const [isOpen, setIsOpen] = useState(false);
  const isLive = isMoving(task.state);

  /** @param {{currentTarget: HTMLDetailsElement}} event */
  function onToggle(event) {
    setIsOpen(event.currentTarget.open);
  }

  const summary = h("summary", {}, h("strong", {}, "Activity"));
  const all = isOpen && h(StepList, { number: task.number, count: MAX_STEPS });
  return [
    h("details", { class: "run", onToggle }, summary, all),
    isLive && !isOpen && h(StepList, { number: task.number, count: LIVE_STEPS }),
  ];
}

/** @param {{number: Server.TaskNumber, count: number}} props */
function StepList({ number, count }) {
  // Steps are no events of the room. The status has each task's newest one.
  const newest = status.value.tasks.find((task) => task.number === number)?.step;
  const { value: log } = useLoaded(() => getSteps(number, count), count, JSON.stringify([status.value.seq, newest]));
  if (!log) return null;
  const items = log.steps.map(({ seq, at, kind, text }) =>
    h("li", { key: seq }, timeElement(at, TIME_FORMAT), tag(kind), h("span", {}, text)),
  );
  return [
    items.length === MAX_STEPS &&
      mutedParagraph(`These are the last ${MAX_STEPS}. "agent-room task log ${number}" has all.`),
    items.length === 0 ? mutedParagraph("No activity has been reported.") : h("ol", { class: "steps" }, items),
  ];
}
