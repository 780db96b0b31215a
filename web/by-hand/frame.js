// The frame around the views: the sidebar, switching between views, the connection's banner and the tab's title.

import { session } from "../room/http.js";
import { connection, status } from "../room/state.js";
import { setWantsScreens } from "../room/stream.js";
import { runAndReport, toastArea } from "./ui/controls.js";
import { h, setChildren } from "./ui/dom.js";
import { emptyState } from "./ui/labels.js";

const TAB_LABELS = { chat: "Chat", needs: "Needs you", team: "Team", tasks: "Tasks", archives: "Archives" };
const THEMES = ["auto", "light", "dark"];
const BANNER_TEXTS = {
  connecting: "",
  live: "",
  offline: "Offline. Reconnecting…",
  closed: "The room has been closed. This page comes back when it opens at this address.",
};

/** @param {Record<ViewName, View>} views */
export function showFrame(views) {
  const needsCount = h("span", { className: "count" });
  const tabs = Object.entries(TAB_LABELS).map(([name, label]) =>
    h("a", { href: `#${name}` }, label, name === "needs" && needsCount),
  );
  const logo = h("img", { src: "/web/icon.svg", alt: "" });
  const brand = h("p", { className: "brand" }, logo, h("strong", {}, session.room));
  const sidebar = h("header", { className: "sidebar" }, brand, h("nav", {}, ...tabs), themeButton());
  const banner = h("p", { className: "banner", role: "alert" });
  const main = h("main", {}, banner, ...Object.values(views).map((view) => view.element));
  setChildren(document.body, sidebar, main, toastArea);

  document.addEventListener("visibilitychange", () => askForScreensIfVisible(views.team));
  addEventListener("hashchange", () => showAddressedView(views, tabs));
  showAddressedView(views, tabs);

  status.subscribe(({ needs }) => {
    const count = needs.length;
    const title = `${session.room} · agent-room`;
    needsCount.textContent = count > 0 ? String(count) : "";
    document.title = count > 0 ? `(${count}) ${title}` : title;
  });
  connection.subscribe((state) => {
    if (state === "signed out") showSignedOut();
    else banner.textContent = BANNER_TEXTS[state];
  });
}

export function showSignedOut() {
  document.title = "Signed out · agent-room";
  const explanation = [
    "A link works once, within ten minutes. Run ",
    h("code", {}, "agent-room web"),
    " for a new one, with ",
    h("code", {}, "--public-url"),
    " for a phone.",
  ];
  setChildren(document.body, h("main", {}, emptyState("You are not signed in", ...explanation)));
}

export function showUnreachable() {
  setChildren(document.body, h("main", {}, emptyState("The room cannot be reached", "Trying again…")));
}

/**
 * Shows the view that the address names, as in `#task?number=3`, or else the chat.
 * @param {Record<ViewName, View>} views
 * @param {HTMLAnchorElement[]} tabs
 */
function showAddressedView(views, tabs) {
  const [addressedName, query] = location.hash.slice(1).split("?");
  const name = Object.hasOwn(views, addressedName) ? /** @type {ViewName} */ (addressedName) : "chat";
  const shownView = views[name];
  for (const view of Object.values(views)) {
    view.element.hidden = view !== shownView;
  }
  for (const tab of tabs) {
    // The view of one task, `#task`, belongs to the tab `#tasks`.
    tab.ariaCurrent = tab.hash.startsWith(`#${name}`) ? "page" : null;
  }
  askForScreensIfVisible(views.team);
  // The link that had the focus may have been hidden with its view, which would leave the keyboard nowhere.
  shownView.element.tabIndex = -1;
  shownView.element.focus();
  runAndReport(() => shownView.show?.(new URLSearchParams(query)));
}

/**
 * Relays send their terminals only while someone can see them.
 * @param {View} teamView
 */
function askForScreensIfVisible(teamView) {
  setWantsScreens(!teamView.element.hidden && !document.hidden);
}

function themeButton() {
  const button = h("button", { className: "subtle theme", type: "button" });

  /** @param {string} theme */
  function applyTheme(theme) {
    const nextTheme = THEMES[(THEMES.indexOf(theme) + 1) % THEMES.length];
    document.documentElement.dataset.theme = theme;
    localStorage.setItem("theme", theme);
    button.textContent = `Theme: ${theme}`;
    button.onclick = () => applyTheme(nextTheme);
  }

  applyTheme(localStorage.getItem("theme") ?? THEMES[0]);
  return button;
}
