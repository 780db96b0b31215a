// The room as it is now. The stream is read by hand, because EventSource cannot tell a silent connection from a dead one.

import { url } from "./http.js";

/** The server sends a comment every 15 seconds. */
const SILENCE_MS = 40_000;
const LONGEST_PAUSE_MS = 3000;

/**
 * @template Value
 */
class Signal {
  /** @type {((value: Value) => unknown)[]} */
  #listeners = [];

  /** @param {Value} value */
  constructor(value) {
    this.value = value;
  }

  /** @param {Value} value */
  set(value) {
    this.value = value;
    this.#listeners.forEach((listener) => listener(value));
  }

  /** @param {(value: Value) => unknown} listener is called at once too */
  watch(listener) {
    this.#listeners.push(listener);
    listener(this.value);
  }
}

export const status = new Signal(/** @type {Status} */ ({ seq: -1, participants: [], requests: [], tasks: [] }));
/** The latest batch. */
export const entries = new Signal(/** @type {Entry[]} */ ([]));
/** By participant id. */
export const screens = new Signal(/** @type {Map<string, Picture>} */ (new Map()));
export const connection = new Signal(/** @type {"live" | "offline" | "closed" | "signed out"} */ ("live"));

export const agents = () => status.value.participants.filter((member) => member.type === "agent" && !member.removed);

let after = 0;
let withScreens = false;
let attempt = new AbortController();

/** @param {boolean} isWanted */
export function watchScreens(isWanted) {
  if (isWanted === withScreens) return;
  withScreens = isWanted;
  attempt.abort("again");
}

/** @param {number} seq the event after which to begin */
export async function follow(seq) {
  after = seq;
  addEventListener("offline", () => attempt.abort());
  for (let pause = 100; connection.value !== "signed out"; pause = Math.min(pause * 2, LONGEST_PAUSE_MS)) {
    attempt = new AbortController();
    await read(attempt).catch(() => {});
    if (attempt.signal.reason === "again") continue;
    if (connection.value === "live") {
      connection.set("offline");
      pause = 100;
    }
    await new Promise((resolve) => setTimeout(resolve, pause));
  }
}

/** @param {AbortController} attempt */
async function read(attempt) {
  let watchdog = setTimeout(() => attempt.abort(), SILENCE_MS);
  const response = await fetch(url("page/live", { after, screens: withScreens }), { signal: attempt.signal });
  // A tunnel whose last browser has been signed out is refused by its host name.
  if ([401, 403].includes(response.status)) connection.set("signed out");
  if (!response.ok || !response.body) return;
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let piece; !(piece = await reader.read()).done;) {
    clearTimeout(watchdog);
    watchdog = setTimeout(() => attempt.abort(), SILENCE_MS);
    const frames = (rest + piece.value).split("\n\n");
    rest = frames.pop() ?? "";
    take(frames.filter((frame) => frame.startsWith("data: ")).map((frame) => JSON.parse(frame.slice(6))));
  }
}

/** @param {{status?: Status, entry?: Entry, screen?: {id: string, picture: Picture}, closed?: true}[]} frames */
function take(frames) {
  for (const frame of frames) {
    if (frame.status && connection.value !== "live") connection.set("live");
    if (frame.status) status.set(frame.status);
    if (frame.screen) screens.set(screens.value.set(frame.screen.id, frame.screen.picture));
    if (frame.closed) connection.set("closed");
  }
  const batch = frames.flatMap((frame) => frame.entry ?? []);
  after = batch.at(-1)?.seq ?? after;
  if (batch.length > 0) entries.set(batch);
}
