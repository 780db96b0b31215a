// What stands in the place of a room that could not be loaded.

import { h } from "preact";
import { ApiError, CLOSED_STATUS, ROOM_PATH } from "../room/http.js";
import { LIST_PATH, isInHub, openRoom } from "../room/hub.js";
import { Button } from "../ui/controls.js";
import { emptyState } from "../ui/labels.js";
import { Toast } from "../ui/toast.js";

/** @param {{error: unknown}} props */
export function Unavailable({ error }) {
  return [h("main", {}, explain(error)), h(Toast, {})];
}

/** @param {unknown} error */
function explain(error) {
  if (!isInHub || !(error instanceof ApiError)) return emptyState("The room cannot be reached", "Trying again…");
  const back = h("a", { class: "button", href: LIST_PATH }, "All rooms");
  if (error.status !== CLOSED_STATUS) {
    return emptyState("The room cannot be shown", error.message, h("span", { class: "actions" }, back));
  }
  const open = h(Button, { class: "primary", action: openAndReload }, "Open the room");
  const actions = h("span", { class: "actions" }, open, back);
  return emptyState("This room is closed", "Opening it starts any tasks that are queued there.", actions);
}

async function openAndReload() {
  await openRoom(ROOM_PATH);
  location.reload();
}
