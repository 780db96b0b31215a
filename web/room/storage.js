// What the human has written and the room has not yet accepted. The browser stores it, so it outlasts the tab, and all
// tabs of a room see the same. A component that reads a value is drawn again when it changes.

import { signal } from "@preact/signals";
import { ROOM_PATH, session } from "./http.js";

const NAMESPACE = "agent-room/";

/** Each value has an item of its own, so two tabs that write at once cannot undo each other's changes. */
const values = signal(readAllItems());
/** The keys of the values that the browser had no space for. Only this tab has those. */
const unsavedKeys = new Set();

addEventListener("storage", ({ key, newValue }) => {
  if (key?.startsWith(NAMESPACE)) setValue(key, newValue === null ? undefined : JSON.parse(newValue));
});
// A page that Back has restored from the browser's memory has missed what was stored meanwhile.
addEventListener("pageshow", (event) => {
  if (event.persisted) location.reload();
});
addEventListener("beforeunload", (event) => {
  if (unsavedKeys.size > 0) event.preventDefault();
});

/** @param {string} name */
export function readStored(name) {
  return values.value.get(keyOf(name));
}

/** @param {string} prefix the start of the values' names */
export function listStored(prefix) {
  return [...values.value].filter(([key]) => key.startsWith(keyOf(prefix))).map(([, value]) => value);
}

/**
 * @param {string} name
 * @param {unknown} value `undefined` removes the value
 */
export function store(name, value) {
  const key = keyOf(name);
  unsavedKeys.delete(key);
  try {
    if (value === undefined) localStorage.removeItem(key);
    else localStorage.setItem(key, JSON.stringify(value));
  } catch {
    localStorage.removeItem(key);
    unsavedKeys.add(key);
  }
  setValue(key, value);
}

/** A random key. The room accepts each key only once, so a request that has one can be sent again safely. */
export function newClientKey() {
  return crypto.getRandomValues(new Uint32Array(3)).join("-");
}

/**
 * Another room may open at this address later, and must never be sent what was written for this one.
 * @param {string} name
 */
function keyOf(name) {
  return `${NAMESPACE}${ROOM_PATH}${session.room}/${session.project}/${name}`;
}

/**
 * @param {string} key
 * @param {unknown} value
 */
function setValue(key, value) {
  const changed = new Map(values.peek());
  if (value === undefined) changed.delete(key);
  else changed.set(key, value);
  values.value = changed;
}

/** @returns {Map<string, any>} */
function readAllItems() {
  const items = Object.entries(localStorage).filter(([key]) => key.startsWith(NAMESPACE));
  return new Map(items.map(([key, json]) => [key, JSON.parse(json)]));
}
