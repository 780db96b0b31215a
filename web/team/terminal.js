// One agent's terminal: drawing it, and typing into it.

import { post } from "../room/http.js";
import { fill, h, isComposing, toast, why } from "../ui/dom.js";
import { connection } from "../room/stream.js";

/** How long a key may take to reach the room. */
const KEY_LIFE_MS = 2000;

const PALETTE =
  "1d2027 f0717a 8fd18a e5c07b 74aef6 c792ea 63c7d4 c9ced8 6b7280 ff8f96 a9e6a4 f3d697 9cc6ff dcb3f5 8adfe9 ffffff".split(
    " ",
  );

/** @type {Record<string, string | undefined>} */
const KEYS = {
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

/**
 * @param {Colour} colour
 * @returns {string}
 */
function css(colour) {
  if (colour === null) return "";
  if (typeof colour !== "number") return `rgb(${colour.join(" ")})`;
  if (colour < 16) return `#${PALETTE[colour]}`;
  const level = (/** @type {number} */ step) => (step % 6 === 0 ? 0 : 55 + 40 * (step % 6));
  const [cube, grey] = [colour - 16, 8 + 10 * (colour - 232)];
  return css(
    colour < 232 ? [level(Math.floor(cube / 36)), level(Math.floor(cube / 6)), level(cube)] : [grey, grey, grey],
  );
}

/** @param {Span} span */
function cells({ text, foreground, background, attributes }) {
  const element = h("span", { className: attributes }, text);
  const colours = [css(foreground), css(background)];
  const inverse = [colours[1] || "var(--screen)", colours[0] || "var(--screen-ink)"];
  [element.style.color, element.style.backgroundColor] = attributes.includes("inverse") ? inverse : colours;
  return element;
}

/**
 * What a terminal sends for a key that is not text.
 * @param {KeyboardEvent} event
 */
function bytesOf({ key, ctrlKey, altKey, shiftKey, metaKey }) {
  if (metaKey) return undefined;
  if (shiftKey && key === "Tab") return "\x1b[Z";
  if ((shiftKey || altKey) && key === "Enter") return "\x1b\r";
  // Ctrl+V stays the browser's paste, and Ctrl with Alt is AltGr.
  if (ctrlKey && !altKey && !shiftKey && /^[a-uw-z]$/.test(key)) return String.fromCharCode(key.charCodeAt(0) - 96);
  return KEYS[key];
}

export class Screen {
  #rows = h("pre", {}, "Waiting for its screen…");
  #input = h("textarea", { className: "unseen", tabIndex: -1, autocapitalize: "off", spellcheck: false });
  #toggle = h("button", { type: "button", onclick: () => this.#input.focus() }, "Type here");
  #hint = h("span", { className: "muted" });
  element = h("div", { className: "screen" }, h("div", { className: "glass", tabIndex: 0 }, this.#rows), this.#input);

  /** @type {Picture | undefined} */
  #picture;
  /** @type {{text: string, isPaste: boolean, signal: AbortSignal}[]} */
  #unsent = [];

  /**
   * @param {string} agent
   * @param {boolean} canType
   */
  constructor(agent, canType) {
    this.agent = agent;
    this.#input.ariaLabel = `Keys for @${agent}`;
    this.#input.hidden = !canType;
    this.element.append(h("footer", {}, canType && this.#toggle, this.#hint));
    this.#hint.textContent = canType ? "" : "You can type only on the machine that it runs on.";
    this.#rows.onclick = () => getSelection()?.isCollapsed && this.#input.focus();
    this.#input.onfocus = () => (this.#hint.textContent = `Your keys go to @${agent}. F2 stops that.`);
    this.#input.onblur = () => (this.#hint.textContent = "");
    this.#input.onkeydown = (event) => {
      const bytes = isComposing(event) ? undefined : bytesOf(event);
      if (bytes || event.key === "F2") event.preventDefault();
      if (event.key === "F2") this.#toggle.focus();
      if (bytes) this.#press(bytes);
    };
    const flush = () => this.#input.value && (this.#press(this.#input.value), (this.#input.value = ""));
    this.#input.oninput = (event) => /** @type {InputEvent} */ (event).isComposing || flush();
    this.#input.addEventListener("compositionend", flush);
    this.#input.onpaste = (event) => (
      event.preventDefault(),
      this.#press(event.clipboardData?.getData("text") ?? "", true)
    );
  }

  /** @param {Picture | undefined} picture */
  draw(picture) {
    if (!picture || picture === this.#picture) return;
    const old = this.#picture?.rows.length === picture.rows.length ? this.#picture.rows : [];
    if (old.length === 0) fill(this.#rows, ...picture.rows.map(() => h("div")));
    // A row that is as it was keeps its selection.
    picture.rows.forEach((row, place) => {
      if (JSON.stringify(row) !== JSON.stringify(old[place]))
        this.#rows.children[place].replaceChildren(...row.map(cells));
    });
    this.#rows.style.setProperty("--columns", String(picture.columns));
    this.#picture = picture;
  }

  /**
   * Keys go in order. Those that cannot go now are dropped, because by then the screen may ask something else.
   * @param {string} text
   */
  async #press(text, isPaste = false) {
    if (connection.value !== "live") return toast("The room cannot be reached, so nothing was typed.");
    if (this.#unsent.push({ text, isPaste, signal: AbortSignal.timeout(KEY_LIFE_MS) }) > 1) return;
    try {
      for (; this.#unsent.length > 0; this.#unsent.shift()) {
        const { signal, ...keys } = this.#unsent[0];
        await post("page/keys", { agent: this.agent, ...keys }, {}, { signal });
      }
    } catch (error) {
      this.#unsent = [];
      toast(why(error));
    }
  }
}
