// A team file or a flow that is new or has changed can be confirmed only in a terminal. This tells the human how.

import { h } from "preact";
import { useState } from "preact/hooks";
import { ApiError } from "../room/http.js";
import { shellCommand } from "../ui/shell-command.js";

/** @type {Record<string, string | undefined>} */
const FILES_BY_ERROR_CODE = { untrusted_team_file: "The project's team file", untrusted_flow: "This flow's file" };

export function useConfirmationAdvice() {
  const [advice, setAdvice] = useState(/** @type {Child} */ (null));

  /**
   * Waits for a request. If it is refused for want of a confirmation, the advice has the command that asks for one.
   * @template Answer
   * @param {Promise<Answer>} request
   * @param {string[]} command does in a shell what the request does
   * @param {string[]} operands
   */
  async function adviseOnRefusal(request, command, operands) {
    setAdvice(null);
    try {
      return await request;
    } catch (error) {
      const file = error instanceof ApiError && FILES_BY_ERROR_CODE[error.code ?? ""];
      if (!file) throw error;
      const why = `${file} is new or has changed, and only a terminal can confirm it. Nothing was started. `;
      const how = "This command shows you the file, asks, and goes on. After that, you can do the same from here.";
      const attributes = { class: "card need", role: "alert", ref: bringIntoView };
      setAdvice(h("div", attributes, h("p", {}, why, how), shellCommand(command, operands)));
    }
  }

  return { advice, adviseOnRefusal };
}

/** @param {HTMLElement | null} element */
function bringIntoView(element) {
  element?.scrollIntoView({ block: "nearest" });
}
