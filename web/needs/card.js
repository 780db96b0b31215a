// The card for one need. The need's kind chooses the words.

import { h } from "preact";
import { useMemo } from "preact/hooks";
import { agents, status } from "../room/state.js";
import { howToBringBack } from "../team/members.js";
import { formatCount } from "../ui/format.js";
import { mutedParagraph, speakerName, taskLink } from "../ui/labels.js";
import { Markdown } from "../ui/markdown.js";
import { NeedActions } from "./actions.js";
import { permissionDetails } from "./permission.js";

/** @param {{need: Server.Need, disabled: boolean}} props */
export function NeedCard({ need, disabled }) {
  // A request can have thousands of lines, and the status changes often.
  const { headline, details } = useMemo(() => describe(need), [JSON.stringify(need)]);
  const link = need.task !== null && taskLink(need.task);
  const header = h("header", {}, speakerName(`@${need.agent}`), h("span", {}, headline), link);
  return h("article", { class: "card need" }, header, details, h(NeedActions, { need, disabled }));
}

/**
 * @param {Server.Need} need
 * @returns {{headline: string, details: Child}} the headline follows the agent's name
 */
function describe(need) {
  switch (need.kind) {
    case "permission":
      return describePermission(need, need.request, need.summary);
    case "dialog":
      return { headline: "needs you in its terminal", details: h("p", {}, need.summary) };
    case "question":
      return { headline: "needs a decision", details: [taskTitle(need), h(Markdown, { text: need.question })] };
    case "verdict": {
      const link = need.task !== null && taskLink(need.task, "Read its answers");
      return { headline: "gave no clear verdict", details: [taskTitle(need), h("p", {}, link)] };
    }
    case "stalled":
      return { headline: "cannot go on", details: [taskTitle(need), h("p", {}, need.reason)] };
    case "landing":
      return { headline: "cannot land its task", details: [taskTitle(need), h("p", {}, need.reason)] };
    case "held": {
      const reason =
        need.reason === "cap" ? "The agents have reached the hand-off limit." : "The room was closed meanwhile.";
      return { headline: `has ${formatCount(need.count, "mention")} held`, details: h("p", {}, reason) };
    }
    case "absent":
      return describeAbsence(need.agent, need.reason, need.count);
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
  const details = request ? permissionDetails(request) : h("pre", {}, summary);
  const label = request?.label ? ` (${request.label})` : "";
  const question = h("p", { class: "question" }, need.description);
  return { headline: `asks for permission${label}`, details: [details, question] };
}

/**
 * @param {Server.Handle} agent
 * @param {Server.Reason} reason
 * @param {number} count
 */
function describeAbsence(agent, reason, count) {
  const waiting = `with ${formatCount(count, "mention")} waiting`;
  if (reason === "exited") return { headline: `has exited, ${waiting}`, details: null };
  const member = agents().find((member) => member.identifier === agent);
  return { headline: `has left, ${waiting}`, details: member && h("p", {}, howToBringBack(member)) };
}

/** @param {Server.Need} need */
function taskTitle(need) {
  const task = status.value.tasks.find((task) => task.number === need.task);
  return mutedParagraph(task?.title);
}
