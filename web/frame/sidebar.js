// The sidebar, which a phone shows as a bar of tabs, and the tab's title. Both say how much needs the human.

import { h } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";
import { countNeeds } from "../needs/view.js";
import { session } from "../room/http.js";

const TAB_LABELS = { chat: "Chat", needs: "Needs you", team: "Team", tasks: "Tasks", archives: "Archives" };
const THEMES = ["auto", "light", "dark"];

/** @param {{view: ViewName}} props */
export function Sidebar({ view }) {
  const count = countNeeds();
  useTitle(count > 0 ? `(${count}) ${session.room}` : session.room);
  const currentTab = view === "task" ? "tasks" : view;
  const tabs = Object.entries(TAB_LABELS).map(([name, label]) => {
    const countBadge = name === "needs" && count > 0 && h("span", { class: "count" }, count);
    return h("a", { href: `#${name}`, "aria-current": name === currentTab ? "page" : undefined }, label, countBadge);
  });
  const logo = h("img", { src: "/web/icon.svg", alt: "" });
  const brand = h("p", { class: "brand" }, logo, h("strong", {}, session.room));
  return h("header", { class: "sidebar" }, brand, h("nav", {}, tabs), h(ThemeButton, {}));
}

/** @param {string} title */
export function useTitle(title) {
  useLayoutEffect(() => {
    document.title = `${title} · agent-room`;
  }, [title]);
}

function ThemeButton() {
  const [theme, setTheme] = useState(localStorage.getItem("theme") ?? THEMES[0]);
  useLayoutEffect(() => {
    document.documentElement.dataset.theme = theme;
  }, [theme]);

  function onClick() {
    const nextTheme = THEMES[(THEMES.indexOf(theme) + 1) % THEMES.length];
    setTheme(nextTheme);
    localStorage.setItem("theme", nextTheme);
  }

  return h("button", { class: "subtle theme", type: "button", onClick }, `Theme: ${theme}`);
}
