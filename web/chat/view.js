// The chat view: its header, its timeline or a search's results, the cards that need the human, and the composer.

import { h } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { NeedList } from "../needs/list.js";
import { errorMessage, session } from "../room/http.js";
import { agents, isStatusKnown, newEntries, status } from "../room/state.js";
import { SearchResults } from "../search/results.js";
import { howToStartAgents } from "../team/members.js";
import { goTo, viewHref } from "../ui/address.js";
import { useLoaded } from "../ui/loading.js";
import { runAndReport } from "../ui/toast.js";
import { Composer } from "./composer.js";
import { DropZone } from "./file-input.js";
import { ChatHeader } from "./header.js";
import { output } from "./outbox.js";
import { Timeline } from "./timeline.js";

const KEYS_HELP =
  "Enter sends, Shift+Enter starts a new line, and Up recalls what you sent. " +
  "To send a line that starts like a command, put a space before it.";
const MAX_ANNOUNCED_LENGTH = 300;

/** @param {ViewProps & {history: import("./history.js").ChatHistory, isShown: boolean}} props */
export function ChatView({ params, history, isShown }) {
  const query = params.get("find") ?? "";
  const foundId = params.get("message");
  const filter = { from: params.get("from") ?? undefined, hideLines: params.get("notices") === "off" };
  const { error } = useLoaded(
    () => (foundId ? history.showAround(foundId) : history.showNewest(filter)),
    foundId ?? JSON.stringify(filter),
  );

  const field = useRef(/** @type {HTMLTextAreaElement | null} */ (null));
  useLayoutEffect(() => {
    // On a phone, the keyboard would cover what there is to read.
    if (isShown && matchMedia("(pointer: fine)").matches) field.current?.focus();
  }, [isShown]);

  function showLatest() {
    return foundId ? goTo("#chat") : history.showNewest();
  }

  /** @param {string} line */
  function handleLocally(line) {
    if (runPageCommand(line)) return true;
    // Someone who has just written wants to see the replies, so the chat shows everyone's newest messages.
    if (query || foundId || filter.from) goTo(viewHref("chat", { notices: params.get("notices") }));
    if (!foundId && !filter.from) runAndReport(() => history.showNewest());
    return false;
  }

  const speakerNames = namesOfSpeakers(history);
  const scope = { from: filter.from && speakerNames.get(filter.from) };
  return [
    h(ChatHeader, { params, speakerNames }),
    error !== undefined && h("p", { class: "banner" }, `That cannot be shown: ${errorMessage(error)}`),
    h(Timeline, { history, foundId, foundWords: params.get("words") ?? "", hidden: query !== "", showLatest }),
    query !== "" && h(SearchResults, { query, scope }),
    isShown && h(NeedList, { needs: status.value.needs }),
    noAgentsHint(),
    h(Composer, { field, handleLocally }),
    h(DropZone, {}),
    h(Announcer, {}),
  ];
}

/**
 * Carries out the commands that only change what the page shows.
 * @param {string} line
 * @returns {boolean} whether the line was such a command
 */
function runPageCommand(line) {
  const parts = /^(?<command>\/\w+)(?: +(?<argument>.+))?$/.exec(line)?.groups;
  const command = parts?.command.toLowerCase();
  if (command === "/search" && parts?.argument) goTo(viewHref("chat", { find: parts.argument }));
  else if (command === "/who") goTo("#team");
  else if (command === "/help") output.value = { text: helpText(), isWarning: false };
  else return false;
  return true;
}

function helpText() {
  const lines = session.commands.map((command) => {
    const synopsis = `${command.name} ${command.usage}`.trim();
    return `${synopsis}: ${command.purpose}`;
  });
  return [...lines, KEYS_HELP].join("\n");
}

/** @param {import("./history.js").ChatHistory} history */
function namesOfSpeakers(history) {
  const names = new Map([[session.id, session.name], ...history.speakerNames.value]);
  for (const member of status.value.participants) names.set(member.id, member.identifier);
  return names;
}

function noAgentsHint() {
  if (!isStatusKnown() || agents().some((member) => member.status === "online")) return null;
  return h("p", { class: "muted no-agents" }, "No agent is here, though a task needs none. ", howToStartAgents());
}

/** A hidden element from which a screen reader reads the start of each new message. */
function Announcer() {
  const announcement = useRef("");
  const newest = newEntries.value.findLast((entry) => entry.kind === "message");
  if (newest) {
    const text = newest.tokens.filter((token) => typeof token === "string").join("");
    announcement.current = `${newest.message.senderName}: ${text.slice(0, MAX_ANNOUNCED_LENGTH)}`;
  }
  return h("p", { class: "visually-hidden", "aria-live": "polite" }, announcement.current);
}
