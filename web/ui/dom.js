// Making elements. Strings only ever become text nodes.

/** @typedef {Node | string | false | null | undefined} Child */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {NoInfer<Partial<HTMLElementTagNameMap[Tag]>>} properties
 * @param {...Child} children
 */
export function h(tag, properties = {}, ...children) {
  const element = document.createElement(tag);
  Object.assign(element, /** @type {object} */ (properties));
  return fill(element, ...children);
}

/**
 * @template {HTMLElement} Parent
 * @param {Parent} parent
 * @param {...Child} children
 */
export function fill(parent, ...children) {
  parent.replaceChildren(...children.flatMap((child) => (child ? [child] : [])));
  return parent;
}

/**
 * Makes `parent` hold one element for each item. An element whose key stays is left alone, with its focus and its draft.
 * @template Item
 * @param {HTMLElement} parent
 * @param {Item[]} items
 * @param {(item: Item) => string} keyOf
 * @param {(item: Item) => HTMLElement} make
 * @returns {boolean} whether anything changed
 */
export function keep(parent, items, keyOf, make) {
  const children = /** @type {HTMLElement[]} */ ([...parent.children]);
  const known = new Map(children.map((child) => [child.dataset.key, child]));
  const wanted = items.map((item) => {
    const element = known.get(keyOf(item)) ?? make(item);
    element.dataset.key = keyOf(item);
    return element;
  });
  children.filter((child) => !wanted.includes(child)).forEach((child) => child.remove());
  wanted.forEach(
    (child, place) => parent.children[place] === child || parent.insertBefore(child, parent.children[place]),
  );
  return wanted.length !== children.length || wanted.some((child, place) => child !== children[place]);
}

export const toasts = h("div", { className: "toasts", role: "status" });

/** @param {string} words */
export function toast(words) {
  const note = h("p", { className: "toast", onclick: () => note.remove() }, words);
  fill(toasts, note);
  setTimeout(() => note.remove(), 4000 + 40 * words.length);
}

/** @param {unknown} error */
export const why = (error) => (error instanceof Error ? error.message : String(error));

/**
 * An event handler that runs once at a time, and shows its error or the words that it returns.
 * @param {() => unknown} work
 */
export function action(work) {
  let isBusy = false;
  return async (/** @type {Event | null} */ event = null) => {
    event?.preventDefault();
    if (isBusy) return;
    isBusy = true;
    try {
      const said = await work();
      if (said && typeof said === "string") toast(said);
    } catch (error) {
      toast(why(error));
    }
    isBusy = false;
  };
}

/**
 * @param {string} label
 * @param {() => unknown} work
 */
export const button = (label, work, className = "") =>
  h("button", { type: "button", className, onclick: action(work) }, label);

/**
 * Enter submits the field's form, unless it has Shift or belongs to an input method. Safari says that only by the code.
 * @param {KeyboardEvent} event
 */
export function submitOnEnter(event) {
  if (event.key !== "Enter" || event.shiftKey || isComposing(event)) return;
  event.preventDefault();
  /** @type {HTMLTextAreaElement} */ (event.target).form?.requestSubmit();
}

/** @param {KeyboardEvent} event */
export const isComposing = (event) => event.isComposing || event.keyCode === 229;

/** @param {string} label */
export const field = (label) =>
  h("textarea", { rows: 1, ariaLabel: label, placeholder: label, onkeydown: submitOnEnter });

/**
 * @param {HTMLElement} parent
 * @param {string[][]} choices pairs of a value and a label
 */
export const offer = (parent, choices) =>
  keep(parent, choices, String, ([value, label]) => h("option", { value }, label));

/**
 * @param {string} view
 * @param {Record<string, string | number>} params
 */
export const address = (view, params) =>
  `#${view}?${new URLSearchParams(Object.entries(params).map(([name, value]) => [name, String(value)]))}`;

/** @param {number} number */
export const taskLink = (number) => h("a", { href: address("task", { number }) }, `task ${number}`);

/** @param {string} state */
export const badge = (state, label = state.replace(/[-_]/, " ")) =>
  h("span", { className: `badge ${state.replace("_", "-")}` }, label);

/**
 * @param {string} title
 * @param {...Child} words
 */
export const empty = (title, ...words) => h("div", { className: "empty" }, h("h2", {}, title), h("p", {}, ...words));

/**
 * The same name always has the same colour.
 * @param {string} name
 */
export function speaker(name) {
  const hue = [...name.replace(/^@/, "").toLowerCase()].reduce((sum, letter) => sum * 3 + letter.charCodeAt(0), 0) % 5;
  return h("bdi", { className: `speaker hue-${hue}` }, name);
}
