// Copying text.

import { button } from "./controls.js";
import { h } from "./dom.js";

/**
 * @param {string} description the button's name for a screen reader, and its tooltip
 * @param {() => string | Promise<string>} getText
 */
export function copyButton(description, getText) {
  const element = button("Copy", async () => copy(await getText()), "subtle copy");
  element.ariaLabel = description;
  element.title = description;
  return element;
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
  const field = h("textarea", { value: text, readOnly: true, className: "off-screen" });
  document.body.append(field);
  field.select();
  const wasCopied = document.execCommand("copy");
  field.remove();
  if (focused instanceof HTMLElement) focused.focus();
  if (!wasCopied) throw new Error("This browser does not let the page copy. Select the text instead.");
}
