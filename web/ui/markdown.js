// Text that the server has yet to parse or to send: a task's request, a result, or the rest of a long message.

import { h } from "preact";
import { useState } from "preact/hooks";
import { errorMessage } from "../room/http.js";
import { getMessage, parseMarkdown } from "../room/routes.js";
import { Button } from "./controls.js";
import { mutedParagraph } from "./labels.js";
import { useLoaded } from "./loading.js";
import { Prose } from "./prose.js";
import { hasWords } from "./words.js";

/**
 * The text is shown plain until it has been parsed. A human's text is shown as it was pasted.
 * @param {{text: string, author?: Server.Role}} props
 */
export function Markdown({ text, author = "agent" }) {
  const { value: tokens } = useLoaded(() => parseMarkdown(text, author), text);
  return tokens ? h(Prose, { tokens }) : h("p", { class: "prose" }, text);
}

/**
 * @typedef {object} LongMessageProps
 * @property {Server.MessageId} id
 * @property {number} [offset]
 * @property {string | null} [words] what a search has found; the message is loaded as far as these
 * @property {Child} [children] the opening, which is shown meanwhile
 */

/**
 * A long message, a megabyte at a time.
 * @param {LongMessageProps} props
 * @returns {Child}
 */
export function LongMessage({ id, offset = 0, words, children }) {
  const { value: part, error } = useLoaded(() => loadPart(id, offset), id);
  const [wantsNext, setWantsNext] = useState(false);
  if (!part) return [children, mutedParagraph(error ? errorMessage(error) : "Loading the rest…")];

  const text = h(Prose, { tokens: part.tokens });
  if (part.next === null) return [text];
  const wordsAhead = words && !hasWords(part.text, words) ? words : null;
  if (wantsNext || wordsAhead) return [text, h(LongMessage, { id, offset: part.next, words: wordsAhead })];
  return [text, h("p", {}, h(Button, { action: () => setWantsNext(true) }, "Show the next megabyte"))];
}

/**
 * @param {Server.MessageId} id
 * @param {number} offset
 */
async function loadPart(id, offset) {
  const { message, text, next } = await getMessage(id, { offset });
  // A later part may begin inside a code block, so it cannot be parsed by itself.
  const isPlain = message.quotedFrom !== undefined || offset > 0;
  /** @type {Server.Token[]} */
  const tokens = isPlain ? [["pre", ""], text, null] : await parseMarkdown(text, message.senderType);
  return { text, tokens, next };
}
