// One room in the list of all rooms.

import { h } from "preact";
import { goToRoom, pathOf } from "../room/hub.js";
import { viewHref } from "../ui/address.js";
import { formatCount } from "../ui/format.js";
import { badge, mutedParagraph, mutedText, speakerName, tag } from "../ui/labels.js";
import { runAndReport } from "../ui/toast.js";

const MAX_NEEDS_SHOWN = 5;
/** @type {Record<Server.ServerState, string>} */
const SERVER_LABELS = { open: "open", closed: "closed", died: "its server has died", silent: "not answering" };

/** @param {{room: Server.RoomSummary}} props */
export function RoomCard({ room }) {
  const header = h("header", {}, h("h3", {}, roomLink(room, "chat", room.name)), tag(SERVER_LABELS[room.server]));
  return h(
    "article",
    { class: room.needs.length > 0 ? "card room need" : "card room" },
    h("div", { class: "room-title" }, header, mutedParagraph(room.folder)),
    room.problems.map((problem) => h("p", { class: "caution" }, problem)),
    needList(room),
    h("div", { class: "actions" }, room.agents.map(agentState)),
    room.tasks.length > 0 && taskCounts(room),
  );
}

/**
 * A plain click also opens the room. In a new tab, a closed room asks first.
 * @param {Server.RoomSummary} room
 * @param {ViewName} view
 * @param {string} label
 */
function roomLink(room, view, label) {
  /** @param {MouseEvent} event */
  function onClick(event) {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    runAndReport(() => goToRoom(pathOf(room), viewHref(view)));
  }

  return h("a", { href: `${pathOf(room)}/${viewHref(view)}`, onClick }, label);
}

/** @param {Server.RoomSummary} room */
function needList(room) {
  const lines = room.needs.slice(0, MAX_NEEDS_SHOWN).map(({ task, description }) => {
    return task === null ? description : `Task ${task}: ${description}`;
  });
  if (room.needs.length > MAX_NEEDS_SHOWN) lines.push(`and ${room.needs.length - MAX_NEEDS_SHOWN} more`);
  const items = lines.map((line) => h("li", {}, roomLink(room, "needs", line)));
  return h("ul", {}, items);
}

/** @param {Server.AgentSummary} agent */
function agentState({ name, state, isAtUsageLimit }) {
  const stateBadge = isAtUsageLimit ? badge("held", "usage limit") : state && badge(state);
  return h("span", { key: name }, speakerName(`@${name}`), " ", stateBadge);
}

/** @param {Server.RoomSummary} room */
function taskCounts(room) {
  const total = room.tasks.reduce((sum, [, count]) => sum + count, 0);
  const link = roomLink(room, "tasks", formatCount(total, "task"));
  const badges = room.tasks.map(([state, count]) => badge(state, `${count} ${state}`));
  const areWaiting = room.server !== "open" && room.tasks.some(([state]) => state === "queued" || state === "working");
  return h("div", { class: "actions" }, link, badges, areWaiting && mutedText("They go on once the room is open."));
}
