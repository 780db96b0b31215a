// The team view: a grid with a card for each agent, or one agent's card alone.

import { agents, screens, status } from "../../room/state.js";
import { h, syncChildren } from "../ui/dom.js";
import { emptyState, viewHeader } from "../ui/labels.js";
import { AgentCard } from "./agent-card.js";
import { howToStartAgents, stateOf } from "./members.js";

const CLOCK_TICK_MS = 1000;

export class TeamView {
  #grid = h("div", { className: "grid" });
  #noAgentsHint = emptyState("No agent is here", ...howToStartAgents());
  #peopleOnline = h("span", { className: "muted" });
  #backLink = h("a", { href: "#team" }, "← Everyone");
  element = h(
    "section",
    {},
    viewHeader("Team", this.#peopleOnline, this.#backLink),
    h("div", { className: "scroller" }, this.#grid, this.#noAgentsHint),
  );

  /** @type {Map<string, AgentCard>} */
  #cardsByKey = new Map();
  /**
   * The agent that the address asks to see alone.
   * @type {Server.Handle | null}
   */
  #chosenAgent = null;
  #clockTimer = 0;

  constructor() {
    status.subscribe(() => this.#refresh());
    screens.subscribe(() => this.#refresh());
  }

  /** @param {URLSearchParams} params */
  show(params) {
    this.#chosenAgent = params.get("agent");
    this.#refresh();
  }

  #refresh() {
    if (this.element.hidden) return;
    const chosen = agents().find((member) => member.identifier === this.#chosenAgent);
    const shown = chosen ? [chosen] : agents().sort((a, b) => sortRank(a) - sortRank(b));
    syncChildren(this.#grid, shown, cardKey, (member) => this.#cardFor(member).element);
    for (const member of shown) {
      this.#cardFor(member).update(member);
    }
    this.#grid.classList.toggle("single", Boolean(chosen));
    this.#backLink.hidden = !chosen;
    this.#noAgentsHint.hidden = shown.length > 0;
    this.#peopleOnline.textContent = describePeopleOnline();

    // A working agent's card shows how long it has been working.
    clearTimeout(this.#clockTimer);
    if (shown.some((member) => stateOf(member) === "working")) {
      this.#clockTimer = setTimeout(() => this.#refresh(), CLOCK_TICK_MS);
    }
  }

  /** @param {Server.Member} member */
  #cardFor(member) {
    const key = cardKey(member);
    const card = this.#cardsByKey.get(key) ?? new AgentCard(member);
    this.#cardsByKey.set(key, card);
    return card;
  }
}

/**
 * The key has every fact that a card is built from, so a change in one of them makes a new card.
 * @param {Server.Member} member
 */
function cardKey(member) {
  return [member.id, member.client, member.runner, member.folder, Boolean(member.agent)].join();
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
