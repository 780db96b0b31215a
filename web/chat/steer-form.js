// The field for a correction to a running turn, with the receipts of the correction that was sent last.

import { h } from "preact";
import { useState } from "preact/hooks";
import { Form, SubmitButton, TextField } from "../ui/controls.js";
import { mutedParagraph } from "../ui/labels.js";
import { Receipts } from "./receipts.js";

/**
 * @typedef {object} SteerFormProps
 * @property {string} label
 * @property {import("../room/drafts.js").Draft} draft
 * @property {boolean} isInTurn
 * @property {string} afterTurn says what becomes of a text that is sent when no turn is running
 * @property {() => Promise<{messageId?: Server.MessageId, remark?: string}>} send sends the draft
 */

/** @param {SteerFormProps} props */
export function SteerForm({ label, draft, isInTurn, afterTurn, send }) {
  const [sentId, setSentId] = useState(/** @type {Server.MessageId | undefined} */ (undefined));
  // The field must not go from under the human's hands when the turn ends.
  const [wasUsed, setWasUsed] = useState(false);
  if (!isInTurn && !wasUsed && draft.text === "") return null;

  async function steer() {
    const { messageId, remark } = await send();
    setSentId(messageId);
    return remark;
  }

  return h(
    "div",
    { class: "stack", onFocusIn: () => setWasUsed(true) },
    h(
      Form,
      { class: "actions", action: steer },
      h(TextField, { label, draft, required: true }),
      h(SubmitButton, {}, "Steer"),
    ),
    h(
      "div",
      { class: "stack", role: "status" },
      sentId && h(Receipts, { messageId: sentId }),
      !isInTurn && mutedParagraph(afterTurn),
    ),
  );
}
