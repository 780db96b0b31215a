// What follows from a task's state.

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

/**
 * A task that a usage limit holds can be run again too, with another agent.
 * @param {Server.Task} task
 */
export function canRerun({ state, heldUntil, landed }) {
  return (!isMoving(state) || heldUntil !== null) && landed === null;
}
