// The messages that wait in the outbox, above the composer.

import { h } from "preact";
import { useEffect, useState } from "preact/hooks";
import { Button } from "../ui/controls.js";
import { mutedParagraph, mutedText } from "../ui/labels.js";
import { discard, obstacle, pendingMessages, problemOf, send } from "./outbox.js";

/** A message is shown here only if it takes longer than this, so that nothing flashes for each one. */
const SLOW_AFTER_MS = 1000;

export function OutboxList() {
  const rows = pendingMessages().map((message) => h(PendingRow, { key: message.key, message }));
  return h("div", { class: "stack outbox" }, rows);
}

/** @param {{message: import("./outbox.js").PendingMessage}} props */
function PendingRow({ message }) {
  const [isSlow, setIsSlow] = useState(Date.now() - message.sentAt > SLOW_AFTER_MS);
  useEffect(() => {
    const timer = setTimeout(() => setIsSlow(true), SLOW_AFTER_MS);
    return () => clearTimeout(timer);
  }, []);
  if (!isSlow && !message.problem && obstacle.value === "") return null;

  const problem = problemOf(message);
  const fileNames = message.files?.map((file) => file.name).join(", ");
  const progress = obstacle.value === "" ? "Sending…" : `Waiting to be sent: ${obstacle.value}`;
  const actions = h(
    "div",
    { class: "actions" },
    mutedText(problem ?? progress),
    problem && h(Button, { action: () => send(message, [], message.key) }, "Send now"),
    (problem || obstacle.value) && h(Button, { action: () => discard(message.key) }, "Discard"),
  );
  const files = fileNames ? mutedParagraph(`Attached: ${fileNames}`) : null;
  return h("article", { class: "card pending" }, h("pre", { tabIndex: 0 }, message.text), files, actions);
}
