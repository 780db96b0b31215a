// The bytes that a terminal sends for keys.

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

/**
 * What a terminal sends for a key that is not text.
 * @param {KeyboardEvent} event
 */
export function sequenceOf({ key, ctrlKey, altKey, shiftKey, metaKey }) {
  if (metaKey) return undefined;
  if (shiftKey && key === "Tab") return "\x1b[Z";
  if ((shiftKey || altKey) && key === "Enter") return "\x1b\r";
  // Ctrl+V stays the browser's paste, and Ctrl with Alt is AltGr.
  const isControlLetter = ctrlKey && !altKey && !shiftKey && /^[a-z]$/.test(key) && key !== "v";
  // Ctrl+A is the byte 1, Ctrl+B is 2, and so on.
  if (isControlLetter) return String.fromCharCode(key.charCodeAt(0) - "a".charCodeAt(0) + 1);
  return KEY_SEQUENCES[key];
}
