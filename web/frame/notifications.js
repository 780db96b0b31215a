// The browser's own notifications, for a room that the human is not looking at. The room chooses their words.

import { effect, signal } from "@preact/signals";
import { h } from "preact";
import { ROOM_PATH, fetchJson, session } from "../room/http.js";
import { goToRoom, isInHub, isListPage, pathOf, roomList } from "../room/hub.js";
import { isStatusKnown, status } from "../room/state.js";
import { Button } from "../ui/controls.js";
import { runAndReport } from "../ui/toast.js";

const SETTING = "notifications";
/** What happens within this time goes into one notification. */
const GATHERING_MS = 1000;

const isOn = signal(readSetting());
/** For each room's path, the newest event when this tab first saw the room. What came before is no news. */
const firstSeqs = new Map();
/** For each room's path, the newest event that this tab has seen. */
const lastSeqs = new Map();
const gatheringRooms = new Set();

/** @typedef {{path: string, name: string, seq: number, firstNeed?: string}} WatchedRoom */

export function NotificationsButton() {
  if (!("Notification" in window)) return null;
  return h(Button, { class: "subtle", action: toggle }, `Notifications: ${isOn.value ? "on" : "off"}`);
}

export function startNotifications() {
  addEventListener("storage", () => (isOn.value = readSetting()));
  effect(() => watchedRooms().forEach(onRoomChanged));
}

function readSetting() {
  return localStorage.getItem(SETTING) === "on" && window.Notification?.permission === "granted";
}

async function toggle() {
  if (!isOn.value && (await Notification.requestPermission()) !== "granted") {
    throw new Error(
      "The browser allows no notifications here. Allow them in its settings; they need HTTPS or localhost.",
    );
  }
  localStorage.setItem(SETTING, isOn.value ? "off" : "on");
  isOn.value = readSetting();
}

/** @returns {WatchedRoom[]} */
function watchedRooms() {
  if (isInHub) {
    return roomList.value.rooms.map((room) => {
      return { path: pathOf(room), name: room.name, seq: room.seq, firstNeed: room.needs[0]?.description };
    });
  }
  return isStatusKnown() ? [{ path: ROOM_PATH, name: session.room, seq: status.value.seq }] : [];
}

/** @param {WatchedRoom} room */
function onRoomChanged(room) {
  if (!firstSeqs.has(room.path)) firstSeqs.set(room.path, room.seq);
  const hasChanged = room.seq !== (lastSeqs.get(room.path) ?? room.seq);
  lastSeqs.set(room.path, room.seq);
  if (!hasChanged) return;

  const isSeen = document.hasFocus() && (isListPage || room.path === ROOM_PATH);
  if (isSeen || !isOn.peek()) {
    localStorage.setItem(toldKey(room), String(room.seq));
  } else if (!gatheringRooms.has(room.path)) {
    gatheringRooms.add(room.path);
    setTimeout(() => {
      gatheringRooms.delete(room.path);
      // If the room cannot be asked now, its news comes with its next change. A phone's browser shows none at all.
      notify(room).catch(() => {});
    }, GATHERING_MS);
  }
}

/** @param {WatchedRoom} room */
async function notify(room) {
  const after = toldSeq(room);
  const news = await fetchNews(room, after);
  if (news === null) return;
  // Another tab has been quicker, and may have known less.
  if (toldSeq(room) !== after) return notify(room);

  localStorage.setItem(toldKey(room), String(news.seq));
  // Two tabs can still get here at once. The browser shows one notification for one tag.
  const notification = new Notification(news.title, { body: news.body, tag: `${toldKey(room)}/${after}` });
  notification.onclick = () => {
    window.focus();
    notification.close();
    runAndReport(() => goToRoom(room.path, news.view || "#chat"));
  };
}

/**
 * @param {WatchedRoom} room
 * @param {number} after
 * @returns {Promise<Server.News | null>}
 */
async function fetchNews({ path, name, seq, firstNeed }, after) {
  try {
    return await fetchJson(`${path}/rooms/${encodeURIComponent(name)}/page/news?after=${after}`);
  } catch (error) {
    // The room may have asked and closed while this computer slept. The list still has its question.
    if (firstNeed === undefined || seq <= after) throw error;
    return { title: `Room ${name} needs you`, body: firstNeed, view: "#needs", seq };
  }
}

/**
 * The newest event that any tab has shown the human, or told them of.
 * @param {WatchedRoom} room
 */
function toldSeq(room) {
  return Math.max(firstSeqs.get(room.path), Number(localStorage.getItem(toldKey(room))));
}

/**
 * Another room may have this address later, so the key has the project too.
 * @param {WatchedRoom} room
 */
function toldKey(room) {
  return `told/${room.path || session.project}/${room.name}`;
}
