// The choices under the request of a new task: who does it, its permission level, its branch and its landing.

import { h } from "preact";
import { Checkbox, Select, option } from "../ui/controls.js";
import { mutedParagraph } from "../ui/labels.js";

/** @import { Offer, Plan } from "./new-task-plan.js" */
/** @typedef {{plan: Plan, offer: Offer, change: (changes: TaskOptions) => void}} OptionProps */

/** @type {Record<Server.PermissionLevel, string>} */
const LEVEL_MEANINGS = {
  "read-only": "No file is changed.",
  ask: "You are asked before each edit.",
  edit: "Edits in the agent's folder need no approval.",
  all: "Edits and commands need no approval.",
};

/** @param {OptionProps} props */
export function NewTaskOptions(props) {
  const { flow, hasWritingStep, mayWrite } = props.plan;
  return [
    h(
      "div",
      { class: "task-options" },
      assigneeField(props),
      flow?.roles.map((role) => roleField(role, props)),
      hasWritingStep && levelField(props),
      mayWrite && branchBoxes(props),
    ),
    explanation(props),
    cautions(props).map((caution) => h("p", { class: "caution" }, caution)),
  ];
}

/** @param {OptionProps} props */
function assigneeField({ plan, offer, change }) {
  const { agent, flow } = plan.options;

  /** @param {string} value an agent's `@name`, a flow's name, or nothing */
  function onChange(value) {
    const isAgent = value.startsWith("@");
    change({ agent: isAgent ? value.slice(1) : undefined, flow: (!isAgent && value) || undefined, cast: {} });
  }

  const flows = [offer.flows.map(({ name }) => option(name)), flow && !plan.flow && goneOption(flow, flow)];
  const select = h(
    Select,
    { label: "Who does it", value: agent ? `@${agent}` : (flow ?? ""), onChange },
    h("optgroup", { label: "As a task" }, option("", "The first agent"), agentOptions(offer.agents, "@", agent)),
    h("optgroup", { label: "As a flow" }, flows),
  );
  return field("Who does it", select);
}

/**
 * @param {string} role
 * @param {OptionProps} props
 */
function roleField(role, { plan, offer, change }) {
  const { [role]: chosen, ...otherRoles } = plan.options.cast ?? {};

  /** @param {string} agent */
  function onChange(agent) {
    change({ cast: agent === "" ? otherRoles : { ...otherRoles, [role]: agent } });
  }

  const options = [option("", "The next agent"), agentOptions(offer.agents, "", chosen)];
  return field(`The ${role}`, h(Select, { label: `The ${role}`, value: chosen ?? "", onChange }, options));
}

/**
 * @param {Server.AgentChoice[]} agents
 * @param {string} prefix comes before the handle in each option's value
 * @param {Server.Handle | undefined} chosen
 */
function agentOptions(agents, prefix, chosen) {
  const options = agents.map(({ handle, isInRoom, obstacle }) => {
    if (obstacle) return goneOption(prefix + handle, `@${handle}`);
    return option(prefix + handle, isInRoom ? `@${handle}` : `@${handle} (will join)`);
  });
  const isGone = chosen && !agents.some(({ handle }) => handle === chosen);
  return [options, isGone && goneOption(prefix + chosen, `@${chosen}`)];
}

/** @param {OptionProps} props */
function levelField({ plan: { options, offeredLevels, usualLevel }, change }) {
  const chosen = options.permissions;
  const select = h(
    Select,
    {
      label: "Permission level",
      value: chosen ?? "",
      onChange: (value) => change({ permissions: offeredLevels.find((level) => level === value) }),
    },
    option("", usualLevel ? `As usual (${usualLevel})` : "As usual"),
    offeredLevels.map((level) => option(level)),
    chosen && !offeredLevels.includes(chosen) && goneOption(chosen, chosen),
  );
  return field("Permission level", select);
}

/** @param {OptionProps} props */
function branchBoxes({ plan, offer: { defaults }, change }) {
  const { branch = false, land = false } = plan.options;
  return h(
    "div",
    { class: "boxes" },
    h(Checkbox, {
      label: "On a branch",
      checked: branch,
      disabled: !branch && defaults.branchObstacle !== null,
      onChange: (branch) => change({ branch }),
    }),
    h(Checkbox, {
      label: "Land when ready",
      checked: land,
      disabled: defaults.target === null,
      // Only a branch can land.
      onChange: (land) => change(land ? { land, branch: true } : { land }),
    }),
  );
}

/**
 * Says in words what the choices come to.
 * @param {OptionProps} props
 */
function explanation({ plan, offer: { defaults } }) {
  const level = plan.hasWritingStep ? (plan.options.permissions ?? plan.usualLevel) : "read-only";
  const check = defaults.check
    ? ["The team file's check will run: ", h("code", {}, defaults.check)]
    : "No check will run.";
  const sentences = [
    plan.flow && plan.flow.description.replace(/\.?$/, "."),
    level && LEVEL_MEANINGS[level],
    plan.mayWrite && describePlace(plan.options, defaults),
    plan.mayWrite && !defaults.teamFileError && check,
  ];
  return mutedParagraph(sentences.filter(Boolean).map((sentence) => [sentence, " "]));
}

/**
 * @param {TaskOptions} options
 * @param {Server.TaskDefaults} defaults
 */
function describePlace({ branch, land }, { target, branchObstacle }) {
  if (land) return `The task lands on ${target} as soon as it has passed.`;
  if (branch) return "The task works on a branch of its own.";
  return branchObstacle ? `The task works in place (${branchObstacle}).` : "The task works in place.";
}

/** @param {OptionProps} props */
function cautions({ plan, offer: { defaults } }) {
  const { permissions, branch } = plan.options;
  const isLevelRefused = permissions && !plan.offeredLevels.includes(permissions);
  return [
    defaults.teamFileError,
    branch && defaults.branchObstacle && `The task cannot have a branch: ${defaults.branchObstacle}`,
    isLevelRefused && `A browser cannot give the level ${permissions} to every agent that may get this task.`,
    ...plan.unableOnBranch.map(({ handle }) => `@${handle} works only in its own terminal, and not on a branch.`),
  ].filter(Boolean);
}

/**
 * A choice that cannot be had is shown as such, so that no other takes its place unseen.
 * @param {string} value
 * @param {string} label
 */
function goneOption(value, label) {
  return h("option", { key: value, value, disabled: true }, `${label} (not available)`);
}

/**
 * @param {string} label
 * @param {Child} control
 */
function field(label, control) {
  return h("label", { key: label, class: "field" }, label, control);
}
