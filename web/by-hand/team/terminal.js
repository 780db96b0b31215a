// An agent's terminal, and typing into it. A hidden field takes the keys, so that input methods and pasting work.

import { sendKeys } from "../room/routes.js";
import { connection } from "../../room/state.js";
import { isComposing, showError, showToast } from "../ui/controls.js";
import { h } from "../ui/dom.js";
import { Screen } from "./screen.js";

/** A key that has not reached the room in this time is dropped, because by then the screen may ask something else. */
const KEY_TIMEOUT_MS = 2000;
/** The key that moves the focus out of the terminal, since Tab and Escape go to the agent. */
const LEAVE_KEY = "F2";

/** @type {Record<string, string | undefined>} */
const KEY_SEQUENCES = {
  Enter: "\r",
  Backspace: "\x7f",
  Tab: "\t",
  Escape: "\x1b",
  ArrowUp: "\x1b[A",
  ArrowDown: "\x1b[B",
  ArrowRight: "\x1b[C",
  ArrowLeft: "\x1b[D",
  Home: "\x1b[H",
  End: "\x1b[F",
  Delete: "\x1b[3~",
  PageUp: "\x1b[5~",
  PageDown: "\x1b[6~",
};

export class Terminal {
  #screen = new Screen();
  #input = h("textarea", { className: "visually-hidden", tabIndex: -1, autocapitalize: "off", spellcheck: false });
  #typeButton = h("button", { type: "button", onclick: () => this.#input.focus() }, "Type here");
  #hint = h("span", { className: "muted" });

  #agent;
  /**
   * Keys are sent one request at a time, so that they arrive in order. The first item is on its way.
   * @type {{keys: Server.Keystrokes, deadline: AbortSignal}[]}
   */
  #queue = [];

  /**
   * @param {Server.Handle} agent
   * @param {{canType: boolean}} options
   */
  constructor(agent, { canType }) {
    this.#agent = agent;
    this.#input.ariaLabel = `Keys for @${agent}`;
    this.#input.hidden = !canType;
    if (canType) this.#listenForKeys();
    else this.#hint.textContent = "You can type only on the machine that it runs on.";
    this.element = h(
      "div",
      { className: "terminal" },
      h("div", { className: "terminal-screen", tabIndex: 0 }, this.#screen.element),
      this.#input,
      h("footer", {}, canType && this.#typeButton, this.#hint),
    );
  }

  /** @param {Server.ScreenContents} contents */
  draw(contents) {
    this.#screen.draw(contents);
  }

  #listenForKeys() {
    this.#screen.element.onclick = () => {
      // Moving the focus would clear text that the human has just selected.
      if (getSelection()?.isCollapsed) this.#input.focus();
    };
    this.#input.onfocus = () => {
      this.#hint.textContent = `Your keys go to @${this.#agent}. ${LEAVE_KEY} stops that.`;
    };
    this.#input.onblur = () => {
      this.#hint.textContent = "";
    };
    this.#input.onkeydown = (event) => this.#onKeyDown(event);
    this.#input.oninput = (event) => {
      const inputEvent = /** @type {InputEvent} */ (event);
      if (!inputEvent.isComposing) this.#sendTypedText();
    };
    this.#input.addEventListener("compositionend", () => this.#sendTypedText());
    this.#input.onpaste = (event) => {
      event.preventDefault();
      this.#send({ text: event.clipboardData?.getData("text") ?? "", isPaste: true });
    };
  }

  /** @param {KeyboardEvent} event */
  #onKeyDown(event) {
    if (event.key === LEAVE_KEY) {
      event.preventDefault();
      this.#typeButton.focus();
      return;
    }
    if (isComposing(event)) return;
    const sequence = sequenceOf(event);
    if (sequence) {
      event.preventDefault();
      this.#send({ text: sequence, isPaste: false });
    }
  }

  #sendTypedText() {
    if (this.#input.value === "") return;
    this.#send({ text: this.#input.value, isPaste: false });
    this.#input.value = "";
  }

  /** @param {Server.Keystrokes} keys */
  #send(keys) {
    if (connection.value !== "live") {
      showToast("The room cannot be reached, so nothing was typed.");
      return;
    }
    const isSending = this.#queue.length > 0;
    this.#queue.push({ keys, deadline: AbortSignal.timeout(KEY_TIMEOUT_MS) });
    if (!isSending) this.#sendQueue();
  }

  async #sendQueue() {
    try {
      while (this.#queue.length > 0) {
        const { keys, deadline } = this.#queue[0];
        await sendKeys(this.#agent, keys, deadline);
        this.#queue.shift();
      }
    } catch (error) {
      this.#queue = [];
      showError(error);
    }
  }
}

/**
 * What a terminal sends for a key that is not text.
 * @param {KeyboardEvent} event
 */
function sequenceOf({ key, ctrlKey, altKey, shiftKey, metaKey }) {
  if (metaKey) return undefined;
  if (shiftKey && key === "Tab") return "\x1b[Z";
  if ((shiftKey || altKey) && key === "Enter") return "\x1b\r";
  // Ctrl+V stays the browser's paste, and Ctrl with Alt is AltGr.
  const isControlLetter = ctrlKey && !altKey && !shiftKey && /^[a-z]$/.test(key) && key !== "v";
  // Ctrl+A is the byte 1, Ctrl+B is 2, and so on.
  if (isControlLetter) return String.fromCharCode(key.charCodeAt(0) - "a".charCodeAt(0) + 1);
  return KEY_SEQUENCES[key];
}
