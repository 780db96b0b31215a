// Buttons, text fields and lists of options, and the toast that shows what came of using them.

import { errorMessage } from "../../room/http.js";
import { h, setChildren, syncChildren } from "./dom.js";

const TOAST_BASE_MS = 4000;
const TOAST_MS_PER_CHARACTER = 40;
/** The `keyCode` of a key that an input method has taken. */
const INPUT_METHOD_KEY_CODE = 229;

export const toastArea = h("div", { className: "toasts", role: "status" });

/** @param {string} text */
export function showToast(text) {
  const toast = h("p", { className: "toast", onclick: () => toast.remove() }, text);
  setChildren(toastArea, toast);
  setTimeout(() => toast.remove(), TOAST_BASE_MS + TOAST_MS_PER_CHARACTER * text.length);
}

/** @param {unknown} error */
export function showError(error) {
  showToast(errorMessage(error));
}

/**
 * Runs `work`. If it fails or returns a string, a toast shows that.
 * @param {() => unknown} work
 */
export async function runAndReport(work) {
  try {
    const result = await work();
    if (typeof result === "string" && result !== "") showToast(result);
  } catch (error) {
    showError(error);
  }
}

/**
 * Makes an event handler that calls `runAndReport`. Events are ignored while the work is running, so that a double
 * click acts once.
 * @param {() => unknown} work
 * @returns {(event: Event) => Promise<void>}
 */
export function actionHandler(work) {
  let isRunning = false;
  return async (event) => {
    event.preventDefault();
    if (isRunning) return;
    isRunning = true;
    await runAndReport(work);
    isRunning = false;
  };
}

/**
 * @param {string} label
 * @param {() => unknown} work
 */
export function button(label, work, className = "") {
  return h("button", { type: "button", className, onclick: actionHandler(work) }, label);
}

/**
 * A field that grows with its text, and submits its form on Enter.
 * @param {string} label
 */
export function textField(label, { required = false } = {}) {
  return h("textarea", { rows: 1, ariaLabel: label, placeholder: label, required, onkeydown: submitOnEnter });
}

/**
 * Enter submits the field's form, unless Shift is held or the key belongs to an input method.
 * @param {KeyboardEvent} event
 */
export function submitOnEnter(event) {
  if (event.key !== "Enter" || event.shiftKey || isComposing(event)) return;
  event.preventDefault();
  const field = /** @type {HTMLTextAreaElement} */ (event.target);
  field.form?.requestSubmit();
}

/**
 * Whether a key belongs to an input method. Safari shows that only in the key code.
 * @param {KeyboardEvent} event
 */
export function isComposing(event) {
  return event.isComposing || event.keyCode === INPUT_METHOD_KEY_CODE;
}

/**
 * Sets the options of a `select` or an `optgroup`. The chosen option stays chosen.
 * @param {HTMLElement} parent
 * @param {{value: string, label: string}[]} options
 */
export function setOptions(parent, options) {
  syncChildren(
    parent,
    options,
    (option) => JSON.stringify(option),
    (option) => h("option", { value: option.value }, option.label),
  );
}
