// The routes of tasks and flows. Where a change is not plain to see on the page, its function returns a toast's text.

import { get, postJson, session, withRetryAdvice } from "../room/http.js";
import { LOOK_BEFORE_REPEATING } from "../room/routes.js";
import { isFinal } from "./states.js";

/**
 * The words that follow `task 3` in a toast.
 * @type {Record<Server.TaskState, string>}
 */
const STATE_PHRASES = {
  queued: "is queued",
  working: "is working",
  "needs-you": "needs you",
  ready: "is ready",
  failed: "failed",
  closed: "is closed",
};

/** @returns {Promise<Server.TaskSummary[]>} the tasks, oldest first */
export function listTasks() {
  return get("tasks");
}

/** @returns {Promise<Server.Flow[]>} */
export function listFlows() {
  return get("flows");
}

/** @returns {Promise<Server.TaskDefaults>} */
export function getTaskDefaults() {
  return get("page/task-defaults");
}

/**
 * @param {Server.TaskNumber} number
 * @returns {Promise<Server.Task>}
 */
export function getTask(number) {
  return get(`tasks/${number}`);
}

/**
 * @param {Server.TaskNumber} number
 * @param {number} last how many of the newest steps are wanted
 * @returns {Promise<Server.TaskLog>}
 */
export function getSteps(number, last) {
  return get(`tasks/${number}/log`, { last });
}

/**
 * @param {Server.TaskNumber} number
 * @param {number | null} run null stands for the whole task
 * @returns {Promise<Server.Diff>}
 */
export function getDiff(number, run) {
  return get(`tasks/${number}/diff`, { format: "readable", run: run ?? undefined });
}

/**
 * @param {Server.TaskNumber} number
 * @param {Server.UndoRequest} request without `apply`, the answer only says what would be undone
 * @returns {Promise<Server.Undo>}
 */
export function undoTask(number, request) {
  return withRetryAdvice(postJson(`tasks/${number}/undo`, request), LOOK_BEFORE_REPEATING);
}

/**
 * Opens a task. The server adds the agents that it needs to the room.
 * @param {string} text
 * @param {string} clientKey the room opens only one task with this key
 * @param {TaskOptions} options
 */
export async function openTask(text, clientKey, options) {
  const firstWord = text.trim().split(/\s/, 1)[0];
  /** @type {Partial<Server.NewTask>} */
  const task = { text, firstWord, clientKey, name: session.name, addAgents: true, ...options };
  /** @type {Server.OpenedTask} */
  const opened = await withRetryAdvice(postJson("tasks", task), "Your text is kept. Starting it again is safe.");
  return opened.warnings?.join("\n");
}

/**
 * @param {Server.TaskNumber} number
 * @param {string} text
 */
export async function addNote(number, text) {
  const task = await changeTask(number, "note", { text, name: session.name });
  const confirmation = `noted for task ${number}'s next run`;
  return isFinal(task.state) ? `${confirmation}, which "Run again" starts` : confirmation;
}

/**
 * @param {Server.TaskNumber} number
 * @param {string} text
 * @returns {Promise<Server.SteeredTask>}
 */
export function steerTask(number, text) {
  return withRetryAdvice(postJson(`tasks/${number}/steer`, { text, name: session.name }), LOOK_BEFORE_REPEATING);
}

/**
 * @param {Server.TaskNumber} number
 * @param {string} need the id of the need that the human saw; the room refuses if the task asks something else by now
 * @param {string} text
 */
export async function answerQuestion(number, need, text) {
  await changeTask(number, "answer", { need, text, name: session.name, addAgents: true });
}

/**
 * @param {Server.TaskNumber} number
 * @param {string} need
 * @param {"approve" | "reject"} verdict
 * @param {string} reason
 */
export async function giveVerdict(number, need, verdict, reason) {
  await changeTask(number, "answer", { need, verdict, text: reason, name: session.name, addAgents: true });
}

/**
 * @param {Server.TaskNumber} number
 * @param {Server.Handle} [agent] another agent, to take the task over
 */
export async function rerunTask(number, agent) {
  const task = await changeTask(number, "rerun", { agent, addAgents: true });
  const sentence = `task ${number} ${STATE_PHRASES[task.state]}`;
  return task.reason ? `${sentence}: ${task.reason}` : sentence;
}

/** @param {Server.TaskNumber} number */
export async function cancelTask(number) {
  const task = await changeTask(number, "cancel", {});
  return isFinal(task.state) ? `task ${number} is cancelled` : `task ${number} is being cancelled`;
}

/** @param {Server.TaskNumber} number */
export async function landTask(number) {
  await changeTask(number, "land", { addAgents: true });
}

/** @param {Server.TaskNumber} number */
export async function openPullRequest(number) {
  await changeTask(number, "land", { pr: true, addAgents: true });
}

/** @param {Server.TaskNumber} number */
export async function closeTask(number) {
  await changeTask(number, "close", {});
}

/**
 * @param {Server.TaskNumber} number
 * @param {"note" | "answer" | "rerun" | "cancel" | "close" | "land"} action
 * @param {Partial<Server.TaskNote | Server.TaskAnswer | Server.TaskRerun | Server.TaskLanding>} body
 * @returns {Promise<Server.TaskSummary>} the task after the change
 */
function changeTask(number, action, body) {
  return withRetryAdvice(postJson(`tasks/${number}/${action}`, body), LOOK_BEFORE_REPEATING);
}

/**
 * @param {Server.TaskNumber} number
 * @returns {Promise<Server.Undo>}
 */
export function redoTask(number) {
  return postJson(`tasks/${number}/redo`, { apply: true });
}
