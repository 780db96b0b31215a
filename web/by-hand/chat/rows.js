// The rows of the timeline: messages with their receipts, and the room's own lines.

import { getWholeText } from "../room/routes.js";
import { copyButton } from "../ui/clipboard.js";
import { button } from "../ui/controls.js";
import { h } from "../ui/dom.js";
import { TIME_FORMAT, timeElement } from "../ui/format.js";
import { badge, speakerName, tag, taskLink } from "../ui/labels.js";
import { renderLongMessage, renderTokens } from "../ui/markdown.js";

/**
 * @param {MessageEntry} entry
 * @param {HTMLElement} receiptList
 */
export function messageRow({ at, message, tokens }, receiptList) {
  const header = h(
    "header",
    {},
    speakerName(message.senderName),
    message.senderType === "agent" && tag("agent"),
    timeElement(at, TIME_FORMAT),
    message.run && taskLink(message.run.task),
    copyButton("Copy the message as it was written", () => getWholeText(message)),
  );
  const body = renderTokens(tokens);
  if (message.attachment) {
    const kilobytes = Math.ceil(message.attachment.bytes / 1024).toLocaleString();
    body.append(button(`Show all ${kilobytes} KB`, async () => body.replaceWith(await renderLongMessage(message.id))));
  }
  for (const file of message.files ?? []) body.append(h("p", { className: "muted" }, `Attached: ${file.name}`));
  return h("article", { className: `message ${message.senderType}` }, header, body, receiptList);
}

/** @param {LineEntry} entry */
export function lineRow({ text, isWarning, task, fullText }) {
  const className = isWarning ? "line warning" : "line";
  if (fullText) return h("div", { className }, h("details", {}, h("summary", {}, text), h("pre", {}, fullText)));
  return h("p", { className }, task ? taskLink(task, text) : text);
}

/** Each agent's newest receipt for each message. A receipt can be loaded before or after its message. */
export class Receipts {
  /** @type {Map<Server.MessageId, Map<Server.Handle, ReceiptEntry>>} */
  #byMessage = new Map();

  /**
   * Records the receipts among the entries, and redraws them under the messages that are shown.
   * @param {Server.Entry[]} entries
   */
  recordAll(entries) {
    for (const entry of entries) {
      if (entry.kind === "receipt") this.#record(entry);
    }
  }

  /** @param {Server.MessageId} messageId */
  listFor(messageId) {
    const receipts = [...(this.#byMessage.get(messageId)?.values() ?? [])];
    receipts.sort((a, b) => a.agent.localeCompare(b.agent));
    return h("ul", { className: "receipts", id: `receipts-${messageId}` }, ...receipts.map(receiptItem));
  }

  /** @param {ReceiptEntry} entry */
  #record(entry) {
    const { messageId } = entry.receipt;
    const byAgent = this.#byMessage.get(messageId) ?? new Map();
    const known = byAgent.get(entry.agent);
    if (known && known.seq >= entry.seq) return;
    byAgent.set(entry.agent, entry);
    this.#byMessage.set(messageId, byAgent);
    document.getElementById(`receipts-${messageId}`)?.replaceWith(this.listFor(messageId));
  }
}

/** @param {ReceiptEntry} entry */
function receiptItem({ agent, receipt, explanation }) {
  const state = badge(receipt.state, `@${agent} ${receipt.state}`);
  return h("li", {}, state, explanation && h("span", { className: "muted" }, explanation));
}
