// The team view: a small card for each agent, so that all can be seen at a glance, or one agent with its whole terminal.

import { h } from "preact";
import { useEffect } from "preact/hooks";
import { agents, isStatusKnown, status } from "../room/state.js";
import { setWantsScreens } from "../room/stream.js";
import { emptyState, mutedText, viewHeader } from "../ui/labels.js";
import { placeholder } from "../ui/loading.js";
import { AbsentAgents } from "./absent-agents.js";
import { AgentCard } from "./agent-card.js";
import { useAgentChoices } from "./choices.js";
import { howToStartAgents } from "./members.js";

/** So many agents fit into one row of cards on a laptop, and each card can then show more of its terminal. */
const AGENTS_IN_ONE_ROW = 3;
const PREVIEW_ROWS = { oneRow: 30, severalRows: 10 };

/** @param {ViewProps} props */
export function TeamView({ params }) {
  useScreensWhileVisible();
  const everyone = agents().sort((a, b) => sortRank(a) - sortRank(b));
  const chosen = everyone.find((member) => member.identifier === params.get("agent"));
  const previewRows = everyone.length <= AGENTS_IN_ONE_ROW ? PREVIEW_ROWS.oneRow : PREVIEW_ROWS.severalRows;
  const absent = (useAgentChoices() ?? []).filter((choice) => choice.isInTeamFile && !choice.isInRoom);
  // An agent that has left the room still has its card, and is added again from there.
  const withoutCard = absent.filter(({ handle }) => !everyone.some((member) => member.identifier === handle));

  /** @param {Server.Member} member */
  function card(member) {
    const canBeAdded = absent.some(({ handle, obstacle }) => handle === member.identifier && !obstacle);
    return h(AgentCard, { key: member.id, member, canBeAdded, previewRows: chosen ? undefined : previewRows });
  }

  const cards = h("div", { class: "grid" }, (chosen ? [chosen] : everyone).map(card));
  const noAgentsHint = isStatusKnown() ? emptyState("No agent is here", howToStartAgents()) : placeholder(undefined);
  return [
    viewHeader("Team", chosen ? h("a", { href: "#team" }, "← Everyone") : mutedText(describePeopleOnline())),
    h(
      "div",
      { class: "scroller" },
      everyone.length > 0 ? cards : noAgentsHint,
      !chosen && h(AbsentAgents, { choices: withoutCard }),
    ),
  ];
}

/** Relays send their terminals only while someone can see them. */
function useScreensWhileVisible() {
  useEffect(() => {
    function askIfVisible() {
      setWantsScreens(!document.hidden);
    }

    askIfVisible();
    document.addEventListener("visibilitychange", askIfVisible);
    return () => {
      document.removeEventListener("visibilitychange", askIfVisible);
      setWantsScreens(false);
    };
  }, []);
}

/**
 * Agents with a terminal come first, then headless agents, and then those that the room does not run.
 * @param {Server.Member} member
 */
function sortRank(member) {
  if (!member.agent) return 2;
  return member.runner === "headless" ? 1 : 0;
}

function describePeopleOnline() {
  const people = status.value.participants.filter((member) => member.type === "human" && member.status === "online");
  if (people.length === 0) return "";
  return `In a terminal: ${people.map((person) => `@${person.identifier}`).join(", ")}`;
}
