// The box in which the human writes messages and /commands.

import { loadDrafts, newDraft, saveDrafts, watchPostedKeys } from "../room/drafts.js";
import { status } from "../../room/state.js";
import { isComposing, submitOnEnter } from "../ui/controls.js";
import { h } from "../ui/dom.js";
import { CompletionMenu } from "./completion.js";
import { Outbox } from "./outbox.js";

export class Composer {
  #field = h("textarea", { rows: 1, ariaLabel: "Message", placeholder: "@agent or /command" });
  #menu = new CompletionMenu(this.#field);
  #output = h("pre", { className: "command-output", role: "status" });
  #outbox = new Outbox({
    showOutput: (output) => this.showOutput(output.text, { isWarning: output.isWarning }),
    restoreDraft: (draft) => this.#restoreDraft(draft),
  });
  element = h(
    "form",
    { className: "composer" },
    this.#menu.element,
    this.#outbox.element,
    this.#output,
    this.#field,
    h("button", { className: "primary" }, "Send"),
  );

  #handleLocally;
  #draft = loadDrafts("draft").at(0) ?? newDraft("");
  /**
   * The permission requests that were open when the human began this draft. `/allow` can answer only these.
   * @type {Server.RequestId[] | null}
   */
  #shownRequests = null;
  /** The empty box, and then the lines that this tab has sent, newest first. */
  #history = [""];

  /** @param {(line: string) => boolean} handleLocally returns true if the line is dealt with and is not to be sent */
  constructor(handleLocally) {
    this.#handleLocally = handleLocally;
    this.#field.value = this.#draft.text;
    this.#field.onkeydown = (event) => this.#onKeyDown(event);
    this.#field.oninput = () => this.#onInput();
    this.#field.onblur = () => this.#menu.close();
    this.element.onsubmit = (event) => {
      event.preventDefault();
      this.#submit();
    };
    watchPostedKeys((key) => {
      // The draft came back because its answer was lost, but it has reached the room after all.
      if (key === this.#draft.key) this.#clear();
    });
  }

  focus() {
    this.#field.focus();
  }

  /** @param {string} text */
  showOutput(text, { isWarning = false } = {}) {
    this.#output.textContent = text;
    this.#output.classList.toggle("warning", isWarning);
  }

  #onInput() {
    const isStartOfDraft = this.#draft.text === "" || this.#shownRequests === null;
    if (isStartOfDraft) this.#shownRequests = status.value.requests.map((request) => request.id);
    this.#setDraft(newDraft(this.#field.value));
    this.#menu.update();
  }

  /** @param {KeyboardEvent} event */
  #onKeyDown(event) {
    if (isComposing(event)) return;
    if (this.#menu.isOpen && this.#menu.handleKey(event)) event.preventDefault();
    else if (event.key === "ArrowUp" && !event.shiftKey) this.#recallFromHistory(event, "older");
    else if (event.key === "ArrowDown" && !event.shiftKey) this.#recallFromHistory(event, "newer");
    else submitOnEnter(event);
  }

  #submit() {
    const text = this.#draft.text.trimEnd();
    if (text === "") return;
    const draft = { text, key: this.#draft.key };
    this.#history = [...new Set(["", text, ...this.#history])];
    this.#clear();
    this.#menu.close();
    const wasHandled = this.#handleLocally(text);
    if (!wasHandled) this.#outbox.send(draft, this.#shownRequests ?? []);
  }

  #clear() {
    this.#setDraft(newDraft(""));
    this.showOutput("");
  }

  /** @param {Draft} draft */
  #setDraft(draft) {
    this.#draft = draft;
    if (this.#field.value !== draft.text) this.#field.value = draft.text;
    saveDrafts("draft", [draft]);
  }

  /**
   * Puts a draft that could not be sent back into the box, unless the human has begun another.
   * @param {Draft} draft
   * @returns {boolean} whether the draft was put back
   */
  #restoreDraft(draft) {
    if (this.#draft.text !== "") return false;
    // A restored `/allow` must be edited first, so that a second Enter cannot allow something unread.
    this.#shownRequests = null;
    this.#setDraft(draft);
    return true;
  }

  /**
   * @param {KeyboardEvent} event
   * @param {"older" | "newer"} direction
   */
  #recallFromHistory(event, direction) {
    const { value, selectionStart } = this.#field;
    const index = this.#history.indexOf(value);
    // Text that the human has typed or edited is never replaced.
    if (index < 0) return;
    // In a text of several lines, the arrow keys move the cursor until it reaches the first or the last line.
    const textInThatDirection = direction === "older" ? value.slice(0, selectionStart) : value.slice(selectionStart);
    if (textInThatDirection.includes("\n")) return;
    const recalled = this.#history[direction === "older" ? index + 1 : index - 1];
    if (recalled === undefined) return;
    event.preventDefault();
    this.#field.value = recalled;
    this.#onInput();
    this.#menu.close();
  }
}
