// Elements from the server's markdown tokens, and diffs.

import { get, post } from "../room/http.js";
import { button, fill, h } from "./dom.js";
import { count } from "./format.js";

const PLAIN = /** @type {const} */ ([
  "p",
  "h4",
  "blockquote",
  "ul",
  "li",
  "table",
  "thead",
  "tr",
  "td",
  "em",
  "strong",
  "del",
  "code",
  "hr",
  "pre",
]);
const DIFF_LINES = 3000;

/** @param {Token[]} tokens */
export function render(tokens) {
  const root = h("div", { className: "prose", dir: "auto" });
  /** @type {HTMLElement[]} */
  const open = [];
  for (const token of tokens) {
    const parent = open.at(-1) ?? root;
    if (typeof token === "string") parent.append(...(parent.closest("a, pre, code") ? [token] : linked(token)));
    else if (token) open.push(parent.appendChild(element(...token)));
    else if (open.pop()?.tagName === "PRE") parent.replaceWith(codeBlock(parent.textContent, parent.lang));
  }
  return root;
}

/** @param {string} text */
function linked(text) {
  const piece = (/** @type {string} */ part, /** @type {number} */ place) =>
    place % 2 ? fill(element("a", part), part) : part;
  return text.split(/(https?:\/\/[^\s<>"]*[\w/=#])/).map(piece);
}

/**
 * An image is only ever a link to it.
 * @param {string} name
 * @param {string} detail
 */
function element(name, detail) {
  if (name === "a" || name === "image") {
    const label = name === "image" && "image: ";
    const isSafe = /^(https?:\/\/|mailto:)/i.test(detail);
    const link = { href: detail, title: detail, target: "_blank", rel: "noopener noreferrer" };
    return isSafe ? h("a", link, label) : h("span", { title: detail }, label);
  }
  if (name === "ol") return h("ol", { start: Number(detail) });
  return h(PLAIN.find((tag) => tag === name) ?? "span", name === "pre" ? { lang: detail } : {});
}

/**
 * @param {string} code
 * @param {string} language
 */
function codeBlock(code, language) {
  const isDiff = /^(diff|patch)$/i.test(language) || /^diff --git /m.test(code);
  const copy = button("Copy", () => navigator.clipboard.writeText(code).then(() => "Copied."), "quiet");
  const caption = h("figcaption", {}, h("span", {}, language), isSecureContext && copy);
  return h("figure", { className: "code" }, caption, isDiff ? diff(code) : h("pre", { tabIndex: 0 }, code));
}

/** @param {string} patch */
export function diff(patch) {
  const lines = patch.replace(/\n$/, "").split("\n");
  const kind = (/** @type {string} */ line) => {
    if (line.startsWith("diff ")) return "file";
    if (/^(index |\+\+\+ |--- |@@|(new|deleted) file |rename |similarity |\\)/.test(line)) return "meta";
    return { "+": "added", "-": "removed" }[line[0]] ?? "";
  };
  const shown = lines.slice(0, DIFF_LINES).map((line) => h("span", { className: kind(line) }, `${line}\n`));
  const rest = lines.length - shown.length;
  const note = rest > 0 && h("span", { className: "meta" }, `… and ${count(rest, "more line")}`);
  return h("pre", { className: "diff", tabIndex: 0 }, h("code", {}, ...shown, note));
}

/** @param {string} text */
export const rendered = async (text) => render(await post("page/markdown", text));

/**
 * A long message, as far as one part of it goes.
 * @param {string} id
 * @param {boolean} isPiped
 */
export async function whole(id, isPiped = false) {
  const { text, next } = await get(`messages/${encodeURIComponent(id)}`);
  const prose = isPiped ? render([["pre", ""], text, null]) : await rendered(text);
  if (next) prose.append(h("p", { className: "muted" }, "That is its first megabyte. The rest is in its attachment."));
  return prose;
}
