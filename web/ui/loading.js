// Loading what a view shows. Every view does it this way, so every view recovers from a lost connection.

import { signal } from "@preact/signals";
import { h } from "preact";
import { useEffect, useLayoutEffect, useMemo } from "preact/hooks";
import { errorMessage, isTemporary } from "../room/http.js";
import { connection } from "../room/state.js";
import { emptyState } from "./labels.js";

const RETRY_DELAY_MS = 1000;

/**
 * What has been loaded, if anything has, and why the last try failed, if it did.
 * @template Value
 * @typedef {{value?: Value, error?: unknown}} Loaded
 */

/**
 * Calls `load`, and tries again for as long as the room cannot be reached.
 * @template Value
 * @param {() => Promise<Value>} load
 * @param {string | number} subject what is loaded; when it changes, the old value is dropped at once
 * @param {string | number} [version] when it changes, the old value stays until the new one has arrived
 * @returns {Loaded<Value>}
 */
export function useLoaded(load, subject, version) {
  const loader = useMemo(() => new Loader(load), [subject]);
  useLayoutEffect(() => void loader.run(load), [loader, version]);

  const loaded = loader.result.value;
  const shouldRetry = loaded.error !== undefined && isTemporary(loaded.error) && connection.value === "live";
  useEffect(() => {
    if (!shouldRetry) return;
    const timer = setTimeout(() => loader.run(load), RETRY_DELAY_MS);
    return () => clearTimeout(timer);
  }, [loaded, shouldRetry]);
  return loaded;
}

/**
 * What a view shows in place of a value that it does not have.
 * @param {unknown} error
 */
export function placeholder(error) {
  if (error === undefined) return h("p", { class: "empty muted loading" }, "Loading…");
  if (isTemporary(error)) return emptyState("Waiting for the room", "This appears as soon as the room can be reached.");
  return emptyState("That cannot be shown", errorMessage(error));
}

/**
 * Loads never overlap, so an old answer cannot replace a newer one. Those asked for meanwhile become one more.
 * @template Value
 */
class Loader {
  result = signal(/** @type {Loaded<Value>} */ ({}));

  #load;
  #isRunning = false;
  #isStale = false;

  /** @param {() => Promise<Value>} load */
  constructor(load) {
    this.#load = load;
  }

  /** @param {() => Promise<Value>} load */
  async run(load) {
    this.#load = load;
    this.#isStale = true;
    if (this.#isRunning) return;
    this.#isRunning = true;
    while (this.#isStale) {
      this.#isStale = false;
      try {
        this.result.value = { value: await this.#load() };
      } catch (error) {
        this.result.value = { value: isTemporary(error) ? this.result.peek().value : undefined, error };
      }
    }
    this.#isRunning = false;
  }
}
