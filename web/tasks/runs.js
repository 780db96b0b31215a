// The runs of a task: a row for each, which opens to show the run's result and its questions.

import { h, setChildren } from "../ui/dom.js";
import { formatCount, formatDuration, formatUsage, joinFacts } from "../ui/format.js";
import { badge, mutedParagraph, speakerName } from "../ui/labels.js";
import { renderLongMessage, renderMarkdown } from "../ui/markdown.js";

/**
 * @param {Server.Run} run
 * @param {Server.Question[]} questions those that this run asked
 */
export function runRow(run, questions) {
  const summary = h(
    "summary",
    {},
    h("strong", {}, run.turn?.step ?? `run ${run.run}`),
    speakerName(`@${run.agent}`),
    outcomeBadge(run),
    h("span", { className: "muted" }, describeRun(run, questions)),
  );
  // Rendering a result takes a request, so the body is filled in only when the row is opened.
  const body = h("div", { className: "stack" });
  const row = h("details", { className: "run" }, summary, body);
  row.ontoggle = () => setChildren(body, ...runBody(run, questions));
  return row;
}

/** @param {Server.Run} run */
export function runResult(run) {
  const text = run.result ?? "";
  if (run.isResultCut && run.resultId) return plainUntilRendered(text, renderLongMessage(run.resultId));
  return markdownBlock(text);
}

/** @param {string} markdown */
export function markdownBlock(markdown) {
  return plainUntilRendered(markdown, renderMarkdown(markdown));
}

/** @param {string} text */
export function remark(text) {
  return h("p", { className: "remark" }, text);
}

/**
 * Shows plain text until its rendered form has arrived. If that fails, the plain text stays.
 * @param {string} text
 * @param {Promise<HTMLElement>} rendering
 */
function plainUntilRendered(text, rendering) {
  const block = h("div", {}, h("p", { className: "prose" }, text));
  rendering.then((rendered) => setChildren(block, rendered)).catch(() => {});
  return block;
}

/** @param {Server.Run} run */
function outcomeBadge({ ending, phase }) {
  if (!ending) return badge(phase === "queued" ? "queued" : "working");
  if (ending.verdict === null) return badge(ending.outcome);
  if (ending.verdict === "approve") return badge("approved");
  if (ending.verdict === "reject") return badge("rejected");
  return badge("scored", `${ending.verdict.score}/100`);
}

/**
 * @param {Server.Run} run
 * @param {Server.Question[]} questions
 */
function describeRun({ turn, ending, startedAt, endedAt, files, isUndone }, questions) {
  const humanVerdict = questions.find((question) => question.isVerdict)?.answer;
  return joinFacts(
    humanVerdict && `${humanVerdict.by} decided: ${humanVerdict.text}`,
    turn && `round ${turn.round}`,
    startedAt && endedAt && formatDuration((Date.parse(endedAt) - Date.parse(startedAt)) / 1000),
    formatUsage([ending]),
    files.length > 0 && formatCount(files.length, "file"),
    isUndone && "undone",
  );
}

/**
 * @param {Server.Run} run
 * @param {Server.Question[]} questions
 */
function runBody(run, questions) {
  /** @type {HTMLElement[]} */
  const elements = [run.result ? runResult(run) : mutedParagraph("It has no result.")];
  if (run.ending?.reason) {
    elements.push(remark(joinFacts(run.ending.reason.replaceAll("_", " "), run.ending.detail)));
  }
  for (const { text, answer } of questions) {
    elements.push(remark(`Asked: ${text}`));
    if (answer) elements.push(remark(`${answer.by} answered: ${answer.text}`));
  }
  return elements;
}
