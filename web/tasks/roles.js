// Who has which role in a task's flow, and which role another agent takes when the flow is run again.

import { isFinal } from "./states.js";

/**
 * A role stays with whoever had it last.
 * @param {Server.Task} task
 * @param {string} role
 */
export function agentsInRole(task, role) {
  const cast = task.flow?.cast[role] ?? [];
  return cast.map((castAgent, place) => {
    const last = task.runs.findLast((run) => roleOf(task, run) === role && run.turn?.place === place);
    return last ? (last.standsInFor ?? last.agent) : castAgent;
  });
}

/**
 * The agent of a rerun takes the turn that got no answer, or the first turn of a flow that has ended.
 * @param {Server.Task} task
 * @returns {string | undefined} nothing where that is not one turn of one agent
 */
export function roleOfRerun(task) {
  const last = task.runs.at(-1);
  const wasAnswered = last?.ending?.outcome === "answered";
  const firstStep = task.flow?.steps.find((step) => !step.run);
  if (wasAnswered && !isFinal(task.state)) return undefined;
  const role = last && !wasAnswered ? roleOf(task, last) : firstStep?.role;
  return role && agentsInRole(task, role).length === 1 ? role : undefined;
}

/**
 * An agent with two roles could approve its own work.
 * @param {Server.Task} task
 * @param {Server.Handle} agent
 * @param {string} role
 * @returns {string | undefined} another role that the agent has or had in this task
 */
export function otherRoleOf(task, agent, role) {
  const castRoles = Object.keys(task.flow?.cast ?? {}).filter((other) => agentsInRole(task, other).includes(agent));
  const playedRoles = task.runs.filter((run) => run.agent === agent).map((run) => roleOf(task, run));
  return [...castRoles, ...playedRoles].find((other) => other && other !== role);
}

/**
 * @param {Server.Task} task
 * @param {Server.Run} run
 */
function roleOf(task, run) {
  return task.flow?.steps.find((step) => step.name === run.turn?.step)?.role;
}
