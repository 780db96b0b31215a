// One task: its request, its runs and their verdicts, its result, and its changes.

import { Refusal, command, get, post } from "../room/http.js";
import { action, badge, button, empty, field, fill, h, keep, offer, speaker, taskLink, why } from "../ui/dom.js";
import { count, dotted, span, spent, time } from "../ui/format.js";
import { diff, rendered, whole } from "../ui/markdown.js";
import { cards } from "../needs/view.js";
import { upToDate, workers } from "./board-view.js";

/**
 * Shows the plain text until its markdown has come.
 * @param {string} text
 * @param {string | null} longer the id of the message that has all of it
 */
function prose(text, longer = null) {
  const holder = h("div", {}, h("p", { className: "prose" }, text));
  (longer ? whole(longer) : rendered(text)).then(
    (element) => fill(holder, element),
    () => {},
  );
  return holder;
}

/** @param {Run} run */
const resultOf = (run) => prose(run.result ?? "", run.isResultCut ? run.resultId : null);

/** @param {Run} run */
function fate({ ending, phase }) {
  if (!ending) return badge(phase === "queued" ? "queued" : "working");
  const { verdict, outcome } = ending;
  if (verdict === "approve") return badge("ready", "approved");
  if (verdict === "reject") return badge("held", "rejected");
  return verdict ? badge("scored", `${verdict.score}/100`) : badge(outcome);
}

/**
 * @param {Task} task
 * @param {Run} run
 */
function runRow(task, run) {
  const { turn, ending, startedAt, endedAt, files } = run;
  const took = startedAt && endedAt && span((Date.parse(endedAt) - Date.parse(startedAt)) / 1000);
  const ruling = task.questions.find((one) => one.run === run.run && one.isVerdict)?.answer;
  const facts = dotted(
    ruling && `${ruling.by} decided: ${ruling.text}`,
    turn && `round ${turn.round}`,
    took,
    spent([ending]),
    files.length > 0 && count(files.length, "file"),
    run.isUndone && "undone",
  );
  const summary = h(
    "summary",
    {},
    h("strong", {}, turn?.step ?? `run ${run.run}`),
    speaker(`@${run.agent}`),
    fate(run),
    h("span", { className: "muted" }, facts),
  );
  const asked = task.questions
    .filter((one) => one.run === run.run)
    .flatMap(({ text, answer }) => [
      h("p", { className: "aside" }, `Asked: ${text}`),
      answer && h("p", { className: "aside" }, `${answer.by} answered: ${answer.text}`),
    ]);
  const trouble =
    ending?.reason && h("p", { className: "aside" }, dotted(ending.reason.replaceAll("_", " "), ending.detail));
  const body = h("div", { className: "stack" });
  const ontoggle = () =>
    fill(body, run.result ? resultOf(run) : h("p", { className: "muted" }, "It has no result."), trouble, ...asked);
  return h("details", { className: "run", ontoggle }, summary, body);
}

/** @param {Task} task */
function facts({ by, parent, children, createdAt, seconds, runs, flow, undoneFiles }) {
  const steps = flow?.steps.map(({ name, role }) => `${name} (${role})`);
  const links = (/** @type {string} */ label, /** @type {number[]} */ numbers) =>
    numbers.flatMap((number) => [` · ${label} `, taskLink(number)]);
  const totals = dotted(
    seconds >= 1 && `worked ${span(seconds)}`,
    spent(runs.map((run) => run.ending)),
    undoneFiles > 0 && `undone in ${count(undoneFiles, "file")}`,
  );
  return [
    h(
      "p",
      { className: "muted" },
      `From ${by}, `,
      time(createdAt),
      totals && ` · ${totals}`,
      ...links("for", parent ? [parent.task] : []),
      ...links("delegated", children),
    ),
    flow && h("p", { className: "muted" }, `Flow ${flow.name}: ${steps?.join(" → ")}`),
  ];
}

/** @param {number} number */
function changes(number) {
  const [patch, plan] = [h("div", { className: "stack" }), h("div", { className: "stack" })];
  const note = (/** @type {string} */ words) => h("p", { className: "muted" }, words);
  const undo = async (/** @type {boolean} */ apply) => {
    const { files } = /** @type {{files: {path: string, action: string}[]}} */ (
      await post(`tasks/${number}/undo`, { apply })
    );
    const verbs = apply
      ? { restore: "Restored", delete: "Deleted" }
      : { restore: "Would restore", delete: "Would delete" };
    const lines = files.map(({ path, action }) =>
      action === "restore" || action === "delete"
        ? `${verbs[action]} ${path}`
        : `Refused ${path}: it has changed since, or may have`,
    );
    const canApply = !apply && files.some(({ action }) => action !== "refuse");
    const confirm = h(
      "div",
      { className: "actions" },
      button("Undo these", () => undo(true), "danger"),
      button("Keep them", () => fill(plan)),
    );
    fill(plan, h("pre", { role: "status" }, lines.join("\n") || "There is nothing to undo."), canApply && confirm);
  };
  const preview = button("Undo…", () => undo(false));
  const load = async () => {
    // A preview is of the runs that there were.
    if (plan.querySelector("button")) fill(plan);
    const found = await get(`tasks/${number}/diff`).catch((error) => ({ diff: "", warnings: [why(error)] }));
    preview.hidden = !found.diff;
    fill(
      patch,
      ...found.warnings.map(note),
      found.diff ? diff(found.diff) : found.warnings.length === 0 && note("There are none to show."),
    );
  };
  preview.hidden = true;
  return {
    element: h("section", { className: "stack" }, h("header", {}, h("h2", {}, "Changes"), preview), plan, patch),
    load,
  };
}

/**
 * All that belongs to one task, with the way to bring it up to date.
 * @param {number} number
 */
function sheet(number) {
  const order = (/** @type {string} */ verb, rest = "") => command(`/task ${verb} ${number} ${rest}`);
  const [standing, request, result, runs, notes] = [0, 0, 0, 0, 0].map(() => h("div", { className: "stack" }));
  request.classList.add("request");
  const who = h("select", { ariaLabel: "Who runs it again" });
  const rerun = button("Run again", () => order("rerun", who.value && `--agent ${who.value}`));
  const [cancel, close] = [button("Cancel", () => order("cancel"), "danger"), button("Close", () => order("close"))];
  const words = Object.assign(field("A note for its next run"), { required: true });
  const onsubmit = action(() => order("note", `-- ${words.value}`).then((said) => ((words.value = ""), said)));
  const section = (/** @type {string} */ title, /** @type {HTMLElement[]} */ ...parts) =>
    h("section", { className: "stack" }, h("h2", {}, title), ...parts);
  const [outcome, changed] = [section("Result", result), changes(number)];
  const parts = [
    request,
    standing,
    h("div", { className: "actions" }, rerun, who, cancel, close),
    outcome,
    section("Runs", runs),
    section("Notes", notes, h("form", { className: "actions", onsubmit }, words, h("button", {}, "Add"))),
    changed.element,
  ];
  let [last, lastChanges] = ["", ""];
  const update = (/** @type {Task} */ task) => {
    if (last === JSON.stringify(task)) return;
    last = JSON.stringify(task);
    const [isFinal, isMoving] = [
      ["ready", "failed", "closed"],
      ["queued", "working"],
    ].map((states) => states.includes(task.state));
    const answered = task.runs.filter((run) => run.ending?.outcome === "answered").slice(-1);
    fill(standing, h("p", {}, badge(task.state), " ", task.state !== "needs-you" && task.reason), ...facts(task));
    keep(
      request,
      [task.text],
      () => "",
      (text) => prose(text),
    );
    keep(result, answered, (run) => String(run.run), resultOf);
    keep(
      runs,
      task.runs,
      (run) => JSON.stringify([run, task.questions.filter((one) => one.run === run.run)]),
      (run) => runRow(task, run),
    );
    fill(notes, ...task.notes.map(({ by, text }) => h("p", { className: "aside" }, `${by}: ${text}`)));
    offer(who, [["", "with the same agent"], ...workers().map((name) => [name, `with @${name}`])]);
    [rerun.hidden, who.hidden, cancel.hidden, close.hidden] = [
      isMoving,
      isMoving,
      isFinal,
      !isFinal || task.state === "closed",
    ];
    outcome.hidden = answered.length === 0;
    const mark = JSON.stringify([task.state, task.undoneFiles, task.runs.map((run) => run.phase)]);
    if (mark !== lastChanges) changed.load();
    lastChanges = mark;
  };
  return { parts, update };
}

export function task() {
  const [title, body] = [h("h1"), h("div", { className: "sheet" })];
  const header = h("header", { className: "bar" }, title, h("a", { href: "#tasks" }, "← All tasks"));
  const element = h("section", { hidden: true }, header, h("div", { className: "scroller" }, body));
  let shown = { number: 0, ...sheet(0) };
  const own = cards((need) => need.task === shown.number);
  const refresh = upToDate(element, async () => {
    const { number, update } = shown;
    try {
      update(await get(`tasks/${number}`));
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      fill(body, empty("That cannot be shown", why(error)));
    }
  });
  /** @param {URLSearchParams} params */
  const show = (params) => {
    const number = Number(params.get("number"));
    shown = { number, ...sheet(number) };
    title.textContent = `Task ${number}`;
    fill(body, own, ...shown.parts);
    own.refresh();
    return refresh();
  };
  return { element, show };
}
