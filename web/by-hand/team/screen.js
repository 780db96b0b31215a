// Drawing the contents of an agent's terminal.

import { h, setChildren } from "../ui/dom.js";

/** The colours 0 to 7 of a terminal, and their bright forms, 8 to 15. */
const NORMAL_COLOURS = ["#1d2027", "#f0717a", "#8fd18a", "#e5c07b", "#74aef6", "#c792ea", "#63c7d4", "#c9ced8"];
const BRIGHT_COLOURS = ["#6b7280", "#ff8f96", "#a9e6a4", "#f3d697", "#9cc6ff", "#dcb3f5", "#8adfe9", "#ffffff"];
const NAMED_COLOURS = [...NORMAL_COLOURS, ...BRIGHT_COLOURS];
/** In xterm's 256 colours, the named colours are followed by a cube of 6 × 6 × 6, and then by 24 greys. */
const CUBE_LEVELS = [0, 95, 135, 175, 215, 255];
const FIRST_GREY = 232;

export class Screen {
  element = h("pre", {}, "Waiting for its screen…");

  /** @type {Server.ScreenContents | undefined} */
  #drawn;

  /** @param {Server.ScreenContents} contents */
  draw(contents) {
    if (contents === this.#drawn) return;
    let drawnRows = this.#drawn?.rows ?? [];
    if (drawnRows.length !== contents.rows.length) {
      setChildren(this.element, ...contents.rows.map(() => h("div")));
      drawnRows = [];
    }
    for (const [index, row] of contents.rows.entries()) {
      // A row that has not changed is left alone, so that text selected in it stays selected.
      const hasChanged = JSON.stringify(row) !== JSON.stringify(drawnRows[index]);
      if (hasChanged) this.element.children[index].replaceChildren(...row.map(spanElement));
    }
    this.element.style.setProperty("--columns", String(contents.columns));
    this.#drawn = contents;
  }
}

/** @param {Server.Span} span */
function spanElement(span) {
  const element = h("span", { className: span.attributes }, span.text);
  const foreground = cssColour(span.foreground);
  const background = cssColour(span.background);
  if (span.attributes.includes("inverse")) {
    element.style.color = background || "var(--terminal-background)";
    element.style.backgroundColor = foreground || "var(--terminal-text)";
  } else {
    element.style.color = foreground;
    element.style.backgroundColor = background;
  }
  return element;
}

/**
 * @param {Server.Colour | null} colour an index among the 256 colours, or red, green and blue
 * @returns {string} an empty string for the terminal's default colour
 */
function cssColour(colour) {
  if (colour === null) return "";
  if (typeof colour !== "number") return `rgb(${colour.join(" ")})`;
  if (colour < NAMED_COLOURS.length) return NAMED_COLOURS[colour];
  if (colour >= FIRST_GREY) {
    const grey = 8 + 10 * (colour - FIRST_GREY);
    return cssColour([grey, grey, grey]);
  }
  const cubeIndex = colour - NAMED_COLOURS.length;
  const red = CUBE_LEVELS[Math.floor(cubeIndex / 36)];
  const green = CUBE_LEVELS[Math.floor(cubeIndex / 6) % 6];
  const blue = CUBE_LEVELS[cubeIndex % 6];
  return cssColour([red, green, blue]);
}
