// Following the room's live stream. It is read with fetch, because EventSource cannot tell a quiet connection from a
// dead one.

import { roomUrl } from "./http.js";
import { connection, newEntries, screens, status } from "./state.js";

/** The server sends a comment every 15 seconds, so a connection that is silent for this long is dead. */
const SILENCE_TIMEOUT_MS = 40_000;
const MIN_RETRY_DELAY_MS = 100;
const MAX_RETRY_DELAY_MS = 3000;
const DATA_PREFIX = "data: ";
/** The reason for aborting a healthy stream in order to open it with another query. */
const QUERY_CHANGED = Symbol("the query changed");

/** The newest event that the page has seen. A new connection continues after it. */
let lastSeq = 0;
let wantsScreens = false;
let currentAttempt = new AbortController();

/** @param {boolean} isWanted whether the stream should carry the agents' terminals */
export function setWantsScreens(isWanted) {
  if (isWanted === wantsScreens) return;
  wantsScreens = isWanted;
  currentAttempt.abort(QUERY_CHANGED);
}

/**
 * Reads the stream, and reconnects whenever it ends, until this browser is signed out.
 * @param {number} seq the event after which to begin
 */
export async function followRoom(seq) {
  lastSeq = seq;
  addEventListener("offline", () => currentAttempt.abort());
  let retryDelay = MIN_RETRY_DELAY_MS;
  while (connection.value !== "signed out") {
    currentAttempt = new AbortController();
    try {
      await readStream(currentAttempt);
    } catch {
      // A stream that fails is handled like a stream that ends.
    }
    if (currentAttempt.signal.reason === QUERY_CHANGED) continue;
    if (connection.value === "live" || connection.value === "connecting") {
      connection.value = "offline";
      retryDelay = MIN_RETRY_DELAY_MS;
    }
    await new Promise((resolve) => setTimeout(resolve, retryDelay));
    retryDelay = Math.min(retryDelay * 2, MAX_RETRY_DELAY_MS);
  }
}

/** @param {AbortController} attempt */
async function readStream(attempt) {
  let watchdog = setTimeout(() => attempt.abort(), SILENCE_TIMEOUT_MS);
  const url = roomUrl("page/live", { after: lastSeq, screens: wantsScreens });
  const response = await fetch(url, { signal: attempt.signal });
  // Once the last browser behind a tunnel is signed out, the server refuses the tunnel's host name with 403.
  const isRefused = response.status === 401 || response.status === 403;
  // While this room is closed, it is another room's server that refuses, and the cookie may still be good.
  if (isRefused && connection.value !== "closed") connection.value = "signed out";
  if (!response.ok || !response.body) return;

  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let unfinishedEvent = "";
  while (true) {
    const chunk = await reader.read();
    if (chunk.done) return;
    clearTimeout(watchdog);
    watchdog = setTimeout(() => attempt.abort(), SILENCE_TIMEOUT_MS);
    const events = (unfinishedEvent + chunk.value).split("\n\n");
    unfinishedEvent = events.pop() ?? "";
    const dataEvents = events.filter((event) => event.startsWith(DATA_PREFIX));
    applyUpdates(dataEvents.map((event) => JSON.parse(event.slice(DATA_PREFIX.length))));
  }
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
