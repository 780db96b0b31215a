// The buttons and the text field with which the human answers a need. The room says which actions it has.

import { h } from "preact";
import { Draft } from "../room/drafts.js";
import { allowAlways, answerPermission, controlAgent } from "../room/routes.js";
import { status } from "../room/state.js";
import { answerQuestion, cancelTask, giveVerdict, landTask, rerunTask } from "../tasks/routes.js";
import { agentHref } from "../team/members.js";
import { Button, Form, SubmitButton, TextField } from "../ui/controls.js";

/** @param {{need: Server.Need, disabled: boolean}} props */
export function NeedActions({ need, disabled }) {
  const draft = new Draft(`need/${need.id}`);

  /**
   * @param {string} label
   * @param {() => unknown} action
   */
  function button(label, action, className = "") {
    return h(Button, { action, disabled, class: className }, label);
  }

  /** @param {string} label */
  function refusal(label) {
    return [h(SubmitButton, { disabled }, label), h(TextField, { label: "Why not? (optional)", draft })];
  }

  /** @param {Server.NeedAction} action */
  function controlsFor(action) {
    switch (action) {
      case "allow": {
        const alwaysLabel = labelOfAlways(requestOf(need));
        const always = alwaysLabel && button(alwaysLabel, () => allowAlways(requestOf(need)));
        return [button("Allow", () => draft.submit((text) => send(need, "allow", text)), "primary"), always];
      }
      case "approve":
        return button("Approve", () => draft.submit((text) => send(need, "approve", text)), "primary");
      case "deny":
        return refusal("Deny");
      case "reject":
        return refusal("Reject");
      case "answer":
        return [
          h(TextField, { label: "Your answer", draft, required: true }),
          h(SubmitButton, { disabled, class: "primary" }, "Answer"),
        ];
      case "open_terminal":
        return h("a", { class: "button", href: agentHref(need.agent) }, "Open its terminal");
      case "land":
        return button("Land", () => landTask(taskOf(need)), "primary");
      case "rerun":
        if (need.kind === "landing") return button("Send it back to its agent", () => rerunTask(taskOf(need)));
        return button("Try again", () => rerunTask(taskOf(need)), "primary");
      case "cancel":
        return button("Cancel the task", () => cancelTask(taskOf(need)));
      case "continue":
        return button("Deliver them", () => controlAgent("continue", need.agent), "primary");
      case "restart":
        return button("Restart it", () => controlAgent("restart", need.agent), "primary");
      case "interrupt": {
        const label = need.kind === "absent" ? "Cancel the mentions" : "Cancel them, and its turn";
        return button(label, () => controlAgent("interrupt", need.agent));
      }
    }
  }

  // The action that owns the text field submits the form, so Enter in that field can refuse but never approve.
  function submit() {
    const action = need.actions.find((action) => action === "deny" || action === "reject" || action === "answer");
    return action && draft.submit((text) => send(need, action, text));
  }

  return h(Form, { class: "actions", action: submit }, need.actions.map(controlsFor));
}

/**
 * @param {Server.Need} need
 * @param {"allow" | "deny" | "approve" | "reject" | "answer"} action
 * @param {string} text
 */
function send(need, action, text) {
  if (action === "allow" || action === "deny") return answerPermission(requestOf(need), action === "allow", text);
  if (action === "answer") return answerQuestion(taskOf(need), need.id, text);
  return giveVerdict(taskOf(need), need.id, action, text);
}

/**
 * @param {Server.RequestId} id
 * @returns {string | null} null if no rule can cover the request
 */
function labelOfAlways(id) {
  const coverage = status.value.requests.find((request) => request.id === id)?.permission?.coverage;
  if (!coverage) return null;
  return coverage.type === "edits" ? "Always, for edits here" : "Always";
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
