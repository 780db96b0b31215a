// Drawing the contents of an agent's terminal.

import { h } from "preact";

/** The colours 0 to 7 of a terminal, and their bright forms, 8 to 15. */
const NORMAL_COLOURS = ["#1d2027", "#f0717a", "#8fd18a", "#e5c07b", "#74aef6", "#c792ea", "#63c7d4", "#c9ced8"];
const BRIGHT_COLOURS = ["#6b7280", "#ff8f96", "#a9e6a4", "#f3d697", "#9cc6ff", "#dcb3f5", "#8adfe9", "#ffffff"];
const NAMED_COLOURS = [...NORMAL_COLOURS, ...BRIGHT_COLOURS];
/** In xterm's 256 colours, the named colours are followed by a cube of 6 × 6 × 6, and then by 24 greys. */
const CUBE_LEVELS = [0, 95, 135, 175, 215, 255];
const FIRST_GREY = 232;

/** @param {{contents?: Server.ScreenContents, lastRows?: number}} props `lastRows` shows only so many rows with text */
export function Screen({ contents, lastRows }) {
  if (!contents) return h("pre", {}, "Waiting for its screen…");
  const rows = lastRows ? contents.rows.filter(hasText).slice(-lastRows) : contents.rows;
  const lines = rows.map((row) => h("div", {}, row.map(spanElement)));
  return h("pre", { style: { "--columns": contents.columns } }, lines);
}

/**
 * Blank rows and the lines of boxes would fill a preview.
 * @param {Server.Span[]} row
 */
function hasText(row) {
  return row.some((span) => /[^\s\u2500-\u259f]/.test(span.text));
}

/** @param {Server.Span} span */
function spanElement(span) {
  const foreground = cssColour(span.foreground);
  const background = cssColour(span.background);
  const style = span.attributes.includes("inverse")
    ? { color: background || "var(--terminal-background)", backgroundColor: foreground || "var(--terminal-text)" }
    : { color: foreground, backgroundColor: background };
  return h("span", { class: span.attributes, style }, span.text);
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
