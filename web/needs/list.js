// A live list of the cards that wait for the human.

import { status } from "../room/state.js";
import { h, syncChildren } from "../ui/dom.js";
import { needCard } from "./card.js";

/** When the cards move, another card may come under the pointer. So nothing can be approved for this long. */
const APPROVAL_DELAY_MS = 500;

export class NeedList {
  element = h("div", { className: "cards", role: "group", ariaLabel: "Needs you" });

  #includes;
  #approvalTimer = 0;

  /** @param {(need: Server.Need) => boolean} includes */
  constructor(includes = () => true) {
    this.#includes = includes;
    status.watch(() => this.refresh());
  }

  refresh() {
    const hadFocus = this.#hasFocus();
    const needs = needsOf(status.value).filter(this.#includes);
    // A card is kept, with the text typed into it, for as long as its need says the same.
    const hasChanged = syncChildren(this.element, needs, (need) => JSON.stringify(need), needCard);
    if (!hasChanged) return;
    this.#setApprovalsEnabled(false);
    clearTimeout(this.#approvalTimer);
    this.#approvalTimer = setTimeout(() => this.#setApprovalsEnabled(true), APPROVAL_DELAY_MS);
    // The card that had the focus has gone, so the keyboard continues from the view.
    if (hadFocus && !this.#hasFocus()) this.element.closest("section")?.focus();
  }

  #hasFocus() {
    return this.element.contains(document.activeElement);
  }

  /** @param {boolean} isEnabled */
  #setApprovalsEnabled(isEnabled) {
    for (const button of this.element.querySelectorAll("button.approval")) {
      button.toggleAttribute("disabled", !isEnabled);
    }
  }
}

/**
 * @param {Status} current
 * @returns {Server.Need[]}
 */
export function needsOf({ requests, tasks, participants }) {
  /** @type {Server.Need[]} */
  const needs = [];
  for (const { id, kind, summary, run, participantId } of requests) {
    const agent = participants.find((member) => member.id === participantId)?.identifier ?? participantId;
    /** @type {Server.NeedAction[]} */
    const actions = kind === "permission" ? ["allow", "deny"] : ["open_terminal"];
    needs.push({ id, agent, task: run?.task ?? null, kind, request: id, summary, actions });
  }
  for (const { number, agent, state, waitsFor, question, isVerdict, reason } of tasks) {
    const hasRequest = requests.some((request) => request.run?.task === number);
    if (state !== "needs-you" || waitsFor || hasRequest) continue;
    const common = { id: `task ${number}`, agent, task: number };
    if (question === null) needs.push({ ...common, kind: "stalled", reason, actions: ["rerun", "cancel"] });
    else if (isVerdict) needs.push({ ...common, kind: "verdict", actions: ["approve", "reject"] });
    else needs.push({ ...common, kind: "question", question, actions: ["answer"] });
  }
  for (const { id, identifier: agent, waiting: count, held: reason } of participants) {
    if (reason !== "cap" && reason !== "earlier_run") continue;
    needs.push({ id, agent, task: null, kind: "held", count, reason, actions: ["continue", "interrupt"] });
  }
  return needs;
}
