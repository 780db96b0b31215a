// The runs of a task: a row for each, which opens to show the run's result and its questions.

import { h, setChildren } from "../ui/dom.js";
import { formatCount, formatDuration, formatUsage, joinFacts } from "../ui/format.js";
import { badge, mutedParagraph, speakerName } from "../ui/labels.js";
import { renderLongMessage, renderMarkdown } from "../ui/markdown.js";

/** @type {Record<Server.DiffGap, string>} */
const DIFF_GAPS = {
  redacted: "text that looks like a secret was redacted",
  cut: "it was cut at the size limit",
  binary: "binary files were only named",
  controls: "control characters were left out",
  missing: "changes were not recorded",
};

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
    mutedText(describeRun(run, questions)),
  );
  // Rendering a result takes a request, so the body is filled in only when the row is opened.
  const body = h("div", { className: "stack" });
  const row = h("details", { className: "run" }, summary, body);
  row.ontoggle = () => setChildren(body, ...runBody(run, questions));
  return row;
}

/**
 * A run's answer as a task's result, under a line that says whose it is.
 * @param {Server.Run} run
 * @param {string | false} caution
 */
export function signedResult(run, caution) {
  const place = joinFacts(`run ${run.run}`, run.turn?.step, caution);
  const author = h("p", {}, speakerName(`@${run.agent}`), " ", outcomeBadge(run), " ", mutedText(place));
  return h("div", { className: "stack" }, author, run.result !== null && runResult(run), ...reviewParts(run));
}

/** @param {Server.Run} run */
function runResult(run) {
  const text = run.result ?? "";
  if (run.isResultCut && run.resultId) return plainUntilRendered(text, renderLongMessage(run.resultId));
  return markdownBlock(text);
}

/**
 * @param {string} markdown
 * @param {Server.Role} author
 */
export function markdownBlock(markdown, author = "agent") {
  return plainUntilRendered(markdown, renderMarkdown(markdown, author));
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
  if (ending.doubt) return badge("unclear", "no verdict");
  if (ending.verdict === null) return badge(ending.outcome);
  if (ending.verdict === "approve") return badge("approved");
  if (ending.verdict === "reject") return badge("rejected");
  return badge("scored", `${ending.verdict.score}/100`);
}

/**
 * @param {Server.Run} run
 * @param {Server.Question[]} questions
 */
function describeRun({ turn, ending, startedAt, endedAt, files, findings, isUndone }, questions) {
  const humanVerdict = questions.find((question) => question.isVerdict)?.answer;
  return joinFacts(
    humanVerdict && `${humanVerdict.by} decided: ${humanVerdict.text}`,
    turn && `round ${turn.round}`,
    startedAt && endedAt && formatDuration((Date.parse(endedAt) - Date.parse(startedAt)) / 1000),
    formatUsage([ending]),
    files.length > 0 && formatCount(files.length, "file"),
    findings.length > 0 && formatCount(findings.length, "finding"),
    isUndone && "undone",
  );
}

/**
 * @param {Server.Run} run
 * @param {Server.Question[]} questions
 */
function runBody(run, questions) {
  /** @type {HTMLElement[]} */
  const elements = [run.result ? runResult(run) : mutedParagraph("It has no result."), ...reviewParts(run)];
  if (run.changedWhileReadOnly.length > 0) {
    elements.push(remark(`Changed during this read-only run: ${run.changedWhileReadOnly.join(", ")}`));
  }
  if (run.ending?.reason) {
    elements.push(remark(joinFacts(run.ending.reason.replaceAll("_", " "), run.ending.detail)));
  }
  for (const { text, answer } of questions) {
    elements.push(remark(`Asked: ${text}`));
    if (answer) elements.push(remark(`${answer.by} answered: ${answer.text}`));
  }
  return elements;
}

/**
 * What a reviewer found, what it was not shown, and why it has no verdict.
 * @param {Server.Run} run
 */
function reviewParts({ findings, diffGaps, ending }) {
  /** @type {HTMLElement[]} */
  const elements = [];
  if (findings.length > 0) elements.push(h("ul", { className: "findings" }, ...findings.map(findingItem)));
  if (diffGaps.length > 0) {
    elements.push(remark(`It did not see the whole diff: ${diffGaps.map((gap) => DIFF_GAPS[gap]).join(", and ")}.`));
  }
  if (ending?.doubt) elements.push(remark(`No verdict: ${ending.doubt}.`));
  return elements;
}

/** @param {Server.Finding} finding */
function findingItem({ file, line, text, blocking }) {
  const place = file ? [file, line].filter(Boolean).join(":") : line && `line ${line}`;
  return h("li", {}, blocking && badge("blocking"), place ? h("code", {}, place) : null, h("bdi", {}, text));
}

/** @param {string} text */
function mutedText(text) {
  return h("span", { className: "muted" }, text);
}
