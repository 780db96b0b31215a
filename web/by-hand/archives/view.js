// The archives of every room: listing, searching and reading them.

import { errorMessage, session } from "../../room/http.js";
import { getArchivePage, listArchives } from "../room/routes.js";
import { copyButton } from "../ui/clipboard.js";
import { h, setChildren } from "../ui/dom.js";
import { formatCount, joinFacts, timeElement } from "../ui/format.js";
import { emptyState, mutedParagraph, speakerName, viewHeader, viewHref } from "../ui/labels.js";
import { renderTokens } from "../ui/markdown.js";
import { Search, hrefInArchive, hrefInThisRoom, scrollToMatch } from "../ui/search.js";

/** @returns {View} */
export function createArchivesView() {
  const content = h("div", { className: "scroller results", tabIndex: 0 });
  const search = new Search({
    view: "archives",
    label: "Search every room",
    content,
    scope: () => ({ everywhere: true }),
    hrefOf: hrefOfHit,
  });
  const backLink = h("a", { href: "#archives" }, "← All archives");
  const header = viewHeader("Archives", backLink, h("div", { className: "tools" }, search.form));

  /** @param {URLSearchParams} params */
  async function show(params) {
    const requestedAddress = location.hash;
    backLink.hidden = !params.has("id");
    search.find(params.get("find") ?? "");
    const elements = await loadContent(params);
    const hasMovedOn = location.hash !== requestedAddress;
    if (hasMovedOn) return;
    setChildren(content, ...elements);
    content.scrollTop = 0;
    scrollToMatch(content.querySelector(".found"), params.get("words") ?? "");
  }

  return { element: h("section", {}, header, content, search.results), show };
}

/**
 * A message that is in no archive yet can be opened only if it is in this room.
 * @param {Server.SearchHit} hit
 */
function hrefOfHit(hit) {
  if (hit.archiveId) return hrefInArchive(hit);
  return hit.room === session.room ? hrefInThisRoom(hit) : null;
}

/** @param {URLSearchParams} params */
async function loadContent(params) {
  try {
    return params.has("id") ? await loadArchivePage(params) : await loadArchiveList();
  } catch (error) {
    return [emptyState("That cannot be shown", errorMessage(error))];
  }
}

async function loadArchiveList() {
  const archives = await listArchives();
  if (archives.length === 0) return [emptyState("No archives yet", "Closing a room writes one, and so does /archive.")];
  return archives.map(archiveCard);
}

/** @param {Server.ArchiveSummary} archive */
function archiveCard(archive) {
  const header = h("header", {}, h("strong", {}, archive.room), timeElement(archive.lastMessageAt));
  const facts = mutedParagraph(joinFacts(formatCount(archive.messageCount, "message"), archive.size));
  return h("a", { className: "card", href: viewHref("archives", { id: archive.id }) }, header, facts);
}

/** @param {URLSearchParams} params */
async function loadArchivePage(params) {
  const page = await getArchivePage(Object.fromEntries(params));
  const title = h("h2", {}, page.archive.room, " ", timeElement(page.archive.lastMessageAt));
  const messages = page.messages.map((message) => archivedMessage(message, params.get("at")));
  const hasSeveralPages = page.total > page.pageSize;
  return [title, pager(page), h("div", {}, ...messages), hasSeveralPages && pager(page)];
}

/**
 * @param {Server.ArchivedMessage} message
 * @param {string | null} foundTime the time of the message that a search has led to
 */
function archivedMessage(message, foundTime) {
  const isFound = message.at !== null && message.at === foundTime;
  const copy = copyButton("Copy the message as it was written", () => message.text);
  const header = h("header", {}, speakerName(message.speaker), message.at && timeElement(message.at), copy);
  const notes = message.notes.map((note) => h("p", { className: "line" }, note));
  return h(
    "article",
    { className: isFound ? "message found" : "message" },
    header,
    renderTokens(message.tokens),
    ...notes,
  );
}

/** @param {Server.ArchivePage} page */
function pager(page) {
  const first = Math.min(page.offset + 1, page.total);
  const last = page.offset + page.messages.length;
  const position = h("span", { className: "muted" }, `Messages ${first} to ${last} of ${page.total}`);
  const earlier = pageLink("← Earlier", page, page.offset - page.pageSize);
  const later = pageLink("Later →", page, page.offset + page.pageSize);
  return h("div", { className: "actions" }, earlier, position, later);
}

/**
 * @param {string} label
 * @param {Server.ArchivePage} page
 * @param {number} offset
 */
function pageLink(label, page, offset) {
  if (offset < 0 || offset >= page.total) return null;
  return h("a", { className: "button", href: viewHref("archives", { id: page.archive.id, offset }) }, label);
}
