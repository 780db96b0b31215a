// A command for what only a terminal can do, spelled out so that it works in any folder of the room's machine.

import { h } from "preact";
import { session } from "../room/http.js";
import { copyButton } from "./clipboard.js";

const PLAIN_WORD = /^[\w@%+=:,./-]+$/;

/**
 * @param {string[]} command the words after `agent-room`, with any flags
 * @param {string[]} operands these follow the room's flags
 */
export function shellCommand(command, operands = []) {
  const words = ["agent-room", ...command, ...session.roomFlags, ...operands];
  const line = `cd ${quote(session.project)} && ${words.map(quote).join(" ")}`;
  const copy = copyButton("Copy the command", () => line);
  return h("span", { class: "shell-command" }, h("code", {}, line), copy);
}

/** @param {string} word */
function quote(word) {
  return PLAIN_WORD.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}
