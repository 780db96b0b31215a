// The form that opens a task or starts a flow.

import { h } from "preact";
import { useState } from "preact/hooks";
import { Draft } from "../room/drafts.js";
import { newClientKey, readStored, store } from "../room/storage.js";
import { assignableAgents } from "../team/members.js";
import { Form, Select, SubmitButton, TextField, option } from "../ui/controls.js";
import { useLoaded } from "../ui/loading.js";
import { useConfirmationAdvice } from "./confirmation.js";
import { listFlows, openTask } from "./routes.js";

const draft = new Draft("task");

export function NewTaskForm() {
  const { value: flows = [] } = useLoaded(listFlows, "flows");
  const [choice, setChoice] = useState("");
  const [cast, setCast] = useState(/** @type {Record<string, Server.Handle>} */ ({}));
  const { advice, adviseOnRefusal } = useConfirmationAdvice();
  const agents = assignableAgents();
  const flow = flows.find((flow) => flow.name === choice);
  const agent = agents.find((agent) => `@${agent}` === choice);

  /** @param {string} chosen */
  function choose(chosen) {
    setChoice(chosen);
    setCast({});
  }

  /** @param {string} role */
  function roleSelect(role) {
    const options = [option("", "the team's next"), agents.map((agent) => option(agent, `@${agent}`))];
    const props = { label: `The ${role}`, value: cast[role] ?? "" };
    return h(
      "label",
      {},
      role,
      h(Select, { ...props, onChange: (agent) => setCast({ ...cast, [role]: agent }) }, options),
    );
  }

  function start() {
    const chosenRoles = Object.fromEntries(Object.entries(cast).filter(([, agent]) => agent !== ""));
    const assignee = { agent, flow: flow?.name, cast: chosenRoles };
    const opening = draft.submit((text) => openOnce(text, assignee));
    return adviseOnRefusal(opening, ...shellWords(draft.text, assignee));
  }

  const assigneeSelect = h(
    Select,
    { label: "Who does it", value: flow || agent ? choice : "", onChange: choose },
    h(
      "optgroup",
      { label: "As a task" },
      option("", "The first agent"),
      agents.map((agent) => option(`@${agent}`)),
    ),
    h(
      "optgroup",
      { label: "As a flow" },
      flows.map((flow) => option(flow.name)),
    ),
  );
  return h(
    Form,
    { class: "stack new-task", action: start },
    h(
      "div",
      { class: "actions" },
      h(TextField, { label: "What is to be done?", draft, required: true }),
      assigneeSelect,
      h(SubmitButton, { class: "primary" }, "Start"),
    ),
    flow && h("div", { class: "actions" }, h("span", { class: "muted" }, flow.description), flow.roles.map(roleSelect)),
    advice,
  );
}

/**
 * The answer to the last try may have been lost. The same text then goes with the same key, and so opens no second task.
 * @param {string} text
 * @param {Assignee} assignee
 */
async function openOnce(text, assignee) {
  const lastTry = readStored("task-try");
  const key = lastTry?.text === text.trim() ? lastTry.key : newClientKey();
  store("task-try", { text: text.trim(), key });
  const warnings = await openTask(text, key, assignee);
  store("task-try", undefined);
  return warnings;
}

/**
 * @param {string} text
 * @param {Assignee} assignee
 * @returns {[string[], string[]]} the command that does the same in a shell, and its operands
 */
function shellWords(text, { agent, flow, cast = {} }) {
  const roles = Object.entries(cast).flatMap(([role, agent]) => ["--as", `${role}=${agent}`]);
  const command = flow ? ["flow", "run", flow, ...roles] : ["task", "new", ...(agent ? ["--agent", agent] : [])];
  return [command, ["--", text]];
}
