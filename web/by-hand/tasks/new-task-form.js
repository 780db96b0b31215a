// The form that opens a task or starts a flow.

import { loadDrafts, newDraft, saveDrafts } from "../room/drafts.js";
import { status } from "../../room/state.js";
import { actionHandler, setOptions, textField } from "../ui/controls.js";
import { h } from "../ui/dom.js";
import { assignableAgents } from "./common.js";
import { listFlows, openTask } from "./routes.js";

export class NewTaskForm {
  #field = textField("What is to be done?", { required: true });
  #agentOptions = h("optgroup", { label: "As a task" });
  #flowOptions = h("optgroup", { label: "As a flow" });
  #assigneeSelect = h("select", { ariaLabel: "Who does it" }, this.#agentOptions, this.#flowOptions);
  element = h(
    "form",
    { className: "actions new-task", onsubmit: actionHandler(() => this.#submit()) },
    this.#field,
    this.#assigneeSelect,
    h("button", { className: "primary" }, "Start"),
  );

  #draft = loadDrafts("request").at(0) ?? newDraft("");

  constructor() {
    this.#field.value = this.#draft.text;
    this.#field.oninput = () => this.#saveDraft();
    status.subscribe(() => {
      const named = assignableAgents().map((agent) => assigneeOption(`@${agent}`, { agent }));
      setOptions(this.#agentOptions, [assigneeOption("The first agent", {}), ...named]);
    });
  }

  async loadFlows() {
    const flows = await listFlows();
    const options = flows.map((flow) => assigneeOption(flow.name, { flow: flow.name }));
    setOptions(this.#flowOptions, options);
  }

  #saveDraft() {
    this.#draft = newDraft(this.#field.value);
    saveDrafts("request", [this.#draft]);
  }

  async #submit() {
    const warnings = await openTask(this.#draft, JSON.parse(this.#assigneeSelect.value));
    this.#field.value = "";
    this.#saveDraft();
    return warnings;
  }
}

/**
 * @param {string} label
 * @param {Assignee} assignee
 */
function assigneeOption(label, assignee) {
  return { value: JSON.stringify(assignee), label };
}
