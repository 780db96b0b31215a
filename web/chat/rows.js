// The rows of the timeline: messages with their receipts, and the room's own lines.

import { useSignal } from "@preact/signals";
import { h } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { getWholeText } from "../room/routes.js";
import { copyButton } from "../ui/clipboard.js";
import { Button } from "../ui/controls.js";
import { TIME_FORMAT, timeElement } from "../ui/format.js";
import { speakerName, tag, taskLink } from "../ui/labels.js";
import { LongMessage } from "../ui/markdown.js";
import { Prose } from "../ui/prose.js";
import { useScrollToWords } from "../ui/words.js";
import { PostedFiles } from "./file-lists.js";
import { Receipts } from "./receipts.js";

/**
 * @typedef {object} MessageProps
 * @property {MessageEntry} entry
 * @property {string | null} words only the message that a search has led to has these
 * @property {{value: boolean}} isFollowing whether the timeline stays at its bottom
 */

/**
 * A message that is taller than the timeline is folded, so its start is on screen when it arrives.
 * @param {MessageProps} props
 */
export function MessageRow({ entry: { at, message, tokens }, words, isFollowing }) {
  const article = useRef(/** @type {HTMLElement | null} */ (null));
  const body = useRef(/** @type {HTMLDivElement | null} */ (null));
  const wasUnfolded = useSignal(false);
  const isUnfolded = wasUnfolded.value || words !== null;
  const isCut = useOverflow(body);
  useScrollToWords(article, words, stopFollowing);

  function stopFollowing() {
    isFollowing.value = false;
  }

  function unfold() {
    stopFollowing();
    wasUnfolded.value = true;
  }

  /** @param {FocusEvent} event */
  function onFocusIn({ target }) {
    // The keyboard must not reach a link that cannot be seen.
    if (isCut && target instanceof Element && target.matches(":focus-visible")) unfold();
  }

  const header = h(
    "header",
    {},
    speakerName(message.senderName),
    message.senderType === "agent" && tag("agent"),
    timeElement(at, TIME_FORMAT),
    message.run && taskLink(message.run.task),
    copyButton("Copy the message as it was written", () => getWholeText(message)),
  );
  const opening = h(Prose, { tokens });
  const text = isUnfolded && message.attachment ? h(LongMessage, { id: message.id, words }, opening) : opening;
  const size = message.attachment ? ` ${Math.ceil(message.attachment.bytes / 1024).toLocaleString()} KB` : "";
  const hasMore = !isUnfolded && (isCut || Boolean(message.attachment));
  return h(
    "article",
    { ref: article, class: `message ${message.senderType}${words === null ? "" : " found"}` },
    header,
    h("div", { ref: body, class: isUnfolded ? "body" : `body folded${isCut ? " cut" : ""}`, onFocusIn }, text),
    hasMore && h("p", {}, h(Button, { class: "unfold", action: unfold }, `Show all${size}`)),
    message.files && h(PostedFiles, { files: message.files }),
    h(Receipts, {
      messageId: message.id,
      canSteer: message.senderType === "human" && !message.command && !message.run,
    }),
  );
}

/** @param {LineEntry} entry */
export function lineRow({ seq, text, isWarning, task, fullText }) {
  const attributes = { key: seq, class: isWarning ? "line warning" : "line" };
  if (fullText) return h("div", attributes, h("details", {}, h("summary", {}, text), h("pre", {}, fullText)));
  return h("p", attributes, task ? taskLink(task, text) : text);
}

/**
 * Whether an element's content is taller than the element.
 * @param {{current: HTMLElement | null}} elementRef
 */
function useOverflow(elementRef) {
  const overflows = useSignal(false);
  useLayoutEffect(() => {
    const element = elementRef.current;
    if (!element) return;
    const observer = new ResizeObserver(() => {
      overflows.value = element.scrollHeight > element.clientHeight + 1;
    });
    observer.observe(element);
    return () => observer.disconnect();
  }, []);
  return overflows.value;
}
