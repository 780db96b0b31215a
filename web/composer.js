// The box in which the human writes, with completion. A message keeps its key until the room has it, so that trying
// again can never post it twice.

import { Refusal, command, post, seat } from "./api.js";
import { fill, h, isComposing, submitOnEnter, why } from "./dom.js";
import { agents, entries, status } from "./live.js";
import { MODES } from "./team.js";

const MAX_JSON_BYTES = 64 * 1024;

/** @typedef {{text: string, key: string}} Draft */
/** @typedef {{word: string, hint: string}} Choice */

const newKey = () => crypto.getRandomValues(new Uint32Array(3)).join("-");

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

/** @param {Draft} draft */
function send({ text, key }) {
  const envelope = { senderId: seat.id, senderName: seat.name, senderType: "human", clientKey: key };
  const message = { ...envelope, content: text };
  const fits = new Blob([JSON.stringify(message)]).size <= MAX_JSON_BYTES;
  return fits ? post("messages", message) : post("attachments", text, envelope);
}

export class Composer {
  #box = h("textarea", { rows: 1, ariaLabel: "Message", placeholder: "@agent or /command" });
  #menu = h("ul", { className: "menu", id: "choices", role: "listbox", ariaLabel: "Completions" });
  #said = h("pre", { className: "said", role: "status" });
  element = h(
    "form",
    { className: "composer" },
    this.#menu,
    this.#said,
    this.#box,
    h("button", { className: "primary" }, "Send"),
  );

  /** @type {Draft} */
  #draft = JSON.parse(sessionStorage.getItem("draft") ?? "null") ?? { text: "", key: newKey() };
  /** @type {Choice[]} */
  #choices = [];
  #typed = "";
  #chosen = 0;
  /** @type {string[]} the requests that were open when the typing began */
  #shown = [];
  /** Messages go one after another, in the order in which they were written. */
  #queue = Promise.resolve();
  /** @type {Map<string, boolean>} for each key on its way, whether the stream has shown its message */
  #sending = new Map();

  /** @param {(line: string) => boolean} onLine returns whether the page itself has dealt with it */
  constructor(onLine) {
    this.#box.value = this.#draft.text;
    this.#box.ariaAutoComplete = "list";
    this.#box.setAttribute("aria-controls", this.#menu.id);
    this.#box.onkeydown = (event) => this.#press(event);
    this.#box.onblur = () => this.#suggest("");
    this.#box.oninput = () => {
      if (!this.#draft.text) this.#shown = status.value.requests.map((request) => request.id);
      this.#set({ text: this.#box.value, key: newKey() });
      this.#suggest(this.#box.value.slice(0, this.#box.selectionStart));
    };
    this.element.onsubmit = (event) => {
      event.preventDefault();
      const [draft, shown] = [{ ...this.#draft, text: this.#draft.text.trimEnd() }, this.#shown];
      if (!draft.text) return;
      this.#set({ text: "", key: newKey() });
      this.#suggest("");
      this.say("");
      if (!onLine(draft.text)) this.#queue = this.#queue.then(() => this.#deliver(draft, shown));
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
    // A browser has room for only a few megabytes.
    sessionStorage.setItem("draft", JSON.stringify(draft.text.length < 1e6 ? draft : null));
  }

  /**
   * @param {Draft} draft
   * @param {string[]} shown
   */
  async #deliver(draft, shown) {
    this.#sending.set(draft.key, false);
    let isCommand = draft.text.startsWith("/") && draft.text.length < MAX_JSON_BYTES / 4;
    try {
      const answer = isCommand ? await command(draft.text, shown) : null;
      isCommand = answer !== null;
      const words = answer ?? (await send(draft)).warnings?.join("\n") ?? "";
      this.say(words, !isCommand);
    } catch (error) {
      if (!this.#sending.get(draft.key)) this.#giveBack(draft, error, isCommand);
    }
    this.#sending.delete(draft.key);
  }

  /**
   * @param {Draft} draft
   * @param {unknown} error
   * @param {boolean} isCommand
   */
  #giveBack(draft, error, isCommand) {
    const advice = isCommand ? "It may have had the command, so look before you repeat it." : "Sending again is safe.";
    this.say(error instanceof Refusal ? why(error) : `${why(error)} Your text is kept. ${advice}`, true);
    // An approval is typed afresh, so that a second Enter cannot allow something unread.
    this.#shown = [];
    this.#set(this.#draft.text ? { text: `${draft.text}\n${this.#draft.text}`, key: newKey() } : draft);
  }

  /**
   * A message whose answer was lost has reached the room after all.
   * @param {string} key
   */
  #arrived(key) {
    if (this.#sending.has(key)) this.#sending.set(key, true);
    if (key !== this.#draft.key) return;
    this.#set({ text: "", key: newKey() });
    this.say("");
  }

  /** @param {KeyboardEvent} event */
  #press(event) {
    if (isComposing(event)) return;
    const [choice, step] = [this.#choices.at(this.#chosen), { ArrowDown: 1, ArrowUp: -1 }[event.key]];
    const takes = !event.shiftKey && (event.key === "Tab" || (event.key === "Enter" && choice?.word !== this.#typed));
    if (!choice || !(step || takes || event.key === "Escape")) return submitOnEnter(event);
    event.preventDefault();
    if (takes) return this.#take(choice);
    if (!step) return this.#suggest("");
    this.#chosen = (this.#chosen + step + this.#choices.length) % this.#choices.length;
    this.#draw();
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
