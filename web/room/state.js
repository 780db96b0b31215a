// What the page knows of the room at this moment. stream.js keeps it up to date, and a component that reads one of
// these signals is drawn again when it changes.

import { signal } from "@preact/signals";

export const status = signal(
  /** @type {Status} */ ({ seq: -1, participants: [], requests: [], tasks: [], needs: [], problems: [] }),
);

/** The latest batch of entries for the chat. */
export const newEntries = signal(/** @type {Server.Entry[]} */ ([]));

export const screens = signal(/** @type {Map<Server.ParticipantId, Server.ScreenContents>} */ (new Map()));

export const connection = signal(/** @type {Connection} */ ("connecting"));

/** Until the first status has arrived, a view must not say that nobody is here or that nothing waits. */
export function isStatusKnown() {
  return status.value.seq >= 0;
}

export function agents() {
  return status.value.participants.filter((member) => member.type === "agent" && !member.removed);
}
