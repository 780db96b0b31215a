// The composer's menu, which completes names, commands and modes.

import { session } from "../../room/http.js";
import { agents } from "../../room/state.js";
import { MODES } from "../team/members.js";
import { h, setChildren } from "../ui/dom.js";

/** Only the end of the text is searched, so that typing stays fast after a large paste. */
const MAX_LOOKBACK = 200;
const PARTIAL_MENTION = /(?<![\w/])@[^\s@]*$/;
const PARTIAL_COMMAND = /^\/\w*$/;
const PARTIAL_MODE = /(?<=^\/mode \S+ )\w*$/;

/** @typedef {{word: string, hint: string}} Choice */

export class CompletionMenu {
  element = h("ul", { className: "menu", id: "choices", role: "listbox", ariaLabel: "Completions" });

  #field;
  /** The start of a word, just before the cursor, that a choice would replace. */
  #prefix = "";
  /** @type {Choice[]} */
  #choices = [];
  #selectedIndex = 0;

  /** @param {HTMLTextAreaElement} field */
  constructor(field) {
    this.#field = field;
    field.ariaAutoComplete = "list";
    field.setAttribute("aria-controls", this.element.id);
  }

  get isOpen() {
    return this.#choices.length > 0;
  }

  /** Offers what fits the text before the cursor. */
  update() {
    const beforeCursor = this.#field.value.slice(0, this.#field.selectionStart);
    const { prefix, candidates } = findCandidates(beforeCursor.slice(-MAX_LOOKBACK));
    this.#prefix = prefix;
    this.#choices = candidates.filter((choice) => choice.word.startsWith(prefix.toLowerCase()));
    const exactMatchIndex = this.#choices.findIndex((choice) => choice.word === prefix);
    this.#selectedIndex = Math.max(0, exactMatchIndex);
    this.#draw();
  }

  close() {
    this.#choices = [];
    this.#draw();
  }

  /**
   * @param {KeyboardEvent} event a key that was pressed while the menu is open
   * @returns {boolean} whether the menu has used the key
   */
  handleKey(event) {
    const selected = this.#choices[this.#selectedIndex];
    // Enter after a word that is already complete sends the message.
    const isAccepting = event.key === "Tab" || (event.key === "Enter" && selected.word !== this.#prefix);
    if (isAccepting && !event.shiftKey) this.#accept(selected);
    else if (event.key === "ArrowDown") this.#moveSelection(1);
    else if (event.key === "ArrowUp") this.#moveSelection(-1);
    else if (event.key === "Escape") this.close();
    else return false;
    return true;
  }

  /** @param {number} step */
  #moveSelection(step) {
    const count = this.#choices.length;
    this.#selectedIndex = (this.#selectedIndex + step + count) % count;
    this.#draw();
  }

  /** @param {Choice} choice */
  #accept(choice) {
    const cursor = this.#field.selectionStart;
    this.#field.setRangeText(`${choice.word} `, cursor - this.#prefix.length, cursor, "end");
    this.#field.dispatchEvent(new Event("input"));
  }

  #draw() {
    const options = this.#choices.map((choice, index) => this.#option(choice, index));
    setChildren(this.element, ...options);
    const selected = options.at(this.#selectedIndex);
    selected?.scrollIntoView({ block: "nearest" });
    this.#field.setAttribute("aria-activedescendant", selected?.id ?? "");
  }

  /**
   * @param {Choice} choice
   * @param {number} index
   */
  #option(choice, index) {
    const option = h(
      "li",
      { id: `choice-${index}`, role: "option", ariaSelected: String(index === this.#selectedIndex) },
      h("strong", {}, choice.word),
      h("span", { className: "muted" }, choice.hint),
    );
    option.onmousedown = (event) => {
      // The field must keep the focus, because losing it closes the menu.
      event.preventDefault();
      this.#accept(choice);
    };
    return option;
  }
}

/**
 * @param {string} beforeCursor
 * @returns {{prefix: string, candidates: Choice[]}}
 */
function findCandidates(beforeCursor) {
  const mention = PARTIAL_MENTION.exec(beforeCursor);
  if (mention) return { prefix: mention[0], candidates: mentionChoices() };
  const command = PARTIAL_COMMAND.exec(beforeCursor);
  if (command) return { prefix: command[0], candidates: commandChoices() };
  const mode = PARTIAL_MODE.exec(beforeCursor);
  if (mode) return { prefix: mode[0], candidates: MODES.map((word) => ({ word, hint: "" })) };
  return { prefix: "", candidates: [] };
}

function mentionChoices() {
  const names = agents().map((agent) => ({ word: `@${agent.identifier}`, hint: agent.role ?? agent.client }));
  return [...names, { word: "@all", hint: "every agent" }];
}

function commandChoices() {
  return session.commands.map((command) => ({
    word: command.name,
    hint: command.usage ? `${command.usage} · ${command.purpose}` : command.purpose,
  }));
}
