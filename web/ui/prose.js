// Drawing the markdown tokens that the server sends. A string only ever becomes text, never markup.

import { h } from "preact";
import { useMemo } from "preact/hooks";
import { copyButton } from "./clipboard.js";
import { renderDiff } from "./diff.js";
import { childElements, textOf, toTree } from "./tokens.js";
import { splitAtUrls } from "./urls.js";

/** @import { TokenElement, TokenNode } from "./tokens.js" */

/** The elements that need no attribute. A name that is neither here nor in `renderElement` becomes a `span`. */
const PLAIN_TAGS = ["p", "blockquote", "ul", "em", "strong", "del", "code"];
const SAFE_URL = /^(https?:\/\/|mailto:)/i;
/** Inside these, a URL does not become a link. */
const VERBATIM_NAMES = ["a", "image", "pre", "code"];
/** A table with more columns than this is too wide for a phone, where each of its rows becomes a list. */
const MAX_NARROW_COLUMNS = 3;

/** @param {{tokens: Server.Token[]}} props */
export function Prose({ tokens }) {
  return useMemo(() => h("div", { class: "prose", dir: "auto" }, renderNodes(toTree(tokens), false)), [tokens]);
}

/**
 * @param {TokenNode[]} nodes
 * @param {boolean} isVerbatim
 * @returns {Child[]}
 */
function renderNodes(nodes, isVerbatim) {
  return nodes.map((node) => {
    if (typeof node !== "string") return renderElement(node, isVerbatim || VERBATIM_NAMES.includes(node.name));
    if (isVerbatim) return node;
    return splitAtUrls(node).map((part) => (part.isUrl ? link(part.text, part.text) : part.text));
  });
}

/**
 * @param {TokenElement} element
 * @param {boolean} isVerbatim
 */
function renderElement(element, isVerbatim) {
  const { name, detail } = element;
  if (name === "table") return table(element);
  const children = renderNodes(element.children, isVerbatim);
  switch (name) {
    case "a":
      return link(detail, children);
    case "image":
      // An image is never loaded, because that would contact a host that a message has chosen.
      return link(detail, ["image: ", children]);
    case "ol":
      return h("ol", { start: Number(detail) }, children);
    case "li":
      return h("li", detail === "" ? {} : { value: Number(detail) }, children);
    case "h4":
      // A heading in a message stands directly under the view's own.
      return h("h2", {}, children);
    case "hr":
      return h("hr", {});
    case "preformatted":
      return h("p", { class: "preformatted" }, children);
    case "pre":
      return codeBlock(textOf(element), detail, children);
    case "syntax":
      return h("span", { class: `syntax-${detail}` }, children);
    default:
      return h(PLAIN_TAGS.includes(name) ? name : "span", {}, children);
  }
}

/**
 * A URL that is not safe to follow is only shown.
 * @param {string} url
 * @param {Child} label
 */
export function link(url, label) {
  if (!SAFE_URL.test(url)) return h("span", { title: url }, label);
  return h("a", { href: url, title: url, target: "_blank", rel: "noopener noreferrer" }, label);
}

/**
 * @param {string} code
 * @param {string} language
 * @param {Child} highlighted
 */
function codeBlock(code, language, highlighted) {
  const isDiff = /^(diff|patch)$/i.test(language) || /^diff --git /m.test(code);
  const copy = copyButton("Copy the code", () => code);
  const body = isDiff ? renderDiff(code) : h("pre", { tabIndex: 0 }, highlighted);
  return h("figure", { class: "code" }, h("figcaption", {}, h("span", {}, language), copy), body);
}

/** @param {TokenElement} element */
function table(element) {
  const [headings = [], ...rows] = childElements(element).map(childElements);
  const headingCells = headings.map((cell) => h("th", {}, renderNodes(cell.children, false)));
  const labels = headings.map(textOf);
  const bodyRows = rows.map((cells) => tableRow(cells, labels));
  const wholeTable = h("table", {}, h("thead", {}, h("tr", {}, headingCells)), h("tbody", {}, bodyRows));
  const className = headings.length > MAX_NARROW_COLUMNS ? "table many-columns" : "table";
  return h("div", { class: className, tabIndex: 0 }, wholeTable);
}

/**
 * @param {TokenElement[]} cells
 * @param {string[]} labels the headings of their columns
 */
function tableRow(cells, labels) {
  const elements = cells.map((cell, column) =>
    h("td", { "data-label": labels[column] }, h("div", {}, renderNodes(cell.children, false))),
  );
  return h("tr", {}, elements);
}
