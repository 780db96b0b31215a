// What keeps the page or the room from working, above every view.

import { h } from "preact";
import { ROOM_PATH } from "../room/http.js";
import { isHubLost, isInHub, openRoom } from "../room/hub.js";
import { connection, status } from "../room/state.js";
import { Button } from "../ui/controls.js";
import { shellCommand } from "../ui/shell-command.js";

export function Banners() {
  return h(
    "div",
    { role: "alert", class: "stack" },
    isInHub ? connectionBannerInHub() : connectionBanner(),
    status.value.problems.map((problem) => h("p", { class: "banner" }, problem)),
  );
}

export function HubLostBanner() {
  const command = h("code", {}, "agent-room web --all");
  const advice = ["If the machine has restarted, ", command, " starts the server again."];
  return h("p", { class: "banner" }, h("strong", {}, "Offline. Reconnecting… "), advice);
}

function connectionBannerInHub() {
  if (isHubLost.value) return h(HubLostBanner, {});
  switch (connection.value) {
    case "offline":
      return h("p", { class: "banner" }, h("strong", {}, "The room does not answer. Reconnecting…"));
    case "closed": {
      const open = h(Button, { action: () => openRoom(ROOM_PATH) }, "Open it again");
      return h("p", { class: "banner" }, h("strong", {}, "The room has been closed. "), open);
    }
    default:
      return null;
  }
}

function connectionBanner() {
  const command = shellCommand(["web", "--no-open"]);
  switch (connection.value) {
    case "offline":
      return h(
        "p",
        { class: "banner" },
        h("strong", {}, "Offline. Reconnecting… "),
        "If the room's server has ended, this starts it: ",
        command,
      );
    case "closed":
      return h(
        "p",
        { class: "banner" },
        h("strong", {}, "The room has been closed. "),
        "This opens it again: ",
        command,
      );
    default:
      return null;
  }
}
