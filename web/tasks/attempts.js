// The attempts at one request, side by side.

import { h } from "preact";
import { status } from "../room/state.js";
import { formatCount, formatDuration, formatUsage } from "../ui/format.js";
import { badge, speakerName, taskLink } from "../ui/labels.js";
import { useLoaded } from "../ui/loading.js";
import { listTasks } from "./routes.js";

const HEADINGS = ["Attempt", "State", "Check", "Changes", "Time", "Cost"];
/** @type {Record<Server.CheckState, string>} */
const COLOUR_OF_CHECK = { pending: "queued", running: "working", passed: "ready", failed: "failed" };

/** @param {{task: Server.Task}} props */
export function Attempts({ task }) {
  const { value: tasks = [] } = useLoaded(listTasks, "tasks", status.value.seq);
  const attempts = tasks.filter(({ number }) => number === task.number || task.attempts?.includes(number));
  const headings = HEADINGS.map((heading) => h("th", {}, heading));
  const rows = attempts.map((attempt) => attemptRow(attempt, attempt.number === task.number));
  const table = h("table", { "aria-label": "Attempts" }, h("thead", {}, h("tr", {}, headings)), h("tbody", {}, rows));
  return h("div", { class: "table many-columns", tabIndex: 0 }, table);
}

/**
 * @param {Server.TaskSummary} attempt
 * @param {boolean} isShown
 */
function attemptRow({ number, agent, state, landed, check, size, seconds, spent }, isShown) {
  const values = [
    [isShown ? h("strong", {}, `task ${number}`) : taskLink(number), " ", speakerName(`@${agent}`)],
    landed ? badge("ready", "landed") : badge(state),
    check && badge(COLOUR_OF_CHECK[check], check),
    size && `${formatCount(size.files, "file")}, +${size.added} −${size.removed}`,
    formatDuration(seconds),
    formatUsage([spent]),
  ];
  const cells = values.map((value, column) => h("td", { "data-label": HEADINGS[column] }, h("div", {}, value || "–")));
  return h("tr", { key: number }, cells);
}
