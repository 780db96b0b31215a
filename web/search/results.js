// The results of a search, for the chat and for the archives.

import { h } from "preact";
import { session } from "../room/http.js";
import { searchMessages } from "../room/routes.js";
import { address, goTo, viewHref } from "../ui/address.js";
import { Button } from "../ui/controls.js";
import { formatCount, timeElement } from "../ui/format.js";
import { emptyState, mutedParagraph, speakerName, tag } from "../ui/labels.js";
import { placeholder, useLoaded } from "../ui/loading.js";
import { Scroller } from "../ui/scroller.js";

const FIRST_HITS = 100;
const HOW_SEARCH_WORKS = 'A message must have all the words, in any order. Put a "whole phrase" in quotes.';

/** @param {{query: string, scope: SearchScope}} props */
export function SearchResults({ query, scope }) {
  const count = Number(address.value.params.get("count")) || FIRST_HITS;
  const name = JSON.stringify([query, scope]);
  const { value, error } = useLoaded(() => loadHits(query, scope, count), name, count);
  const content = value ? hitList(value, scope) : placeholder(error);
  return h(Scroller, { name, isLoaded: Boolean(value), class: "results" }, content);
}

/**
 * @param {string} query
 * @param {SearchScope} scope
 * @param {number} count
 */
async function loadHits(query, scope, count) {
  return { ...(await searchMessages(query, scope, count)), count };
}

/**
 * @param {Server.SearchResults & {count: number}} results `count` is how many hits were asked for
 * @param {SearchScope} scope
 */
function hitList({ hits, total, warnings, count }, scope) {
  const warningLines = warnings.map((warning) => h("p", { class: "line warning" }, warning));
  if (total === 0) return [warningLines, emptyState("No matches", HOW_SEARCH_WORKS)];
  const hasMore = total > hits.length;
  const limit = hasMore ? `, of which these are the newest ${hits.length.toLocaleString()}` : "";
  const summary = h("p", { class: "muted", role: "status" }, `Found in ${formatCount(total, "message")}${limit}.`);
  const more =
    hits.length < count
      ? mutedParagraph("Add a word to the search, to reach older ones.")
      : h("p", {}, h(Button, { action: () => showHits(2 * count) }, "Show older ones"));
  return [warningLines, summary, hits.map((hit) => hitCard(hit, scope)), hasMore && more];
}

/** @param {number} count */
function showHits(count) {
  const { view, params } = address.value;
  goTo(viewHref(view, { ...Object.fromEntries(params), count }), { replace: true });
}

/**
 * @param {Server.SearchHit} hit
 * @param {SearchScope} scope
 */
function hitCard(hit, scope) {
  const roomTag = scope.everywhere && tag(hit.room);
  const taskTag = hit.task !== null && tag(`task ${hit.task}`);
  const header = h("header", {}, speakerName(hit.speaker), roomTag, taskTag, timeElement(hit.at));
  const excerpt = h("p", {}, marked(hit.excerpt));
  const href = scope.everywhere ? (hrefInArchive(hit) ?? hrefInRoom(hit)) : (hrefInRoom(hit) ?? hrefInArchive(hit));
  if (href) return h("a", { class: "card", href }, header, excerpt);

  const passage = hit.passage && h("pre", { class: "passage" }, marked(hit.passage));
  return h("div", { class: "card" }, header, excerpt, h("details", {}, h("summary", {}, "More of it"), passage));
}

/** @param {Server.Excerpt} excerpt */
function marked({ before, matched, after }) {
  return [before, h("mark", {}, matched), after];
}

/** @param {Server.SearchHit} hit */
function hrefInArchive(hit) {
  if (!hit.archiveId) return null;
  return viewHref("archives", { id: hit.archiveId, at: hit.at, words: hit.excerpt.matched });
}

/** @param {Server.SearchHit} hit */
function hrefInRoom(hit) {
  if (hit.room !== session.room) return null;
  if (hit.messageId) return viewHref("chat", { message: hit.messageId, words: hit.excerpt.matched });
  if (hit.task) return viewHref("task", { number: hit.task, words: hit.excerpt.matched });
  return null;
}
