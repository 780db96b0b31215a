// The archives of every room: browsing, searching and reading.

import { get, seat } from "../room/http.js";
import { address, empty, fill, h, speaker, why } from "../ui/dom.js";
import { count, dotted, time } from "../ui/format.js";
import { render } from "../ui/markdown.js";
import { Search, inArchive, inThisRoom, reveal } from "../ui/search.js";

/** @typedef {{speaker: string, at: string | null, tokens: Token[]}} Section */

async function shelf() {
  const all = /** @type {Archive[]} */ (await get("page/archives"));
  const row = (/** @type {Archive} */ { id, room, at, count: messages, size }) => {
    const facts = h("p", { className: "muted" }, dotted(count(messages, "message"), size));
    return h(
      "a",
      { className: "card", href: address("archives", { id }) },
      h("header", {}, h("strong", {}, room), time(at)),
      facts,
    );
  };
  return all.length > 0 ? all.map(row) : [empty("No archives yet", "Closing a room writes one, and so does /archive.")];
}

/** @param {URLSearchParams} params */
async function pages(params) {
  /** @type {{archive: Archive, offset: number, size: number, total: number, messages: Section[]}} */
  const { archive, offset, size, total, messages } = await get("page/archive", Object.fromEntries(params));
  const turn = (/** @type {string} */ label, /** @type {number} */ to) =>
    to >= 0 &&
    to < total &&
    h("a", { className: "button", href: address("archives", { id: archive.id, offset: to }) }, label);
  const place = `Messages ${Math.min(offset + 1, total)} to ${offset + messages.length} of ${total}`;
  const pager = () =>
    h(
      "div",
      { className: "actions" },
      turn("← Earlier", offset - size),
      h("span", { className: "muted" }, place),
      turn("Later →", offset + size),
    );
  const row = (/** @type {Section} */ { speaker: name, at, tokens }) => {
    const className = `message ${at && at === params.get("at") ? "found" : ""}`;
    return h("article", { className }, h("header", {}, speaker(name), at && time(at)), render(tokens));
  };
  return [
    h("h2", {}, archive.room, " ", time(archive.at)),
    pager(),
    h("div", {}, ...messages.map(row)),
    total > size && pager(),
  ];
}

export function archives() {
  const body = h("div", { className: "scroller results", tabIndex: 0 });
  const search = new Search(
    "archives",
    "Search every room",
    body,
    () => ({ everywhere: true }),
    (hit, words) => inArchive(hit, words) ?? (hit.room === seat.room ? inThisRoom(hit, words) : null),
  );
  const back = h("a", { href: "#archives" }, "← All archives");
  const header = h(
    "header",
    { className: "bar" },
    h("h1", {}, "Archives"),
    back,
    h("div", { className: "tools" }, search.form),
  );
  /** @param {URLSearchParams} params */
  const show = async (params) => {
    const asked = location.hash;
    back.hidden = !params.has("id");
    search.find(params.get("find") ?? "");
    const parts = await (back.hidden ? shelf() : pages(params)).catch((error) => [
      empty("That cannot be shown", why(error)),
    ]);
    if (asked !== location.hash) return;
    fill(body, ...parts).scrollTop = 0;
    reveal(body.querySelector(".found"), params.get("words") ?? "");
  };
  return { element: h("section", {}, header, body, search.results), show };
}
