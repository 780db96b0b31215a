// Agents that a usage limit or an error has stopped. The room asks the human nothing about these, but they may want to
// give the work to another agent. A card can be dismissed.

import { h } from "preact";
import { agents, status } from "../room/state.js";
import { readStored, store } from "../room/storage.js";
import { agentHref } from "../team/members.js";
import { Button } from "../ui/controls.js";
import { DATE_AND_TIME_FORMAT } from "../ui/format.js";
import { mutedParagraph, speakerName, taskLink } from "../ui/labels.js";

export function stoppedAgents() {
  return agents().filter((member) => stopOf(member) && stopOf(member) !== readStored(`dismissed/${member.id}`));
}

/** @param {Server.Member} member */
export function stoppedAgentCard(member) {
  const headline = member.usageLimit ? "is at a usage limit" : "has failed";
  const details = member.usageLimit ? usageLimitDetails(member.usageLimit) : failureDetails(member);
  const open = h("a", { class: "button", href: agentHref(member.identifier) }, "Open the agent");
  const dismiss = h(Button, { action: () => store(`dismissed/${member.id}`, stopOf(member)) }, "Dismiss");
  return h(
    "article",
    { key: member.id, class: "card need" },
    h("header", {}, speakerName(`@${member.identifier}`), h("span", {}, headline)),
    details,
    h("div", { class: "actions" }, open, dismiss),
  );
}

/**
 * A time that tells one stop of an agent from the next, or nothing if it has not stopped.
 * @param {Server.Member} member
 */
function stopOf({ usageLimit, agent }) {
  return usageLimit?.until ?? (agent?.state === "failed" ? agent.since : undefined);
}

/** @param {Server.UsageLimit} limit */
function usageLimitDetails({ until, isGuess }) {
  const time = DATE_AND_TIME_FORMAT.format(new Date(until));
  const held = status.value.tasks.filter((task) => task.heldUntil === until);
  const items = held.map((task) => h("li", {}, taskLink(task.number), ` ${task.title}`));
  return [
    h("p", {}, isGuess ? `The room tries it again at ${time}.` : `Its work goes on by itself at ${time}.`),
    held.length > 0 && [
      mutedParagraph("To go on sooner, open a task and run it with another agent."),
      h("ul", {}, items),
    ],
  ];
}

/** @param {Server.Member} member */
function failureDetails({ agent }) {
  return [h("p", {}, agent?.detail), mutedParagraph("Once that is solved, mention it again. Or ask another agent.")];
}
