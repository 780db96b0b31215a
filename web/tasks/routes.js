// The routes of tasks and flows. A function that changes a task returns the text of a toast.

import { get, postJson } from "../room/http.js";
import { runCommand } from "../room/routes.js";

/** @returns {Promise<Server.TaskSummary[]>} the tasks, oldest first */
export function listTasks() {
  return get("tasks");
}

/** @returns {Promise<Server.Flow[]>} */
export function listFlows() {
  return get("flows");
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
 * @returns {Promise<Server.Diff>}
 */
export function getDiff(number) {
  return get(`tasks/${number}/diff`);
}

/**
 * @param {Server.TaskNumber} number
 * @param {{apply: boolean}} options without `apply`, the answer only says what would be undone
 * @returns {Promise<Server.Undo>}
 */
export function undoTask(number, { apply }) {
  return postJson(`tasks/${number}/undo`, { apply });
}

/**
 * @param {Draft} draft
 * @param {Assignee} assignee
 */
export async function openTask(draft, { agent, flow }) {
  const command = flow ? `/flow run ${flow}` : `/task new ${agent ? `--agent ${agent}` : ""}`;
  await runCommand(`${command} -- ${draft.text}`, []);
}

/**
 * @param {Server.TaskNumber} number
 * @param {string} text
 */
export function addNote(number, text) {
  return runCommand(`/task note ${number} -- ${text}`, []);
}

/**
 * @param {Server.TaskNumber} number
 * @param {string} text
 */
export function answerQuestion(number, text) {
  return runCommand(`/task answer ${number} -- ${text}`, []);
}

/**
 * @param {Server.TaskNumber} number
 * @param {"approve" | "reject"} verdict
 * @param {string} reason
 */
export function giveVerdict(number, verdict, reason) {
  return answerQuestion(number, `${verdict} ${reason}`);
}

/**
 * @param {Server.TaskNumber} number
 * @param {Server.Handle} [agent] another agent, to take the task over
 */
export function rerunTask(number, agent) {
  return runCommand(`/task rerun ${number} ${agent ? `--agent ${agent}` : ""}`, []);
}

/** @param {Server.TaskNumber} number */
export function cancelTask(number) {
  return runCommand(`/task cancel ${number}`, []);
}

/** @param {Server.TaskNumber} number */
export function closeTask(number) {
  return runCommand(`/task close ${number}`, []);
}
