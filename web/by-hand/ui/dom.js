// Making and updating elements. A string only ever becomes a text node, never markup.

/**
 * Makes an element, as in `h("a", { href }, "A link")`.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {NoInfer<Partial<HTMLElementTagNameMap[Tag]>>} properties
 * @param {...DomChild} children
 */
export function h(tag, properties = {}, ...children) {
  const element = document.createElement(tag);
  Object.assign(element, /** @type {object} */ (properties));
  setChildren(element, ...children);
  return element;
}

/**
 * @param {HTMLElement} parent
 * @param {...DomChild} children
 */
export function setChildren(parent, ...children) {
  parent.replaceChildren(...children.flatMap((child) => (child ? [child] : [])));
}

/** @param {HTMLElement} parent */
export function childElements(parent) {
  return /** @type {HTMLElement[]} */ ([...parent.children]);
}

/**
 * Makes `parent` hold one element for each item. An element whose key is still wanted is reused, so that it keeps its
 * focus and any text typed into it.
 * @template Item
 * @param {HTMLElement} parent
 * @param {Item[]} items
 * @param {(item: Item) => string} keyOf
 * @param {(item: Item) => HTMLElement} createElement
 * @returns {boolean} whether any element was added, removed or moved
 */
export function syncChildren(parent, items, keyOf, createElement) {
  const current = childElements(parent);
  const currentByKey = new Map(current.map((element) => [element.dataset.key, element]));
  /** @type {HTMLElement[]} */
  const wanted = [];
  for (const item of items) {
    const key = keyOf(item);
    const element = currentByKey.get(key) ?? createElement(item);
    element.dataset.key = key;
    wanted.push(element);
  }
  for (const element of current) {
    if (!wanted.includes(element)) element.remove();
  }
  for (const [index, element] of wanted.entries()) {
    if (parent.children[index] !== element) parent.insertBefore(element, parent.children[index]);
  }
  return wanted.length !== current.length || wanted.some((element, index) => element !== current[index]);
}
