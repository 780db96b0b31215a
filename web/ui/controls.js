// Buttons, forms, text fields and menus. An `action` is run by `runAndReport`, and only once at a time.

import { useSignal } from "@preact/signals";
import { h } from "preact";
import { runAndReport } from "./toast.js";

/** The `keyCode` of a key that an input method has taken. */
const INPUT_METHOD_KEY_CODE = 229;

/** @typedef {{action: () => unknown, class?: string, children?: Child}} ActionProps */

/** @param {ActionProps & {disabled?: boolean, title?: string, "aria-label"?: string}} props */
export function Button({ action, ...attributes }) {
  const { run, isRunning } = useAction(action);
  return h("button", { type: "button", "aria-busy": isRunning, onClick: onSingleClick(run), ...attributes });
}

/** @param {ActionProps} props */
export function Form({ action, ...attributes }) {
  const { run, isRunning } = useAction(action);
  return h("form", { "aria-busy": isRunning, onSubmit: run, ...attributes });
}

/** @param {{class?: string, disabled?: boolean, children?: Child}} attributes */
export function SubmitButton(attributes) {
  return h("button", { onClick: onSingleClick(() => {}), ...attributes });
}

/**
 * A field that grows with its text, and submits its form on Enter.
 * @param {{label: string, draft: {text: string}, required?: boolean}} props
 */
export function TextField({ label, draft, required }) {
  /** @param {{currentTarget: HTMLTextAreaElement}} event */
  function onInput(event) {
    draft.text = event.currentTarget.value;
  }

  const texts = { "aria-label": label, placeholder: label, value: draft.text };
  return h("textarea", { rows: 1, required, onInput, onKeyDown: submitOnEnter, ...texts });
}

/**
 * @typedef {object} SelectProps
 * @property {string} label
 * @property {string} value
 * @property {(value: string) => void} onChange
 * @property {Child} [children] the options
 */

/** @param {SelectProps} props */
export function Select({ label, value, onChange, children }) {
  /** @param {{currentTarget: HTMLSelectElement}} event */
  function onChosen(event) {
    onChange(event.currentTarget.value);
  }

  return h("select", { "aria-label": label, value, onChange: onChosen }, children);
}

/** @param {{label: string, checked: boolean, disabled?: boolean, onChange: (checked: boolean) => void}} props */
export function Checkbox({ label, checked, disabled, onChange }) {
  const box = h("input", { type: "checkbox", checked, disabled, onChange: () => onChange(!checked) });
  return h("label", {}, box, label);
}

/** @param {string} value */
export function option(value, label = value) {
  return h("option", { key: value, value }, label);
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

/** @param {() => unknown} action */
function useAction(action) {
  const isRunning = useSignal(false);

  /** @param {Event} event */
  async function run(event) {
    event.preventDefault();
    if (isRunning.value) return;
    isRunning.value = true;
    await runAndReport(action);
    isRunning.value = false;
  }

  return { run, isRunning: isRunning.value };
}

/**
 * The first click of a double click may bring another button under the pointer, so the second one does nothing.
 * @param {(event: MouseEvent) => unknown} handler
 * @returns {(event: MouseEvent) => unknown}
 */
function onSingleClick(handler) {
  return (event) => (event.detail > 1 ? event.preventDefault() : handler(event));
}
