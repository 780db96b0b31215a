// The buttons of one task.

import { h } from "preact";
import { useState } from "preact/hooks";
import { assignableAgents } from "../team/members.js";
import { Button, Select, option } from "../ui/controls.js";
import { useConfirmationAdvice } from "./confirmation.js";
import { agentsInRole, otherRoleOf, roleOfRerun } from "./roles.js";
import { cancelTask, closeTask, landTask, openPullRequest, rerunTask } from "./routes.js";
import { canRerun, isFinal } from "./states.js";

/** @param {{task: Server.Task}} props */
export function TaskControls({ task }) {
  const { number, state } = task;
  const [choice, setChoice] = useState("");
  const { advice, adviseOnRefusal } = useConfirmationAdvice();
  const candidates = rerunCandidates(task);
  const agent = candidates.find(({ agent, disabled }) => agent === choice && !disabled)?.agent;

  function land() {
    return adviseOnRefusal(landTask(number), ["task", "land", String(number)], []);
  }

  function pullRequest() {
    return adviseOnRefusal(openPullRequest(number), ["task", "land", String(number), "--pr"], []);
  }

  function rerun() {
    const command = ["task", "rerun", String(number), ...(agent ? ["--agent", agent] : [])];
    return adviseOnRefusal(rerunTask(number, agent), command, []);
  }

  const agentSelect = h(
    Select,
    { label: "Who runs it again", value: agent ?? "", onChange: setChoice },
    option("", task.flow ? "with the same roles" : "with the same agent"),
    candidates.map(({ agent, label, disabled }) => h("option", { key: agent, value: agent, disabled }, label)),
  );
  const buttons = h(
    "div",
    { class: "actions" },
    // When a task needs the human, its card has the button.
    task.canLand && state !== "needs-you" && h(Button, { class: "primary", action: land }, "Land"),
    task.canLand &&
      h(Button, { action: pullRequest }, task.pullRequest ? "Update the pull request" : "Open a pull request"),
    canRerun(task) && h("div", { class: "actions" }, h(Button, { action: rerun }, "Run again"), agentSelect),
    !isFinal(state) && h(Button, { class: "danger", action: () => cancelTask(number) }, "Cancel"),
    isFinal(state) && state !== "closed" && h(Button, { action: () => closeTask(number) }, "Close"),
  );
  return [buttons, advice];
}

/**
 * The other agents that could take the task over, or one role of its flow.
 * @param {Server.Task} task
 */
function rerunCandidates(task) {
  const agents = assignableAgents();
  if (!task.flow) return agents.map((agent) => ({ agent, label: `with @${agent}`, disabled: false }));
  const role = roleOfRerun(task);
  if (!role) return [];
  const others = agents.filter((agent) => !agentsInRole(task, role).includes(agent));
  return others.map((agent) => {
    const otherRole = otherRoleOf(task, agent, role);
    const label = otherRole ? `@${agent} is the ${otherRole}` : `with @${agent} as the ${role}`;
    return { agent, label, disabled: Boolean(otherRole) };
  });
}
