// Copying text.

import { h } from "preact";
import { Button } from "./controls.js";

/**
 * @param {string} description the button's name for a screen reader, and its tooltip
 * @param {() => string | Promise<string>} getText
 */
export function copyButton(description, getText) {
  const labels = { "aria-label": description, title: description };
  return h(Button, { class: "subtle copy", action: async () => copy(await getText()), ...labels }, "Copy");
}

/** @param {string} text */
async function copy(text) {
  if (isSecureContext) await navigator.clipboard.writeText(text);
  else copyFromField(text);
  return "Copied.";
}

/**
 * A browser offers the clipboard only to a secure page. A page behind a plain tunnel can still copy what is selected.
 * @param {string} text
 */
function copyFromField(text) {
  const focused = document.activeElement;
  const field = Object.assign(document.createElement("textarea"), {
    value: text,
    readOnly: true,
    className: "off-screen",
  });
  document.body.append(field);
  field.select();
  const wasCopied = document.execCommand("copy");
  field.remove();
  if (focused instanceof HTMLElement) focused.focus();
  if (!wasCopied) throw new Error("This browser does not let the page copy. Select the text instead.");
}
