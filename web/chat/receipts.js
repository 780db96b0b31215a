// Each agent's newest receipt for each message. A receipt can be loaded before or after its message.

import { signal } from "@preact/signals";
import { h } from "preact";
import { controlAgent } from "../room/routes.js";
import { agents } from "../room/state.js";
import { canBeSteered } from "../team/members.js";
import { Button } from "../ui/controls.js";
import { badge, mutedText } from "../ui/labels.js";

/** @type {Map<Server.MessageId, import("@preact/signals").Signal<ReceiptEntry[]>>} */
const byMessage = new Map();

/** @param {{messageId: Server.MessageId, canSteer?: boolean}} props only a person's message can steer */
export function Receipts({ messageId, canSteer }) {
  const items = receiptsOf(messageId).value.map(({ agent, receipt, explanation }) =>
    h(
      "li",
      { key: agent },
      badge(receipt.state, `@${agent} ${receipt.state}`),
      explanation && mutedText(explanation),
      canSteer && receipt.reason === "busy" && !receipt.isCorrection && h(SteerWithQueue, { agent }),
    ),
  );
  return h("ul", { class: "receipts" }, items);
}

/** @param {{agent: Server.Handle}} props */
function SteerWithQueue({ agent }) {
  if (!agents().some((member) => member.identifier === agent && canBeSteered(member))) return null;
  const title = `Put your queued messages into @${agent}'s running turn`;
  return h(Button, { title, action: () => controlAgent("steer", agent) }, `Steer @${agent} now`);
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
