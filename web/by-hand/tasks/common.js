// What the board and the view of one task share.

import { agents, status } from "../../room/state.js";
import { showError } from "../ui/controls.js";

/**
 * Whether only a rerun gives the task more to do.
 * @param {Server.TaskState} state
 */
export function isFinal(state) {
  return state === "ready" || state === "failed" || state === "closed";
}

/**
 * Whether the task moves on without the human.
 * @param {Server.TaskState} state
 */
export function isMoving(state) {
  return state === "queued" || state === "working";
}

/** The handles of the agents that can be given a task. */
export function assignableAgents() {
  const assignable = agents().filter((member) => member.runner !== "shell");
  return assignable.map((member) => member.identifier);
}

/**
 * Calls `load` after each new event in the room, for as long as the view is shown. Loads never overlap: the events
 * that arrive during one load cause one more.
 * @param {HTMLElement} view
 * @param {() => Promise<unknown>} load
 * @returns {() => Promise<void>} a function that reloads the view at once
 */
export function reloadOnEvents(view, load) {
  let isLoading = false;
  let isStale = false;
  let seenSeq = -1;

  async function reload() {
    isStale = true;
    if (isLoading) return;
    isLoading = true;
    while (isStale && !view.hidden) {
      isStale = false;
      await load().catch(showError);
    }
    isLoading = false;
  }

  status.subscribe(({ seq }) => {
    if (seq === seenSeq) return;
    seenSeq = seq;
    reload();
  });
  return reload;
}
