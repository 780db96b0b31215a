// What the team view and the chat both say about agents.

import { h } from "../ui/dom.js";

/** @type {Server.Mode[]} */
export const MODES = ["mentioned", "people", "agents", "everyone", "silent"];

/**
 * What an agent is doing if the room runs it, and otherwise whether the member is online.
 * @param {Server.Member} member
 */
export function stateOf(member) {
  return member.agent?.state ?? member.status;
}

export function howToStartAgents() {
  const trio = h("code", {}, "agent-room trio");
  const up = h("code", {}, "agent-room up");
  return ["In a terminal, ", trio, " or ", up, " brings them in."];
}
