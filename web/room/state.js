// What the page knows of the room at this moment. stream.js keeps it up to date, and the views watch it.

/**
 * A value that tells its listeners when it is set.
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
    for (const listener of this.#listeners) listener(value);
  }

  /** @param {(value: Value) => unknown} listener is called at once, and again after each change */
  watch(listener) {
    this.#listeners.push(listener);
    listener(this.value);
  }
}

/** Its `seq` is negative until the first status has arrived. */
export const status = new Signal(
  /** @type {Status} */ ({ seq: -1, participants: [], requests: [], tasks: [], needs: [] }),
);

/** The latest batch of entries for the chat. */
export const newEntries = new Signal(/** @type {Server.Entry[]} */ ([]));

export const screens = new Signal(/** @type {Map<Server.ParticipantId, Server.ScreenContents>} */ (new Map()));

export const connection = new Signal(/** @type {Connection} */ ("live"));

export function agents() {
  return status.value.participants.filter((member) => member.type === "agent" && !member.removed);
}

/** @param {(clientKey: string) => void} listener is called for each message that the room has posted with a key */
export function watchPostedKeys(listener) {
  newEntries.watch((entries) => {
    for (const entry of entries) {
      if (entry.kind === "message" && entry.message.clientKey) listener(entry.message.clientKey);
    }
  });
}
