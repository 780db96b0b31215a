// Small pieces that several views show: links between the views, badges, names, and the text of an empty view.

import { h } from "preact";
import { viewHref } from "./address.js";

/** styles/base.css has the classes `hue-0` to `hue-4`. */
const HUE_COUNT = 5;

/** @param {Server.TaskNumber} number */
export function taskLink(number, label = `task ${number}`) {
  return h("a", { href: viewHref("task", { number }) }, label);
}

/**
 * @param {string} title
 * @param {...Child} children
 */
export function viewHeader(title, ...children) {
  return h("header", { class: "view-header" }, h("h1", {}, title), ...children);
}

/** @param {string} state chooses the colour, and is the label unless another is given */
export function badge(state, label = state.replace(/[-_]/, " ")) {
  return h("span", { class: `badge ${state.replace("_", "-")}` }, label);
}

/** @param {string} text */
export function tag(text) {
  return h("span", { class: "tag" }, text);
}

/** @param {...Child} children */
export function mutedText(...children) {
  return h("span", { class: "muted" }, ...children);
}

/** @param {...Child} children */
export function mutedParagraph(...children) {
  return h("p", { class: "muted" }, ...children);
}

/**
 * What a view shows when it has nothing else to show.
 * @param {string} title
 * @param {...Child} explanation
 */
export function emptyState(title, ...explanation) {
  return h("div", { class: "empty" }, h("h2", {}, title), h("p", {}, ...explanation));
}

/**
 * The name of a person or an agent. The same name always has the same colour, with or without `@`.
 * @param {string} name
 */
export function speakerName(name) {
  let hash = 0;
  for (const letter of name.replace(/^@/, "").toLowerCase()) {
    hash = hash * 3 + letter.charCodeAt(0);
  }
  return h("bdi", { class: `speaker hue-${hash % HUE_COUNT}` }, name);
}
