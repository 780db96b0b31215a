// The toast, which shows what came of an action.

import { signal } from "@preact/signals";
import { h } from "preact";
import { errorMessage } from "../room/http.js";

const BASE_MS = 4000;
const MS_PER_CHARACTER = 40;

const shownText = signal("");
let timer = 0;

export function Toast() {
  const text = shownText.value;
  const toast = text !== "" && h("p", { class: "toast", onClick: () => showToast("") }, text);
  return h("div", { class: "toasts", role: "status" }, toast);
}

/** @param {string} text */
export function showToast(text) {
  shownText.value = text;
  clearTimeout(timer);
  if (text !== "") timer = setTimeout(() => showToast(""), BASE_MS + MS_PER_CHARACTER * text.length);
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
    showToast(errorMessage(error));
  }
}
