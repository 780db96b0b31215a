// The address says what is on screen, as in `#task?number=3`. So Back, a reload and a copied link all work.

import { signal } from "@preact/signals";

/** @type {ViewName[]} */
const VIEW_NAMES = ["chat", "needs", "team", "tasks", "task", "archives"];

export const address = signal(readAddress());

addEventListener("hashchange", () => {
  address.value = readAddress();
});

/**
 * @param {ViewName} view
 * @param {Record<string, string | number | null | undefined>} params those that are empty are left out
 */
export function viewHref(view, params = {}) {
  const query = new URLSearchParams();
  for (const [name, value] of Object.entries(params)) {
    if (value !== null && value !== undefined && value !== "") query.set(name, String(value));
  }
  return query.size > 0 ? `#${view}?${query}` : `#${view}`;
}

/**
 * @param {string} href
 * @param {{replace?: boolean}} options with `replace`, Back does not return to the present address
 */
export function goTo(href, { replace = false } = {}) {
  if (href === (location.hash || "#chat")) return;
  if (replace) history.replaceState(null, "", href);
  else history.pushState(null, "", href);
  address.value = readAddress();
}

function readAddress() {
  const [name, query] = location.hash.slice(1).split("?");
  return { view: VIEW_NAMES.find((view) => view === name) ?? "chat", params: new URLSearchParams(query) };
}
