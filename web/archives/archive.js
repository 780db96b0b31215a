// One archive, a page of messages at a time.

import { h } from "preact";
import { useRef } from "preact/hooks";
import { getArchivePage } from "../room/routes.js";
import { viewHref } from "../ui/address.js";
import { copyButton } from "../ui/clipboard.js";
import { timeElement } from "../ui/format.js";
import { mutedText, speakerName } from "../ui/labels.js";
import { placeholder, useLoaded } from "../ui/loading.js";
import { Prose } from "../ui/prose.js";
import { Scroller } from "../ui/scroller.js";
import { hasWords, useScrollToWords } from "../ui/words.js";

/** @param {ViewProps} props */
export function Archive({ params }) {
  const name = `archive ${params}`;
  const { value: page, error } = useLoaded(() => getArchivePage(Object.fromEntries(params)), name);
  const content = page ? archivePage(page, params) : placeholder(error);
  return h(Scroller, { name, isLoaded: Boolean(page), class: "results" }, content);
}

/**
 * @param {Server.ArchivePage} page
 * @param {URLSearchParams} params a search's hit has its time as `at`, and its `words`
 */
function archivePage(page, params) {
  const words = params.get("words") ?? "";
  const sameTime = page.messages.filter((message) => message.at !== null && message.at === params.get("at"));
  const found = sameTime.find((message) => hasWords(message.text, words)) ?? sameTime.at(0);
  const messages = page.messages.map((message) => h(Message, { message, words: message === found ? words : null }));
  const title = h("h2", {}, page.archive.room, " ", timeElement(page.archive.lastMessageAt));
  const hasSeveralPages = page.total > page.pageSize;
  return [title, pager(page), h("div", {}, messages), hasSeveralPages && pager(page)];
}

/** @param {{message: Server.ArchivedMessage, words: string | null}} props only a search's hit has words */
function Message({ message, words }) {
  const article = useRef(/** @type {HTMLElement | null} */ (null));
  useScrollToWords(article, words);
  const copy = copyButton("Copy the message as it was written", () => message.text);
  return h(
    "article",
    { class: words === null ? "message" : "message found", ref: article },
    h("header", {}, speakerName(message.speaker), message.at && timeElement(message.at), copy),
    h(Prose, { tokens: message.tokens }),
    message.notes.map((note) => h("p", { class: "line" }, note)),
  );
}

/** @param {Server.ArchivePage} page */
function pager(page) {
  const first = Math.min(page.offset + 1, page.total);
  const last = page.offset + page.messages.length;
  const earlier = pageLink("← Earlier", page, page.offset - page.pageSize);
  const later = pageLink("Later →", page, page.offset + page.pageSize);
  return h("div", { class: "actions" }, earlier, mutedText(`Messages ${first} to ${last} of ${page.total}`), later);
}

/**
 * @param {string} label
 * @param {Server.ArchivePage} page
 * @param {number} offset
 */
function pageLink(label, page, offset) {
  if (offset < 0 || offset >= page.total) return null;
  return h("a", { class: "button", href: viewHref("archives", { id: page.archive.id, offset }) }, label);
}
