// What several views say about agents.

import { h } from "preact";
import { agents } from "../room/state.js";
import { viewHref } from "../ui/address.js";
import { shellCommand } from "../ui/shell-command.js";

/** @type {Server.Mode[]} */
export const MODES = ["mentioned", "people", "agents", "everyone", "silent"];

/**
 * What an agent is doing if the room runs it, and otherwise whether the member is online.
 * @param {Server.Member} member
 */
export function stateOf(member) {
  return member.agent?.state ?? member.status;
}

/**
 * Whether the agent is in a turn that takes corrections. A shell's command takes none.
 * @param {Server.Member} member
 */
export function canBeSteered({ agent, runner }) {
  return runner !== "shell" && (agent?.state === "working" || agent?.state === "needs_you");
}

/** @param {Server.Handle} agent */
export function agentHref(agent) {
  return viewHref("team", { agent });
}

export function howToStartAgents() {
  const trio = h("code", {}, "trio");
  return [
    "In a terminal, this starts the team file's agents. With no such file, put ",
    trio,
    " for ",
    h("code", {}, "up"),
    ". ",
    shellCommand(["up"]),
  ];
}

/**
 * How an agent comes back whose pane has been closed.
 * @param {Server.Member} member
 */
export function howToBringBack({ identifier, runner }) {
  if (runner === "remote") return ["Start it again on its own machine, with ", h("code", {}, "agent-room run"), "."];
  if (runner === "unmanaged") return "The room does not run it. It is back when its own program joins again.";
  return ["In a terminal, this brings it back: ", shellCommand(["add", identifier, "--resume"])];
}

/** The handles of the agents that can be given a task. */
export function assignableAgents() {
  const assignable = agents().filter((member) => member.runner !== "shell");
  return assignable.map((member) => member.identifier);
}
