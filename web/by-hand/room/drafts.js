// Text that the human has written and the room has not yet accepted. The tab stores it, so that it outlasts a reload.

import { newEntries } from "../../room/state.js";

/** A browser stores only a few megabytes for a tab, so longer drafts are left out. */
const MAX_STORED_LENGTH = 1_000_000;

/** @typedef {"draft" | "outbox" | "request"} StorageKey the composer, its outbox, or the form for a new task */

/**
 * @param {string} text
 * @returns {Draft}
 */
export function newDraft(text) {
  return { text, key: crypto.getRandomValues(new Uint32Array(3)).join("-") };
}

/**
 * @param {StorageKey} storageKey
 * @param {Draft[]} drafts
 */
export function saveDrafts(storageKey, drafts) {
  const storable = drafts.filter((draft) => draft.text.length < MAX_STORED_LENGTH);
  sessionStorage.setItem(storageKey, JSON.stringify(storable));
}

/**
 * @param {StorageKey} storageKey
 * @returns {Draft[]}
 */
export function loadDrafts(storageKey) {
  return JSON.parse(sessionStorage.getItem(storageKey) ?? "[]");
}

/** @param {(clientKey: string) => void} listener is called for each message that the room has posted with a key */
export function watchPostedKeys(listener) {
  newEntries.subscribe((entries) => {
    for (const entry of entries) {
      if (entry.kind === "message" && entry.message.clientKey) listener(entry.message.clientKey);
    }
  });
}
