// Following the room's live stream, until this browser is signed out.

import { EventStream } from "./event-stream.js";
import { CLOSED_STATUS, isSignedOutStatus, roomUrl } from "./http.js";
import { connection, newEntries, screens, status } from "./state.js";

/** The newest event that the page has seen. A new connection continues after it. */
let lastSeq = 0;
let wantsScreens = false;

const stream = new EventStream({
  url: () => roomUrl("page/live", { after: lastSeq, screens: wantsScreens }),
  onUpdates: applyUpdates,
  onEnd,
  isWanted: () => connection.value !== "signed out",
});

/** @param {boolean} isWanted whether the stream should carry the agents' terminals */
export function setWantsScreens(isWanted) {
  if (isWanted === wantsScreens) return;
  wantsScreens = isWanted;
  stream.onUrlChanged();
}

/** @param {number} seq the event after which to begin */
export function followRoom(seq) {
  lastSeq = seq;
  stream.follow();
}

/** @param {number | undefined} refusal */
function onEnd(refusal) {
  // While this room is closed, it may be another room's server that refuses, and the cookie may still be good.
  if (connection.value === "closed" || connection.value === "signed out") return;
  if (isSignedOutStatus(refusal)) connection.value = "signed out";
  else connection.value = refusal === CLOSED_STATUS ? "closed" : "offline";
}

/** @param {Server.Update[]} updates */
function applyUpdates(updates) {
  const entries = [];
  for (const update of updates) {
    if ("status" in update) {
      connection.value = "live";
      status.value = update.status;
    } else if ("screen" in update) {
      screens.value = new Map(screens.value).set(update.screen.id, update.screen.contents);
    } else if ("entry" in update) {
      entries.push(update.entry);
      lastSeq = update.entry.seq;
    } else if ("closed" in update) {
      connection.value = "closed";
    }
  }
  if (entries.length > 0) newEntries.value = entries;
}
