// The box in which the human writes messages and /commands.

import { h } from "preact";
import { useRef, useState } from "preact/hooks";
import { agents, status } from "../room/state.js";
import { canBeSteered } from "../team/members.js";
import { isComposing, submitOnEnter } from "../ui/controls.js";
import { attachedFiles, detach, setAttachedFiles } from "./attached-files.js";
import { CompletionMenu, menuFor, withSelectionMoved } from "./completion.js";
import { AttachButton, attachPasted } from "./file-input.js";
import { LocalFiles } from "./file-lists.js";
import { OutboxList } from "./outbox-list.js";
import { composerDraft, output, send } from "./outbox.js";
import { recallLine, rememberLine } from "./recall.js";

/** @import { Choice, Menu } from "./completion.js" */

const FILES_NEED_TEXT = "Write a message to go with the files. Begin it with an @name to give them to that agent.";

/**
 * @typedef {object} ComposerProps
 * @property {{current: HTMLTextAreaElement | null}} field
 * @property {(line: string) => boolean} handleLocally returns true if the line is dealt with and is not to be sent
 */

/** @param {ComposerProps} props */
export function Composer({ field, handleLocally }) {
  const [menu, setMenu] = useState(/** @type {Menu | null} */ (null));
  // `/allow` can answer only the requests that were open when the human began to type it here. So one that came back
  // unsent must be edited first, and a second Enter cannot allow something unread.
  const shownRequests = useRef(/** @type {Server.RequestId[] | null} */ (null));

  /** @param {string} text */
  function setText(text) {
    if (composerDraft.text === "" || shownRequests.current === null) {
      shownRequests.current = status.value.requests.map((request) => request.id);
    }
    composerDraft.text = text;
  }

  function onInput() {
    if (!field.current) return;
    setText(field.current.value);
    setMenu(menuFor(field.current));
  }

  /** @param {Choice} choice */
  function accept(choice) {
    if (!field.current || !menu) return;
    const cursor = field.current.selectionStart;
    field.current.setRangeText(`${choice.word} `, cursor - menu.prefix.length, cursor, "end");
    onInput();
  }

  /**
   * @param {KeyboardEvent} event
   * @param {Menu} menu
   * @returns {boolean} whether the menu has used the key
   */
  function handleMenuKey({ key, shiftKey }, menu) {
    const selected = menu.choices[menu.selected];
    // Enter after a word that is already complete sends the message.
    const isAccepting = key === "Tab" || (key === "Enter" && selected.word !== menu.prefix);
    if (isAccepting && !shiftKey) accept(selected);
    else if (key === "ArrowDown") setMenu(withSelectionMoved(menu, 1));
    else if (key === "ArrowUp") setMenu(withSelectionMoved(menu, -1));
    else if (key === "Escape") setMenu(null);
    else return false;
    return true;
  }

  /** @param {KeyboardEvent} event */
  function onKeyDown(event) {
    if (isComposing(event) || !field.current) return;
    if (menu && handleMenuKey(event, menu)) return event.preventDefault();
    const recalled = recallLine(event, field.current);
    if (recalled === undefined) return submitOnEnter(event);
    event.preventDefault();
    setText(recalled);
  }

  /** @param {Event} event */
  function onSubmit(event) {
    event.preventDefault();
    sendDraft({ steer: false });
  }

  /** @param {{steer: boolean}} options */
  function sendDraft({ steer }) {
    const text = composerDraft.text.trimEnd();
    const files = attachedFiles();
    if (text === "" && files.length > 0) output.value = { text: FILES_NEED_TEXT, isWarning: true };
    if (text === "") return;
    rememberLine(text);
    composerDraft.text = "";
    output.value = { text: "", isWarning: false };
    setMenu(null);
    if (!handleLocally(text)) {
      send({ text, files, steer }, shownRequests.current ?? []);
      setAttachedFiles([]);
    }
    shownRequests.current = null;
  }

  // Both of these remove the button that has the focus.
  function steer() {
    sendDraft({ steer: true });
    field.current?.focus();
  }

  /** @param {LocalFile} file */
  function removeFile(file) {
    detach(file);
    field.current?.focus();
  }

  const textarea = h("textarea", {
    ref: field,
    rows: 1,
    value: composerDraft.text,
    placeholder: "@agent or /command",
    "aria-label": "Message",
    "aria-autocomplete": "list",
    "aria-controls": "choices",
    "aria-activedescendant": menu ? `choice-${menu.selected}` : undefined,
    onInput,
    onKeyDown,
    onPaste: attachPasted,
    onBlur: () => setMenu(null),
  });
  const outputClass = output.value.isWarning ? "command-output warning" : "command-output";
  return h(
    "form",
    { class: "composer", onSubmit },
    h(CompletionMenu, { menu, onChoose: accept }),
    h(OutboxList, {}),
    h("pre", { class: outputClass, role: "status" }, output.value.text || null),
    h(LocalFiles, { files: attachedFiles(), onRemove: removeFile }),
    h(AttachButton, {}),
    textarea,
    h("button", { class: "primary" }, "Send"),
    h(SteerOffer, { text: composerDraft.text, onSteer: steer }),
  );
}

/**
 * Appears while the message begins with the name of an agent that is in a turn.
 * @param {{text: string, onSteer: () => void}} props
 */
function SteerOffer({ text, onSteer }) {
  const name = /^[@＠]([^\s,:]+)[,:]?\s+\S/.exec(text)?.[1].toLowerCase();
  if (!name || !agents().some((member) => member.identifier === name && canBeSteered(member))) return null;
  return h(
    "p",
    { class: "steer-offer muted" },
    h("span", {}, `@${name} is in a turn. Send queues your message, and Steer puts it into that turn.`),
    h("button", { type: "button", onClick: onSteer }, "Steer"),
  );
}
