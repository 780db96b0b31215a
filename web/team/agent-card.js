// One agent in the team view: its state, its controls and its terminal.

import { h } from "preact";
import { useEffect, useState } from "preact/hooks";
import { session } from "../room/http.js";
import { screens } from "../room/state.js";
import { DATE_AND_TIME_FORMAT, TIME_FORMAT, formatDuration, formatUsage, joinFacts } from "../ui/format.js";
import { badge, speakerName, tag } from "../ui/labels.js";
import { AddButton } from "./absent-agents.js";
import { AgentControls } from "./agent-controls.js";
import { agentHref, howToBringBack, stateOf } from "./members.js";
import { Screen } from "./screen.js";
import { AgentSteering } from "./steering.js";
import { Terminal } from "./terminal.js";

const CLOCK_TICK_MS = 1000;

/**
 * @typedef {object} AgentCardProps
 * @property {Server.Member} member
 * @property {boolean} canBeAdded the agent has left, and the team file can bring it back
 * @property {number} [previewRows] without this, the agent is shown alone
 */

/** @param {AgentCardProps} props */
export function AgentCard({ member, canBeAdded, previewRows }) {
  const handle = member.identifier;
  const isHeadless = member.runner === "headless";
  const name = h("h2", {}, h("a", { href: agentHref(handle) }, speakerName(`@${handle}`)));
  const kind = tag(isHeadless ? `${member.client}, headless` : member.client);
  const isAway = !member.agent && member.status === "offline";
  return h(
    "article",
    { class: previewRows ? "card agent-card small" : "card agent-card" },
    h("header", {}, name, kind, badge(stateOf(member))),
    h(Activity, { member }),
    member.role && h("p", { class: "role" }, member.role),
    h(AgentControls, { member }),
    !previewRows && h(AgentSteering, { member }),
    isAway && h("p", { class: "muted" }, howToBringBack(member)),
    isAway && canBeAdded && h(AddButton, { handle, label: `Add @${handle} again, headless` }),
    member.agent && !isHeadless && h(AgentTerminal, { member, previewRows }),
  );
}

/** @param {{member: Server.Member, previewRows?: number}} props */
function AgentTerminal({ member, previewRows }) {
  const handle = member.identifier;
  const screen = h(Screen, { contents: screens.value.get(member.id), lastRows: previewRows });
  if (previewRows) {
    return h("a", { class: "terminal-screen", href: agentHref(handle), title: `Open @${handle}'s terminal` }, screen);
  }
  // Only an agent on the server's own machine has a folder.
  return h(Terminal, { agent: handle, canType: session.canType && Boolean(member.folder) }, screen);
}

/** @param {{member: Server.Member}} props */
function Activity({ member: { agent, step, waiting, held, mayCall, usageLimit, sandbox } }) {
  const isWorking = agent?.state === "working";
  useTicks(isWorking);
  const holdReason = held ? ` (${held.replace("_", " ")})` : "";
  const text = joinFacts(
    isWorking && `for ${formatDuration((Date.now() - Date.parse(agent.since)) / 1000)}`,
    isWorking && step ? `${step.kind} ${step.text}` : agent?.detail,
    waiting > 0 && `${waiting} waiting${holdReason}`,
    usageLimit && `held by a usage limit until ${DATE_AND_TIME_FORMAT.format(new Date(usageLimit.until))}`,
    formatUsage([agent]),
    sandbox && "sandboxed",
    mayCall && `may call ${mayCall.map((name) => `@${name}`).join(", ")}`,
  );
  const since = agent && `since ${TIME_FORMAT.format(new Date(agent.since))}`;
  return h("p", { class: "muted activity", title: text }, text || since);
}

/**
 * Draws the component again each second.
 * @param {boolean} isTicking
 */
function useTicks(isTicking) {
  const [, setTime] = useState(0);
  useEffect(() => {
    if (!isTicking) return;
    const timer = setInterval(() => setTime(Date.now()), CLOCK_TICK_MS);
    return () => clearInterval(timer);
  }, [isTicking]);
}
