// The box in which the human writes, with completion.

import { seat } from "../room/http.js";
import { fill, h, isComposing, submitOnEnter } from "../ui/dom.js";
import { agents, entries, status } from "../room/stream.js";
import { Outbox, draftOf, store, stored } from "./outbox.js";
import { MODES } from "../team/view.js";

/** @typedef {import("./outbox.js").Draft} Draft */
/** @typedef {{word: string, hint: string}} Choice */

/**
 * @param {string} before the text before the cursor
 * @returns {{typed: string, choices: Choice[]}}
 */
function completions(before) {
  const typed = /(?<![\w/])@[^\s@]*$|^\/\w*$|(?<=^\/mode \S+ )\w*$/.exec(before)?.[0];
  if (typed === undefined) return { typed: "", choices: [] };
  const names = agents().map((agent) => ({ word: `@${agent.identifier}`, hint: agent.role ?? agent.client }));
  const all =
    {
      "@": [...names, { word: "@all", hint: "every agent" }],
      "/": seat.commands.map(({ name, usage, purpose }) => ({
        word: name,
        hint: usage ? `${usage} · ${purpose}` : purpose,
      })),
    }[typed[0]] ?? MODES.map((word) => ({ word, hint: "" }));
  return { typed, choices: all.filter(({ word }) => word.startsWith(typed.toLowerCase())) };
}

export class Composer {
  #box = h("textarea", { rows: 1, ariaLabel: "Message", placeholder: "@agent or /command" });
  #menu = h("ul", { className: "menu", id: "choices", role: "listbox", ariaLabel: "Completions" });
  #said = h("pre", { className: "said", role: "status" });
  #outbox = new Outbox(this.say.bind(this), (draft) => this.#takeBack(draft));
  element = h(
    "form",
    { className: "composer" },
    this.#menu,
    this.#outbox.element,
    this.#said,
    this.#box,
    h("button", { className: "primary" }, "Send"),
  );

  #draft = stored("draft").at(0) ?? draftOf("");
  /** @type {Choice[]} */
  #choices = [];
  #typed = "";
  #chosen = 0;
  /** @type {string[] | null} the requests that were open when the typing began */
  #shown = null;
  /** @type {string[]} what has been sent from this tab, newest first, after the empty box */
  #sent = [""];

  /** @param {(line: string) => boolean} onLine returns whether the page itself has dealt with it */
  constructor(onLine) {
    this.#box.value = this.#draft.text;
    this.#box.ariaAutoComplete = "list";
    this.#box.setAttribute("aria-controls", this.#menu.id);
    this.#box.onkeydown = (event) => this.#press(event);
    this.#box.onblur = () => this.#suggest("");
    this.#box.oninput = () => {
      if (!this.#draft.text || !this.#shown) this.#shown = status.value.requests.map((request) => request.id);
      this.#set(draftOf(this.#box.value));
      this.#suggest(this.#box.value.slice(0, this.#box.selectionStart));
    };
    this.element.onsubmit = (event) => {
      event.preventDefault();
      const [draft, shown] = [{ ...this.#draft, text: this.#draft.text.trimEnd() }, this.#shown ?? []];
      if (!draft.text) return;
      this.#sent = [...new Set(["", draft.text, ...this.#sent])];
      this.#set(draftOf(""));
      this.#suggest("");
      this.say("");
      if (!onLine(draft.text)) this.#outbox.send(draft, shown);
    };
    entries.watch((batch) =>
      batch.forEach((entry) => entry.kind === "message" && this.#arrived(entry.message.clientKey ?? "")),
    );
  }

  focus = () => this.#box.focus();

  /** @param {string} words */
  say(words, isWarning = false) {
    this.#said.textContent = words;
    this.#said.classList.toggle("warning", isWarning);
  }

  /** @param {Draft} draft */
  #set(draft) {
    this.#draft = draft;
    if (this.#box.value !== draft.text) this.#box.value = draft.text;
    store("draft", [draft]);
  }

  /** @param {Draft} draft */
  #takeBack(draft) {
    if (this.#draft.text) return false;
    // An approval needs a key first, so that a second Enter cannot allow something unread.
    this.#shown = null;
    this.#set(draft);
    return true;
  }

  /**
   * A message whose answer was lost has reached the room after all.
   * @param {string} key
   */
  #arrived(key) {
    if (key !== this.#draft.key) return;
    this.#set(draftOf(""));
    this.say("");
  }

  /** @param {KeyboardEvent} event */
  #press(event) {
    if (isComposing(event)) return;
    const [choice, step] = [this.#choices.at(this.#chosen), { ArrowDown: 1, ArrowUp: -1 }[event.key]];
    if (!choice && step && !event.shiftKey) return this.#recall(event, -step);
    const takes = !event.shiftKey && (event.key === "Tab" || (event.key === "Enter" && choice?.word !== this.#typed));
    if (!choice || !(step || takes || event.key === "Escape")) return submitOnEnter(event);
    event.preventDefault();
    if (takes) return this.#take(choice);
    if (!step) return this.#suggest("");
    this.#chosen = (this.#chosen + step + this.#choices.length) % this.#choices.length;
    this.#draw();
  }

  /**
   * Text that has been typed or changed is never replaced.
   * @param {KeyboardEvent} event
   * @param {number} step
   */
  #recall(event, step) {
    const { value, selectionStart } = this.#box;
    const [place, lines] = [
      this.#sent.indexOf(value),
      step > 0 ? value.slice(0, selectionStart) : value.slice(selectionStart),
    ];
    const text = this.#sent[place + step];
    if (place < 0 || text === undefined || lines.includes("\n")) return;
    event.preventDefault();
    this.#box.value = text;
    this.#box.dispatchEvent(new Event("input"));
    this.#suggest("");
  }

  /** @param {Choice} choice */
  #take({ word }) {
    const end = this.#box.selectionStart;
    this.#box.setRangeText(`${word} `, end - this.#typed.length, end, "end");
    this.#box.dispatchEvent(new Event("input"));
  }

  /** @param {string} before */
  #suggest(before) {
    ({ typed: this.#typed, choices: this.#choices } = completions(before.slice(-200)));
    this.#chosen = Math.max(
      0,
      this.#choices.findIndex(({ word }) => word === this.#typed),
    );
    this.#draw();
  }

  #draw() {
    const option = (/** @type {Choice} */ choice, /** @type {number} */ place) => {
      const onmousedown = (/** @type {Event} */ event) => (event.preventDefault(), this.#take(choice));
      const traits = {
        id: `choice-${place}`,
        role: "option",
        ariaSelected: String(place === this.#chosen),
        onmousedown,
      };
      return h("li", traits, h("strong", {}, choice.word), h("span", { className: "muted" }, choice.hint));
    };
    const chosen = fill(this.#menu, ...this.#choices.map(option)).children.item(this.#chosen);
    chosen?.scrollIntoView({ block: "nearest" });
    this.#box.setAttribute("aria-activedescendant", chosen?.id ?? "");
  }
}
