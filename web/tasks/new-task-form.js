// The form that opens a task or starts a flow.

import { h } from "preact";
import { useState } from "preact/hooks";
import { Draft } from "../room/drafts.js";
import { errorMessage } from "../room/http.js";
import { readStored, store } from "../room/storage.js";
import { returnCount, useAgentChoices } from "../team/choices.js";
import { Form, SubmitButton, TextField } from "../ui/controls.js";
import { useLoaded } from "../ui/loading.js";
import { useConfirmationAdvice } from "./confirmation.js";
import { NewTaskOptions } from "./new-task-options.js";
import { planTask } from "./new-task-plan.js";
import { getTaskDefaults, listFlows, openTask } from "./routes.js";

const draft = new Draft("task");

export function NewTaskForm() {
  const agents = useAgentChoices();
  const { value: flows, error: flowsError } = useLoaded(listFlows, "flows", returnCount.value);
  const { value: defaults } = useLoaded(getTaskDefaults, "defaults", returnCount.value);
  const { advice, adviseOnRefusal } = useConfirmationAdvice();
  // A toast would cover the very choices that the refusal is about.
  const [refusal, setRefusal] = useState("");
  const offer = agents && defaults && (flows || flowsError) ? { agents, defaults, flows: flows ?? [] } : undefined;
  const plan = offer && planTask(chosenOptions(), draft.text, offer);

  /** @param {TaskOptions} changes */
  function change(changes) {
    setRefusal("");
    store("task-options", { ...chosenOptions(), ...changes });
  }

  function start() {
    setRefusal("");
    const options = plan?.options ?? withoutLanding(chosenOptions());
    const opening = draft.submitOnce(async (text, key) => {
      const warnings = await openTask(text, key, options);
      store("task-options", withoutLanding(chosenOptions()));
      return warnings;
    });
    return adviseOnRefusal(opening, shellWords(options), ["--", draft.text]).catch((error) =>
      setRefusal(errorMessage(error)),
    );
  }

  return h(
    Form,
    { class: "stack new-task", action: start },
    h(
      "div",
      { class: "actions" },
      h(TextField, { label: "What is to be done?", draft, required: true }),
      h(SubmitButton, { class: "primary" }, "Start"),
    ),
    h("div", { class: "stack options-area" }, offer && plan && h(NewTaskOptions, { plan, offer, change })),
    refusal && h("p", { class: "card need", role: "alert" }, refusal),
    advice,
  );
}

/**
 * The choices are stored like the text, so that a reload cannot give a read-only request a higher level.
 * @returns {TaskOptions}
 */
function chosenOptions() {
  return readStored("task-options") ?? {};
}

/**
 * The order to land is given for one task, and only while the form shows it. The other choices stay for the next task.
 * @param {TaskOptions} options
 */
function withoutLanding(options) {
  return { ...options, land: false };
}

/**
 * @param {TaskOptions} options
 * @returns {string[]} the command that does the same in a shell
 */
function shellWords({ agent, flow, cast = {}, permissions, branch, land }) {
  const words = flow ? ["flow", "run", flow] : ["task", "new"];
  if (agent) words.push("--agent", agent);
  for (const [role, agent] of Object.entries(cast)) words.push("--as", `${role}=${agent}`);
  if (permissions) words.push("--permissions", permissions);
  if (branch !== undefined) words.push(branch ? "--branch" : "--no-branch");
  if (land) words.push("--land");
  return words;
}
