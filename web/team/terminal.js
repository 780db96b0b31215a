// An agent's terminal, and typing into it. A hidden field takes the keys, so that input methods and pasting work.

import { h } from "preact";
import { useMemo, useRef, useState } from "preact/hooks";
import { isComposing } from "../ui/controls.js";
import { mutedText } from "../ui/labels.js";
import { KeyQueue } from "./key-queue.js";
import { sequenceOf } from "./key-sequences.js";

/** The key that moves the focus out of the terminal, since Tab and Escape go to the agent. */
const LEAVE_KEY = "F2";

/** @param {{agent: Server.Handle, canType: boolean, children?: Child}} props the child is the screen */
export function Terminal({ agent, canType, children }) {
  const queue = useMemo(() => new KeyQueue(agent), [agent]);
  const field = useRef(/** @type {HTMLTextAreaElement | null} */ (null));
  const typeButton = useRef(/** @type {HTMLButtonElement | null} */ (null));
  const [hasFocus, setHasFocus] = useState(false);
  const stop = queue.stop.value;

  function startTyping() {
    queue.resume();
    field.current?.focus();
  }

  function onScreenClick() {
    // Moving the focus would clear text that the human has just selected.
    if (getSelection()?.isCollapsed) field.current?.focus();
  }

  const screen = h("div", { class: "terminal-screen", tabIndex: 0, onClick: onScreenClick }, children);
  if (!canType) {
    return h("div", { class: "terminal" }, screen, mutedText("You can type only on the machine that it runs on."));
  }
  // The field keeps the focus after typing has stopped. On the button, the next space would start typing again.
  const keyField = h("textarea", {
    ref: field,
    class: "visually-hidden",
    tabIndex: -1,
    autocapitalize: "off",
    spellcheck: false,
    "aria-label": `Keys for @${agent}`,
    onFocus: () => setHasFocus(true),
    onBlur: () => setHasFocus(false),
    ...keyHandlers(queue, () => typeButton.current?.focus()),
  });
  const button = h(
    "button",
    { type: "button", ref: typeButton, onClick: startTyping },
    stop ? "Type again" : "Type here",
  );
  const hint = hasFocus && !stop && mutedText(`Your keys go to @${agent}. ${LEAVE_KEY} stops that.`);
  return h("div", { class: "terminal" }, h("header", {}, button, hint, stop && stopNotice(stop)), keyField, screen);
}

/** @param {{reason: string, lostText: string}} stop */
function stopNotice({ reason, lostText }) {
  const lost = lostText !== "" && [" This may not have gone in: ", h("code", {}, lostText)];
  return h("p", { class: "caution" }, h("span", { role: "alert" }, `Typing has stopped. ${reason}`), lost);
}

/**
 * @param {KeyQueue} queue
 * @param {() => void} leave
 */
function keyHandlers(queue, leave) {
  /** @param {KeyboardEvent} event */
  function onKeyDown(event) {
    const sequence = isComposing(event) ? undefined : sequenceOf(event);
    if (event.key === LEAVE_KEY) leave();
    else if (sequence) queue.add({ text: sequence, isPaste: false });
    else return;
    event.preventDefault();
  }

  /** @param {{currentTarget: HTMLTextAreaElement, isComposing?: boolean}} event */
  function sendTypedText({ currentTarget: field, isComposing }) {
    if (isComposing || field.value === "") return;
    queue.add({ text: field.value, isPaste: false });
    field.value = "";
  }

  /** @param {ClipboardEvent} event */
  function onPaste(event) {
    event.preventDefault();
    queue.add({ text: event.clipboardData?.getData("text") ?? "", isPaste: true });
  }

  return { onKeyDown, onInput: sendTypedText, onCompositionEnd: sendTypedText, onPaste };
}
