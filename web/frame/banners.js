// What keeps the page or the room from working, above every view.

import { h } from "preact";
import { connection, status } from "../room/state.js";
import { shellCommand } from "../ui/shell-command.js";

export function Banners() {
  return h(
    "div",
    { role: "alert", class: "stack" },
    connectionBanner(),
    status.value.problems.map((problem) => h("p", { class: "banner" }, problem)),
  );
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
