// What follows from the choices in the form for a new task. The server says which levels each agent can have, and it
// checks the request again. This only works out which agents the choices could lead to.

/** The role that every agent has. */
const EVERYONE = "all";

/**
 * @typedef {object} Offer what the server offers for a new task
 * @property {Server.AgentChoice[]} agents
 * @property {Server.Flow[]} flows
 * @property {Server.TaskDefaults} defaults
 */

/**
 * @param {TaskOptions} chosen
 * @param {string} text the request, whose first word can name its agent
 * @param {Offer} offer
 */
export function planTask(chosen, text, { agents, flows, defaults }) {
  const flow = flows.find((flow) => flow.name === chosen.flow);
  const hasWritingStep = !flow || writingRoles(flow).length > 0;
  const permissions = hasWritingStep ? chosen.permissions : undefined;
  const mayWrite = hasWritingStep && permissions !== "read-only";
  const branch = mayWrite && (chosen.branch ?? defaults.branch);
  const land = branch && defaults.target !== null && Boolean(chosen.land);

  const writers = flow ? writersOfFlow(flow, chosen, agents) : writersOfTask(chosen.agent ?? firstName(text), agents);
  // These are the levels for the branch that the task has unless it is read-only.
  const levels = writers.map((agent) => ((chosen.branch ?? defaults.branch) && agent.onBranch) || agent.inPlace);
  const usualLevels = new Set(levels.map(({ usual }) => usual));
  const named = [chosen.agent, ...Object.values(chosen.cast ?? {})];
  return {
    /** @type {TaskOptions} */
    options: { ...chosen, permissions, branch, land },
    flow,
    hasWritingStep,
    mayWrite,
    offeredLevels: commonLevels(levels),
    usualLevel: usualLevels.size === 1 ? [...usualLevels][0] : null,
    unableOnBranch: agents.filter((agent) => branch && !agent.onBranch && named.includes(agent.handle)),
  };
}

/** @typedef {ReturnType<typeof planTask>} Plan */

/** @param {Server.Flow} flow */
function writingRoles(flow) {
  return flow.steps.filter((step) => !step.run && !step.readOnly).map((step) => step.role);
}

/** @param {string} text */
function firstName(text) {
  return /^\s*[@＠]([\p{L}\p{N}_-]+)/u.exec(text)?.[1].toLowerCase();
}

/**
 * A task that names no agent passes over those that only read.
 * @param {string | undefined} name
 * @param {Server.AgentChoice[]} agents
 */
function writersOfTask(name, agents) {
  const named = agents.find((agent) => agent.handle === name) ?? agents.find((agent) => agent.cli === name);
  if (named) return [named];
  const candidates = agents.filter((agent) => agent.takesUnnamedWork);
  const writers = candidates.filter((agent) => !agent.onlyReads);
  return writers.length > 0 ? writers : candidates;
}

/**
 * @param {Server.Flow} flow
 * @param {TaskOptions} chosen
 * @param {Server.AgentChoice[]} agents
 */
function writersOfFlow(flow, { cast = {} }, agents) {
  const named = Object.values(cast);
  return writingRoles(flow).flatMap((role) => {
    if (role !== EVERYONE && cast[role]) return agents.filter((agent) => agent.handle === cast[role]);
    return agents.filter((agent) => agent.takesUnnamedWork || named.includes(agent.handle));
  });
}

/**
 * @param {Server.LevelChoices[]} levels
 * @returns {Server.PermissionLevel[]}
 */
function commonLevels(levels) {
  if (levels.length === 0) return ["read-only"];
  return levels[0].offered.filter((level) => levels.every(({ offered }) => offered.includes(level)));
}
