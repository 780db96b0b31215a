// The frame around the views: the sidebar, the banners, the view that the address names, and the tab's title.

import { h } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { ArchivesView } from "../archives/view.js";
import { ChatView } from "../chat/view.js";
import { NeedsView } from "../needs/view.js";
import { connection } from "../room/state.js";
import { BoardView } from "../tasks/board-view.js";
import { TaskView } from "../tasks/task-view.js";
import { TeamView } from "../team/view.js";
import { address } from "../ui/address.js";
import { Toast } from "../ui/toast.js";
import { Banners } from "./banners.js";
import { RoomBar, Sidebar } from "./sidebar.js";
import { SignedOut } from "./signed-out.js";

/** @type {Record<Exclude<ViewName, "chat">, (props: ViewProps) => Child>} */
const VIEWS = { needs: NeedsView, team: TeamView, tasks: BoardView, task: TaskView, archives: ArchivesView };
const NO_PARAMS = new URLSearchParams();

/** @param {{history: import("../chat/history.js").ChatHistory}} props */
export function Frame({ history }) {
  const { view, params } = address.value;
  const shownSection = useRef(/** @type {HTMLElement | null} */ (null));
  useLayoutEffect(() => {
    // The link that had the focus may have gone with its view, which would leave the keyboard nowhere.
    if (!shownSection.current?.contains(document.activeElement)) shownSection.current?.focus();
  }, [address.value]);
  if (connection.value === "signed out") return h(SignedOut, {});

  // The chat is only hidden, so that it keeps the reader's place.
  const isChat = view === "chat";
  const chat = h(
    "section",
    { class: "chat", tabIndex: -1, hidden: !isChat, ref: isChat ? shownSection : undefined },
    h(ChatView, { params: isChat ? params : NO_PARAMS, history, isShown: isChat }),
  );
  const otherView = !isChat && h("section", { key: view, tabIndex: -1, ref: shownSection }, h(VIEWS[view], { params }));
  return [h(Sidebar, { view }), h("main", {}, h(RoomBar, {}), h(Banners, {}), chat, otherView), h(Toast, {})];
}
