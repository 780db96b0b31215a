// Building elements from the markdown tokens that the server sends.

import { getMessage, parseMarkdown } from "../room/routes.js";
import { copyButton } from "./clipboard.js";
import { renderDiff } from "./diff.js";
import { h } from "./dom.js";
import { mutedParagraph } from "./labels.js";
import { splitAtUrls } from "./urls.js";

/** The elements that need no attribute. A name that is neither here nor in `createElement` becomes a `span`. */
const PLAIN_TAGS = /** @type {const} */ ([
  "p",
  "h4",
  "blockquote",
  "ul",
  "table",
  "thead",
  "tr",
  "td",
  "em",
  "strong",
  "del",
  "code",
  "hr",
]);
const SAFE_URL = /^(https?:\/\/|mailto:)/i;

/** @param {Server.Token[]} tokens a string is text, a pair opens an element, and null closes the innermost element */
export function renderTokens(tokens) {
  const root = h("div", { className: "prose", dir: "auto" });
  /** @type {HTMLElement[]} */
  const openElements = [];
  for (const token of tokens) {
    const current = openElements.at(-1) ?? root;
    if (typeof token === "string") {
      appendText(current, token);
    } else if (token === null) {
      openElements.pop();
      if (current.tagName === "PRE") current.replaceWith(codeBlock(current.textContent, current.lang));
    } else {
      const [name, detail] = token;
      const element = createElement(name, detail);
      current.append(element);
      openElements.push(element);
    }
  }
  return root;
}

/**
 * @param {string} markdown
 * @param {Server.Role} author a human's text is shown as it was pasted
 */
export async function renderMarkdown(markdown, author) {
  return renderTokens(await parseMarkdown(markdown, author));
}

/**
 * Fetches a long message, of which the chat has only the opening.
 * @param {Server.MessageId} id
 */
export async function renderLongMessage(id) {
  const part = await getMessage(id);
  const { senderType, quotedFrom } = part.message;
  const hasPipedText = quotedFrom !== undefined;
  const element = hasPipedText
    ? renderTokens([["pre", ""], part.text, null])
    : await renderMarkdown(part.text, senderType);
  if (part.next) element.append(mutedParagraph("That is its first megabyte. The rest is in its attachment."));
  return element;
}

/**
 * Appends text. A URL in it becomes a link, except inside code or another link.
 * @param {HTMLElement} parent
 * @param {string} text
 */
function appendText(parent, text) {
  if (parent.closest("a, pre, code")) {
    parent.append(text);
    return;
  }
  for (const part of splitAtUrls(text)) {
    parent.append(part.isUrl ? link(part.text, part.text) : part.text);
  }
}

/**
 * @param {string} name
 * @param {string} detail a link's URL, the number of a list or an item, or a code block's language
 */
function createElement(name, detail) {
  switch (name) {
    case "a":
      return link(detail, "");
    case "image":
      // An image is never loaded, because that would contact a host that a message has chosen.
      return link(detail, "image: ");
    case "ol":
      return h("ol", { start: Number(detail) });
    case "li":
      return h("li", detail === "" ? {} : { value: Number(detail) });
    case "preformatted":
      return h("p", { className: "preformatted" });
    case "pre":
      return h("pre", { lang: detail });
    default:
      return h(PLAIN_TAGS.find((tag) => tag === name) ?? "span");
  }
}

/**
 * A URL that is not safe to follow is only shown.
 * @param {string} url
 * @param {string} label
 */
function link(url, label) {
  if (!SAFE_URL.test(url)) return h("span", { title: url }, label);
  return h("a", { href: url, title: url, target: "_blank", rel: "noopener noreferrer" }, label);
}

/**
 * @param {string} code
 * @param {string} language
 */
function codeBlock(code, language) {
  const isDiff = /^(diff|patch)$/i.test(language) || /^diff --git /m.test(code);
  const caption = h(
    "figcaption",
    {},
    h("span", {}, language),
    copyButton("Copy the code", () => code),
  );
  const body = isDiff ? renderDiff(code) : h("pre", { tabIndex: 0 }, code);
  return h("figure", { className: "code" }, caption, body);
}
