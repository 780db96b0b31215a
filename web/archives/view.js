// The archives of every room: their list, a search of them all, or one of them.

import { h } from "preact";
import { listArchives } from "../room/routes.js";
import { connection } from "../room/state.js";
import { SearchBox } from "../search/box.js";
import { SearchResults } from "../search/results.js";
import { goTo, viewHref } from "../ui/address.js";
import { formatCount, joinFacts, timeElement } from "../ui/format.js";
import { emptyState, mutedParagraph, viewHeader } from "../ui/labels.js";
import { placeholder, useLoaded } from "../ui/loading.js";
import { Scroller } from "../ui/scroller.js";
import { Archive } from "./archive.js";

/** @param {ViewProps} props */
export function ArchivesView({ params }) {
  const query = params.get("find") ?? "";
  const searchBox = h(SearchBox, {
    label: "Search every room",
    query,
    onSearch: (find) => goTo(viewHref("archives", { find })),
  });
  const backLink = params.has("id") && h("a", { href: "#archives" }, "← All archives");
  const header = viewHeader("Archives", backLink, h("div", { class: "tools" }, searchBox));
  if (query !== "") return [header, h(SearchResults, { query, scope: { everywhere: true } })];
  return [header, params.has("id") ? h(Archive, { params }) : h(ArchiveList, {})];
}

function ArchiveList() {
  // Closing the room writes an archive, so the list is loaded again when the connection comes back.
  const { value: archives, error } = useLoaded(listArchives, "archives", connection.value);
  const noneHint = emptyState("No archives yet", "Closing a room writes one, and so does /archive.");
  const content = archives ? [archives.map(archiveCard), archives.length === 0 && noneHint] : placeholder(error);
  return h(Scroller, { name: "archives", isLoaded: Boolean(archives), class: "results" }, content);
}

/** @param {Server.ArchiveSummary} archive */
function archiveCard({ id, room, lastMessageAt, messageCount, size }) {
  const header = h("header", {}, h("strong", {}, room), timeElement(lastMessageAt));
  const facts = mutedParagraph(joinFacts(formatCount(messageCount, "message"), size));
  return h("a", { key: id, class: "card", href: viewHref("archives", { id }) }, header, facts);
}
