// The list of all rooms. Those that need the human come first.

import { h } from "preact";
import { HubLostBanner } from "../frame/banners.js";
import { Settings, useTitle } from "../frame/sidebar.js";
import { SignedOut } from "../frame/signed-out.js";
import { countNeedsIn, isHubLost, roomList } from "../room/hub.js";
import { connection } from "../room/state.js";
import { emptyState, viewHeader } from "../ui/labels.js";
import { placeholder } from "../ui/loading.js";
import { Toast } from "../ui/toast.js";
import { RoomCard } from "./room-card.js";

export function ListPage() {
  return connection.value === "signed out" ? h(SignedOut, {}) : h(RoomList, {});
}

function RoomList() {
  const { rooms, isComplete } = roomList.value;
  const count = countNeedsIn(rooms);
  useTitle(count > 0 ? `(${count}) All rooms` : "All rooms");

  const byName = rooms.toSorted((one, other) => one.name.localeCompare(other.name));
  const content = h(
    "div",
    { class: "room-list" },
    ["Needs you", "Open, or with tasks", "Others"].map((title) => roomGroup(title, byName)),
    !isComplete && !isHubLost.value && placeholder(undefined),
    isComplete && rooms.length === 0 && noRooms(),
  );
  const banners = h("div", { role: "alert", class: "stack" }, isHubLost.value && h(HubLostBanner, {}));
  const header = viewHeader("All rooms", h(Settings, {}));
  return [h("main", {}, banners, h("section", {}, header, h("div", { class: "scroller" }, content))), h(Toast, {})];
}

/** @param {Server.RoomSummary} room */
function groupOf(room) {
  if (room.needs.length > 0) return "Needs you";
  return room.isAtRest ? "Others" : "Open, or with tasks";
}

/**
 * @param {string} title
 * @param {Server.RoomSummary[]} allRooms
 */
function roomGroup(title, allRooms) {
  const rooms = allRooms.filter((room) => groupOf(room) === title);
  const cards = rooms.map((room) => h(RoomCard, { key: room.key, room }));
  return (
    rooms.length > 0 && h("section", { key: title, class: "stack", "aria-label": title }, h("h2", {}, title), cards)
  );
}

function noRooms() {
  return emptyState("No rooms yet", "In a project's folder, ", h("code", {}, "agent-room trio"), " opens its room.");
}
