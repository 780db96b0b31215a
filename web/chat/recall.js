// Bringing back, with the arrow keys, what this tab has sent.

/** The empty box, and then the lines that were sent, newest first. */
let lines = [""];

/** @param {string} line */
export function rememberLine(line) {
  lines = [...new Set(["", line, ...lines])];
}

/**
 * @param {KeyboardEvent} event
 * @param {HTMLTextAreaElement} field
 * @returns {string | undefined} the line that the key asks for, if it asks for one
 */
export function recallLine({ key, shiftKey }, { value, selectionStart }) {
  if (shiftKey || (key !== "ArrowUp" && key !== "ArrowDown")) return undefined;
  const index = lines.indexOf(value);
  // Text that the human has typed or edited is never replaced.
  if (index < 0) return undefined;
  // In a text of several lines, the arrow keys move the cursor until it reaches the first or the last line.
  const textInThatDirection = key === "ArrowUp" ? value.slice(0, selectionStart) : value.slice(selectionStart);
  if (textInThatDirection.includes("\n")) return undefined;
  return lines[key === "ArrowUp" ? index + 1 : index - 1];
}
