// The card for one need. The need's kind chooses the words, and its actions choose the buttons.

import { allowAlways, answerPermission, steerAgent } from "../room/routes.js";
import { status } from "../../room/state.js";
import { answerQuestion, cancelTask, giveVerdict, landTask, rerunTask } from "../tasks/routes.js";
import { actionHandler, button, textField } from "../ui/controls.js";
import { h } from "../ui/dom.js";
import { formatCount } from "../ui/format.js";
import { mutedParagraph, speakerName, taskLink, viewHref } from "../ui/labels.js";
import { permissionDetails } from "./permission.js";

/** @param {Server.Need} need */
export function needCard(need) {
  const { headline, details } = describe(need);
  const link = need.task !== null && taskLink(need.task);
  const header = h("header", {}, speakerName(`@${need.agent}`), h("span", {}, headline), link);
  return h("article", { className: "card need" }, header, ...details, actionsForm(need));
}

/**
 * @param {Server.Need} need
 * @returns {{headline: string, details: HTMLElement[]}} the headline follows the agent's name
 */
function describe(need) {
  switch (need.kind) {
    case "permission":
      return describePermission(need, need.request, need.summary);
    case "dialog":
      return { headline: "needs you in its terminal", details: [h("p", {}, need.summary)] };
    case "question":
      return { headline: "needs a decision", details: [taskTitle(need), h("p", {}, need.question)] };
    case "verdict": {
      const link = taskLink(taskOf(need), "Read its answers");
      return { headline: "gave no clear verdict", details: [taskTitle(need), h("p", {}, link)] };
    }
    case "stalled":
      return { headline: "cannot go on", details: [taskTitle(need), h("p", {}, need.reason)] };
    case "landing":
      return { headline: "cannot land its task", details: [taskTitle(need), h("p", {}, need.reason)] };
    case "absent":
      return { headline: "cannot answer", details: [h("p", {}, need.description)] };
    case "held": {
      const reason =
        need.reason === "cap" ? "The agents have reached the hand-off limit." : "The room was closed meanwhile.";
      return { headline: `has ${formatCount(need.count, "mention")} held`, details: [h("p", {}, reason)] };
    }
  }
}

/**
 * The question comes last, beside the buttons, because the header of a long card is out of view by then.
 * @param {Server.Need} need
 * @param {Server.RequestId} id
 * @param {string} summary
 */
function describePermission(need, id, summary) {
  const request = status.value.requests.find((request) => request.id === id);
  const details = request ? permissionDetails(request) : [h("pre", {}, summary)];
  const label = request?.label ? ` (${request.label})` : "";
  const question = h("p", { className: "question" }, need.description);
  return { headline: `asks for permission${label}`, details: [...details, question] };
}

/** @param {Server.Need} need */
function taskTitle(need) {
  const task = status.value.tasks.find((task) => task.number === need.task);
  return mutedParagraph(task?.title);
}

/** @param {Server.Need} need */
function actionsForm(need) {
  const form = h("form", { className: "actions" });
  // Two buttons share this field, so it is made once. The refusing action puts it into the form.
  const reasonField = textField("Why not? (optional)");
  for (const action of need.actions) {
    form.append(...controlsFor(action, need, form, reasonField));
  }
  return form;
}

/**
 * The action that owns a text field submits the form, so Enter in that field can refuse but never approve.
 * @param {Server.NeedAction} action
 * @param {Server.Need} need
 * @param {HTMLFormElement} form
 * @param {HTMLTextAreaElement} reasonField
 * @returns {HTMLElement[]}
 */
function controlsFor(action, need, form, reasonField) {
  switch (action) {
    case "allow":
      return [
        button("Allow", () => answerPermission(requestOf(need), true, reasonField.value), "primary"),
        ...alwaysButton(requestOf(need)),
      ];
    case "deny":
      form.onsubmit = actionHandler(() => answerPermission(requestOf(need), false, reasonField.value));
      return [h("button", {}, "Deny"), reasonField];
    case "approve":
      return [button("Approve", () => giveVerdict(taskOf(need), "approve", reasonField.value), "primary")];
    case "reject":
      form.onsubmit = actionHandler(() => giveVerdict(taskOf(need), "reject", reasonField.value));
      return [h("button", {}, "Reject"), reasonField];
    case "answer": {
      const answerField = textField("Your answer", { required: true });
      form.onsubmit = actionHandler(() => answerQuestion(taskOf(need), answerField.value));
      return [answerField, h("button", { className: "primary" }, "Answer")];
    }
    case "open_terminal":
      return [h("a", { className: "button", href: viewHref("team", { agent: need.agent }) }, "Open its terminal")];
    case "land":
      return [button("Land", () => landTask(taskOf(need)), "primary")];
    case "rerun":
      if (need.kind === "landing") return [button("Send it back to its agent", () => rerunTask(taskOf(need)))];
      return [button("Try again", () => rerunTask(taskOf(need)), "primary")];
    case "cancel":
      return [button("Cancel the task", () => cancelTask(taskOf(need)))];
    case "restart":
      return [button("Restart it", () => steerAgent("restart", need.agent), "primary")];
    case "continue":
      return [button("Deliver them", () => steerAgent("continue", need.agent), "primary")];
    case "interrupt":
      return [button("Cancel them, and its turn", () => steerAgent("interrupt", need.agent))];
  }
}

/**
 * @param {Server.RequestId} id
 * @returns {HTMLElement[]} nothing if no rule can cover the request
 */
function alwaysButton(id) {
  const coverage = status.value.requests.find((request) => request.id === id)?.permission?.coverage;
  if (!coverage) return [];
  return [button(coverage.type === "edits" ? "Always, for edits here" : "Always", () => allowAlways(id))];
}

/** @param {Server.Need} need */
function taskOf(need) {
  if (need.task === null) throw new Error("The room offered an action on a task, but named no task.");
  return need.task;
}

/** @param {Server.Need} need */
function requestOf(need) {
  if (!("request" in need)) throw new Error("The room offered an answer to a request, but named no request.");
  return need.request;
}
