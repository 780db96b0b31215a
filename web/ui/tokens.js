// The server sends markdown and highlighted code as a flat list of tokens. This makes a tree of them.

/** @typedef {{name: string, detail: string, children: TokenNode[]}} TokenElement */
/** @typedef {string | TokenElement} TokenNode */

/**
 * @param {Server.Token[]} tokens a string is text, a pair opens an element, and null closes the innermost element
 * @returns {TokenNode[]}
 */
export function toTree(tokens) {
  /** @type {TokenNode[][]} */
  const openLists = [[]];
  for (const token of tokens) {
    const siblings = openLists[openLists.length - 1];
    if (typeof token === "string") {
      siblings.push(token);
    } else if (token === null) {
      openLists.pop();
    } else {
      /** @type {TokenElement} */
      const element = { name: token[0], detail: token[1], children: [] };
      siblings.push(element);
      openLists.push(element.children);
    }
  }
  return openLists[0];
}

/**
 * @param {TokenNode} node
 * @returns {string}
 */
export function textOf(node) {
  return typeof node === "string" ? node : node.children.map(textOf).join("");
}

/** @param {TokenElement} element */
export function childElements(element) {
  return element.children.filter((child) => typeof child !== "string");
}
