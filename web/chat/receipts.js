// Each agent's newest receipt for each message. A receipt can be loaded before or after its message.

import { signal } from "@preact/signals";
import { h } from "preact";
import { badge, mutedText } from "../ui/labels.js";

/** @type {Map<Server.MessageId, import("@preact/signals").Signal<ReceiptEntry[]>>} */
const byMessage = new Map();

/** @param {{messageId: Server.MessageId}} props */
export function Receipts({ messageId }) {
  const items = receiptsOf(messageId).value.map(({ agent, receipt, explanation }) =>
    h("li", { key: agent }, badge(receipt.state, `@${agent} ${receipt.state}`), explanation && mutedText(explanation)),
  );
  return h("ul", { class: "receipts" }, items);
}

/** @param {Server.Entry[]} entries */
export function recordReceipts(entries) {
  for (const entry of entries) {
    if (entry.kind !== "receipt") continue;
    const receipts = receiptsOf(entry.receipt.messageId);
    const isOutdated = receipts.value.some((known) => known.agent === entry.agent && known.seq >= entry.seq);
    if (isOutdated) continue;
    const others = receipts.value.filter((known) => known.agent !== entry.agent);
    receipts.value = [...others, entry].sort((a, b) => a.agent.localeCompare(b.agent));
  }
}

/** @param {Server.MessageId} messageId */
function receiptsOf(messageId) {
  const receipts = byMessage.get(messageId) ?? signal([]);
  byMessage.set(messageId, receipts);
  return receipts;
}
