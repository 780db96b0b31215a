// The page's frame: signing in, the views and the way between them, the theme, and the tab's title.

import { Refusal, seat, signIn } from "./room/http.js";
import { archives } from "./archives/view.js";
import { chat } from "./chat/view.js";
import { action, empty, fill, h, toasts } from "./ui/dom.js";
import { connection, follow, status, watchScreens } from "./room/stream.js";
import { needs, needsView } from "./needs/view.js";
import { task } from "./tasks/task-view.js";
import { tasks } from "./tasks/board-view.js";
import { team } from "./team/view.js";
import { Timeline } from "./chat/timeline.js";

const TABS = { chat: "Chat", needs: "Needs you", team: "Team", tasks: "Tasks", archives: "Archives" };
const THEMES = ["auto", "light", "dark"];
const RETRY_MS = 2000;
const TROUBLE = {
  offline: "Offline. Reconnecting…",
  closed: "The room has been closed. This page comes back when it opens at this address.",
};

function signedOut() {
  document.title = "Signed out · agent-room";
  const words = [
    "A link works once, within ten minutes. Run ",
    h("code", {}, "agent-room web"),
    " for a new one, with ",
    h("code", {}, "--public-url"),
    " for a phone.",
  ];
  fill(document.body, h("main", {}, empty("You are not signed in", ...words)));
}

function themeButton() {
  const button = h("button", { className: "quiet theme", type: "button" });
  const apply = (/** @type {string} */ theme) => {
    localStorage.setItem("theme", (document.documentElement.dataset.theme = theme));
    button.textContent = `Theme: ${theme}`;
    button.onclick = () => apply(THEMES[(THEMES.indexOf(theme) + 1) % THEMES.length]);
  };
  apply(localStorage.getItem("theme") ?? THEMES[0]);
  return button;
}

/** @param {Timeline} timeline */
function build(timeline) {
  /** @type {Record<string, View>} */
  const views = {
    chat: chat(timeline),
    needs: needsView(),
    team: team(),
    tasks: tasks(),
    task: task(),
    archives: archives(),
  };
  const waiting = h("span", { className: "count" });
  const tabs = Object.entries(TABS).map(([name, label]) =>
    h("a", { href: `#${name}` }, label, name === "needs" && waiting),
  );
  const banner = h("p", { className: "banner", role: "alert" });
  const brand = h("p", { className: "brand" }, h("img", { src: "/web/icon.svg", alt: "" }), h("strong", {}, seat.room));
  const main = h("main", {}, banner, ...Object.values(views).map((view) => view.element));
  fill(document.body, h("header", { className: "rail" }, brand, h("nav", {}, ...tabs), themeButton()), main, toasts);

  const watch = () => watchScreens(!views.team.element.hidden && !document.hidden);
  document.addEventListener("visibilitychange", watch);
  const route = () => {
    const [asked, query] = location.hash.slice(1).split("?");
    const name = Object.hasOwn(views, asked) ? asked : "chat";
    Object.entries(views).forEach(([other, view]) => (view.element.hidden = other !== name));
    tabs.forEach((tab) => (tab.ariaCurrent = tab.hash.startsWith(`#${name}`) ? "page" : null));
    watch();
    // The link that was followed may have gone with its view, and the keyboard's place with it.
    Object.assign(views[name].element, { tabIndex: -1 }).focus();
    action(() => views[name].show?.(new URLSearchParams(query)))();
  };
  addEventListener("hashchange", route);
  route();

  status.watch((now) => {
    const total = needs(now).length;
    waiting.textContent = total > 0 ? String(total) : "";
    document.title = `${total > 0 ? `(${total}) ` : ""}${seat.room} · agent-room`;
  });
  connection.watch((state) =>
    state === "signed out" ? signedOut() : (banner.textContent = state === "live" ? "" : TROUBLE[state]),
  );
}

async function start() {
  try {
    await signIn();
    const timeline = new Timeline();
    const seq = await timeline.showNewest();
    build(timeline);
    follow(seq);
  } catch (error) {
    if (error instanceof Refusal && !seat.room) return signedOut();
    fill(document.body, h("main", {}, empty("The room cannot be reached", "Trying again…")));
    setTimeout(() => location.reload(), RETRY_MS);
  }
}

start();
