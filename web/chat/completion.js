// The composer's menu, which completes names, commands and modes.

import { h } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { session } from "../room/http.js";
import { agents } from "../room/state.js";
import { MODES } from "../team/members.js";
import { mutedText } from "../ui/labels.js";

/** Only the end of the text is searched, so that typing stays fast after a large paste. */
const MAX_LOOKBACK = 200;
const PARTIAL_MENTION = /(?<![\w/])@[^\s@]*$/;
const PARTIAL_COMMAND = /^\/\w*$/;
const PARTIAL_MODE = /(?<=^\/mode \S+ )\w*$/;

/** @typedef {{word: string, hint: string}} Choice */

/**
 * @typedef {object} Menu
 * @property {string} prefix the start of a word, just before the cursor, that a choice would replace
 * @property {Choice[]} choices
 * @property {number} selected an index among the choices
 */

/**
 * @param {HTMLTextAreaElement} field
 * @returns {Menu | null} what fits the text before the cursor
 */
export function menuFor({ value, selectionStart }) {
  const { prefix, candidates } = findCandidates(
    value.slice(Math.max(0, selectionStart - MAX_LOOKBACK), selectionStart),
  );
  const choices = candidates.filter((choice) => choice.word.startsWith(prefix.toLowerCase()));
  const exactMatch = choices.findIndex((choice) => choice.word === prefix);
  return choices.length > 0 ? { prefix, choices, selected: Math.max(0, exactMatch) } : null;
}

/**
 * @param {Menu} menu
 * @param {number} step
 */
export function withSelectionMoved(menu, step) {
  const count = menu.choices.length;
  return { ...menu, selected: (menu.selected + step + count) % count };
}

/** @param {{menu: Menu | null, onChoose: (choice: Choice) => void}} props */
export function CompletionMenu({ menu, onChoose }) {
  const list = useRef(/** @type {HTMLUListElement | null} */ (null));
  useLayoutEffect(() => {
    if (menu) list.current?.children[menu.selected].scrollIntoView({ block: "nearest" });
  }, [menu]);

  const options = menu?.choices.map((choice, index) => {
    /** @param {MouseEvent} event */
    function onMouseDown(event) {
      // The field must keep the focus, because losing it closes the menu.
      event.preventDefault();
      onChoose(choice);
    }

    const attributes = { id: `choice-${index}`, "aria-selected": index === menu.selected, onMouseDown };
    return h("li", { role: "option", ...attributes }, h("strong", {}, choice.word), mutedText(choice.hint));
  });
  return h("ul", { ref: list, class: "menu", id: "choices", role: "listbox", "aria-label": "Completions" }, options);
}

/**
 * @param {string} beforeCursor
 * @returns {{prefix: string, candidates: Choice[]}}
 */
function findCandidates(beforeCursor) {
  const mention = PARTIAL_MENTION.exec(beforeCursor);
  if (mention) return { prefix: mention[0], candidates: mentionChoices() };
  const command = PARTIAL_COMMAND.exec(beforeCursor);
  if (command) return { prefix: command[0], candidates: commandChoices() };
  const mode = PARTIAL_MODE.exec(beforeCursor);
  if (mode) return { prefix: mode[0], candidates: MODES.map((word) => ({ word, hint: "" })) };
  return { prefix: "", candidates: [] };
}

function mentionChoices() {
  const names = agents().map((agent) => ({ word: `@${agent.identifier}`, hint: agent.role ?? agent.client }));
  return [...names, { word: "@all", hint: "every agent" }];
}

function commandChoices() {
  return session.commands.map((command) => ({
    word: command.name,
    hint: command.usage ? `${command.usage} · ${command.purpose}` : command.purpose,
  }));
}
