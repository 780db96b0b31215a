// The hub's side: the list of all rooms, and opening one. Only a browser that `web --all` has signed in has these.

import { signal } from "@preact/signals";
import { EventStream } from "./event-stream.js";
import { ROOM_PATH, fetchJson, isSignedOutStatus } from "./http.js";
import { connection } from "./state.js";

export const LIST_PATH = "/all";
export const isListPage = location.pathname === LIST_PATH;
export const isInHub = isListPage || ROOM_PATH !== "";

export const roomList = signal({ rooms: /** @type {Server.RoomSummary[]} */ ([]), isComplete: false });
/** Whether the hub has stopped answering, so that the list may be out of date. */
export const isHubLost = signal(false);

export function followRoomList() {
  const stream = new EventStream({
    url: () => `${LIST_PATH}/live`,
    onUpdates: applyUpdates,
    onEnd,
    isWanted: () => connection.value !== "signed out",
  });
  stream.follow();
}

/** @param {Server.RoomSummary} room */
export function pathOf(room) {
  return `/r/${room.key}`;
}

/** @param {string} roomPath */
export function openRoom(roomPath) {
  return fetchJson(`${roomPath}/open`, { method: "POST" });
}

/**
 * Goes to a room that the human has chosen, and opens it if it is closed.
 * @param {string} roomPath
 * @param {string} view such as `#needs`
 */
export async function goToRoom(roomPath, view) {
  if (isInHub) await openRoom(roomPath);
  location.assign(`${roomPath}/${view}`);
}

/** @param {Server.RoomSummary[]} rooms */
export function countNeedsIn(rooms) {
  return rooms.reduce((count, room) => count + room.needs.length, 0);
}

/** @param {number | undefined} refusal */
function onEnd(refusal) {
  isHubLost.value = true;
  if (isSignedOutStatus(refusal)) connection.value = "signed out";
}

/** @param {Server.HubUpdate[]} updates */
function applyUpdates(updates) {
  for (const update of updates) {
    if ("list" in update) {
      isHubLost.value = false;
      roomList.value = update.list;
    } else {
      connection.value = "signed out";
    }
  }
}
