// The sidebar, which a phone shows as a bar of tabs, and the tab's title. Both say how much needs the human.

import { h } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";
import { countNeeds } from "../needs/view.js";
import { ROOM_PATH, session } from "../room/http.js";
import { LIST_PATH, countNeedsIn, isInHub, pathOf, roomList } from "../room/hub.js";
import { NotificationsButton } from "./notifications.js";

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
  return h("header", { class: "sidebar" }, isInHub && h(AllRoomsLink, {}), brand, h("nav", {}, tabs), h(Settings, {}));
}

/** Only a phone shows this. */
export function RoomBar() {
  return isInHub && h("div", { class: "room-bar" }, h(AllRoomsLink, {}), h("strong", {}, session.room));
}

function AllRoomsLink() {
  const count = countNeedsIn(roomList.value.rooms.filter((room) => pathOf(room) !== ROOM_PATH));
  const countBadge = count > 0 && h("span", { class: "count", title: "Needs you in other rooms" }, count);
  return h("a", { class: "all-rooms", href: LIST_PATH }, "‹ All rooms", countBadge);
}

export function Settings() {
  return h("div", { class: "settings" }, h(NotificationsButton, {}), h(ThemeButton, {}));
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

  return h("button", { class: "subtle", type: "button", onClick }, `Theme: ${theme}`);
}
