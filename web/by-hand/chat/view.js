// The chat view: its filters, its timeline, the cards that need the human, and the composer.

import { NeedList } from "../needs/list.js";
import { session } from "../../room/http.js";
import { agents, newEntries, status } from "../../room/state.js";
import { howToStartAgents, stateOf } from "../team/members.js";
import { runAndReport, setOptions } from "../ui/controls.js";
import { h, syncChildren } from "../ui/dom.js";
import { badge, viewHeader, viewHref } from "../ui/labels.js";
import { Search, hrefInArchive, hrefInThisRoom } from "../ui/search.js";
import { Composer } from "./composer.js";

const KEYS_HELP =
  "Enter sends, Shift+Enter starts a new line, and Up recalls what you sent. " +
  "To send a line that starts like a command, put a space before it.";
const MAX_ANNOUNCED_LENGTH = 300;
/** The value of the speaker filter that shows every speaker. */
const EVERYONE = "";

export class ChatView {
  #speakerFilter = h("select", { ariaLabel: "Speaker" });
  #noticesCheckbox = h("input", { type: "checkbox", checked: true });
  #composer = new Composer((line) => this.#handleLine(line));
  #timeline;
  #search;

  /** @param {import("./timeline.js").Timeline} timeline */
  constructor(timeline) {
    this.#timeline = timeline;
    this.#search = new Search({
      view: "chat",
      label: "Search",
      content: timeline.element,
      scope: () => ({ from: this.#chosenSpeakerName() }),
      hrefOf: (hit) => hrefInThisRoom(hit) ?? hrefInArchive(hit),
    });
    this.#speakerFilter.onchange = () => this.#applyFilters();
    this.#noticesCheckbox.onchange = () => this.#applyFilters();
    // Scrolling back can bring in new speakers, so the list is also updated just before it opens.
    this.#speakerFilter.onfocus = () => this.#updateSpeakerOptions();
    this.#speakerFilter.onpointerdown = () => this.#updateSpeakerOptions();
    status.subscribe(() => this.#updateSpeakerOptions());

    const noticesLabel = h("label", {}, this.#noticesCheckbox, "Notices");
    const tools = h("div", { className: "tools" }, this.#search.form, this.#speakerFilter, noticesLabel);
    this.element = h(
      "section",
      { className: "chat" },
      viewHeader(session.room, agentStates(), tools),
      timeline.element,
      this.#search.results,
      new NeedList().element,
      noAgentsHint(),
      this.#composer.element,
      screenReaderAnnouncer(),
    );
  }

  /** @param {URLSearchParams} params */
  async show(params) {
    // On a phone, the keyboard would cover what there is to read.
    if (matchMedia("(pointer: fine)").matches) this.#composer.focus();
    const query = params.get("find");
    if (query) await this.#search.find(query);
    const messageId = params.get("message");
    if (messageId) {
      this.#speakerFilter.value = EVERYONE;
      this.#noticesCheckbox.checked = true;
      await Promise.all([this.#search.find(""), this.#timeline.showAround(messageId, params.get("words") ?? "")]);
    }
  }

  #chosenSpeakerName() {
    if (this.#speakerFilter.value === EVERYONE) return undefined;
    return this.#speakerFilter.selectedOptions[0].text.replace(/^@/, "");
  }

  #applyFilters() {
    const filter = { from: this.#speakerFilter.value || undefined, hideLines: !this.#noticesCheckbox.checked };
    runAndReport(() => Promise.all([this.#search.find(), this.#timeline.showNewest(filter)]));
  }

  #updateSpeakerOptions() {
    const namesById = new Map([[session.id, session.name], ...this.#timeline.speakerNames]);
    for (const member of status.value.participants) {
      namesById.set(member.id, member.identifier);
    }
    const speakers = [...namesById].map(([id, name]) => ({ value: id, label: `@${name}` }));
    setOptions(this.#speakerFilter, [{ value: EVERYONE, label: "Everyone" }, ...speakers]);
  }

  /**
   * Carries out the commands that only change what the page shows.
   * @param {string} line
   * @returns {boolean} whether the line was such a command, and so is not to be sent
   */
  #handleLine(line) {
    const parts = /^(?<command>\/\w+)(?: +(?<argument>.+))?$/.exec(line)?.groups;
    const command = parts?.command.toLowerCase();
    if (command === "/search" && parts?.argument) {
      this.#search.find(parts.argument);
      return true;
    }
    this.#search.find("");
    if (command === "/who") {
      location.hash = "#team";
      return true;
    }
    if (command === "/help") {
      this.#composer.showOutput(helpText());
      return true;
    }
    this.#showReplies();
    return false;
  }

  /** Someone who has just written wants to see the replies, so the chat shows everyone's newest messages. */
  #showReplies() {
    if (this.#speakerFilter.value === EVERYONE) {
      runAndReport(() => this.#timeline.scrollToNewest());
    } else {
      this.#speakerFilter.value = EVERYONE;
      this.#applyFilters();
    }
  }
}

function helpText() {
  const lines = session.commands.map((command) => {
    const synopsis = `${command.name} ${command.usage}`.trim();
    return `${synopsis}: ${command.purpose}`;
  });
  return [...lines, KEYS_HELP].join("\n");
}

/** A row with the state of each agent that the room runs. */
function agentStates() {
  const row = h("div", { className: "agent-states" });
  status.subscribe(() => {
    const running = agents().filter((member) => member.agent);
    syncChildren(row, running, (member) => `${member.id} ${stateOf(member)}`, agentStateLink);
  });
  return row;
}

/** @param {Server.Member} member */
function agentStateLink(member) {
  const state = stateOf(member);
  const label = `@${member.identifier} ${state.replace("_", " ")}`;
  return h("a", { href: viewHref("team", { agent: member.identifier }) }, badge(state, label));
}

function noAgentsHint() {
  const text = ["No agent is here. ", ...howToStartAgents(), " A task needs neither."];
  const hint = h("p", { className: "muted no-agents" }, ...text);
  status.subscribe(({ seq, participants }) => {
    const isStatusKnown = seq >= 0;
    const hasAgent = participants.some((member) => member.type === "agent" && member.status === "online");
    hint.hidden = !isStatusKnown || hasAgent;
  });
  return hint;
}

/** A hidden element from which a screen reader reads the start of each new message. */
function screenReaderAnnouncer() {
  const announcer = h("p", { className: "visually-hidden", ariaLive: "polite" });
  newEntries.subscribe((entries) => {
    const newest = entries.findLast((entry) => entry.kind === "message");
    if (!newest) return;
    const text = newest.tokens.filter((token) => typeof token === "string").join("");
    announcer.textContent = `${newest.message.senderName}: ${text.slice(0, MAX_ANNOUNCED_LENGTH)}`;
  });
  return announcer;
}
