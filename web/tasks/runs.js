// The runs of a task: a row for each, which opens to show the run's result and its questions.

import { h } from "preact";
import { useState } from "preact/hooks";
import { formatCount, formatDuration, formatUsage, joinFacts } from "../ui/format.js";
import { badge, mutedParagraph, mutedText, speakerName } from "../ui/labels.js";
import { LongMessage, Markdown } from "../ui/markdown.js";
import { hasWords } from "../ui/words.js";

/** @type {Record<Server.DiffGap, string>} */
const DIFF_GAPS = {
  redacted: "text that looks like a secret was redacted",
  cut: "it was cut at the size limit",
  binary: "binary files were only named",
  controls: "control characters were left out",
  missing: "changes were not recorded",
};

/**
 * @typedef {object} RunRowProps
 * @property {Server.Run} run
 * @property {Server.Question[]} questions those that this run asked
 * @property {string | null} words what a search has found; the row opens if it has them
 */

/** @param {RunRowProps} props */
export function RunRow({ run, questions, words }) {
  const texts = [run.result, ...questions.flatMap((question) => [question.text, question.answer?.text])];
  const [isOpen, setIsOpen] = useState(words !== null && hasWords(texts.join(), words));
  const summary = h(
    "summary",
    {},
    h("strong", {}, run.turn?.step ?? `run ${run.run}`),
    speakerName(`@${run.agent}`),
    outcomeBadge(run),
    mutedText(describeRun(run, questions)),
  );

  /** @param {{currentTarget: HTMLDetailsElement}} event */
  function onToggle(event) {
    setIsOpen(event.currentTarget.open);
  }

  // Drawing a result takes a request, so the row has a body only while it is open.
  return h("details", { class: "run", open: isOpen, onToggle }, summary, isOpen && runBody(run, questions));
}

/**
 * A run's answer as a task's result, under a line that says whose it is.
 * @param {Server.Run} run
 * @param {string | false} caution
 */
export function signedResult(run, caution) {
  const place = joinFacts(`run ${run.run}`, run.turn?.step, caution);
  const author = h("p", {}, speakerName(`@${run.agent}`), " ", outcomeBadge(run), " ", mutedText(place));
  return h(
    "div",
    { key: run.run, class: "stack result" },
    author,
    run.result !== null && runResult(run),
    reviewParts(run),
  );
}

/** @param {Server.Run} run */
function runResult({ result, isResultCut, resultId }) {
  const text = result ?? "";
  if (isResultCut && resultId) return h(LongMessage, { id: resultId }, h("p", { class: "prose" }, text));
  return h(Markdown, { text });
}

/** @param {string} text */
function remark(text) {
  return h("p", { class: "remark" }, text);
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
  const changed = run.changedWhileReadOnly.join(", ");
  return h(
    "div",
    { class: "stack" },
    run.result ? runResult(run) : mutedParagraph("It has no result."),
    reviewParts(run),
    changed && remark(`Changed during this read-only run: ${changed}`),
    run.ending?.reason && remark(joinFacts(run.ending.reason.replaceAll("_", " "), run.ending.detail)),
    questions.map(({ text, answer }) => [
      h("div", { class: "remark" }, mutedText("Asked"), h(Markdown, { text })),
      answer && remark(`${answer.by} answered: ${answer.text}`),
    ]),
  );
}

/**
 * What a reviewer found, what it was not shown, and why it has no verdict.
 * @param {Server.Run} run
 */
function reviewParts({ findings, diffGaps, ending }) {
  const gaps = diffGaps.map((gap) => DIFF_GAPS[gap]).join(", and ");
  return [
    findings.length > 0 && h("ul", { class: "findings" }, findings.map(findingItem)),
    gaps && remark(`It did not see the whole diff: ${gaps}.`),
    ending?.doubt && remark(`No verdict: ${ending.doubt}.`),
  ];
}

/** @param {Server.Finding} finding */
function findingItem({ file, line, text, blocking }) {
  const place = file ? [file, line].filter(Boolean).join(":") : line && `line ${line}`;
  return h("li", {}, blocking && badge("blocking"), place ? h("code", {}, place) : null, h("bdi", {}, text));
}
