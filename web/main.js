// The web UI's entry point. It draws the list of all rooms, or it signs in to one room and starts following that.

import { h, render } from "preact";
import { ChatHistory } from "./chat/history.js";
import { startOutbox } from "./chat/outbox.js";
import { Frame } from "./frame/frame.js";
import { startNotifications } from "./frame/notifications.js";
import { SignedOut } from "./frame/signed-out.js";
import { Unavailable } from "./frame/unavailable.js";
import { ListPage } from "./hub/list-page.js";
import { ApiError, isSignedOutStatus, signIn } from "./room/http.js";
import { followRoomList, isInHub, isListPage } from "./room/hub.js";
import { followRoom } from "./room/stream.js";

const RETRY_DELAY_MS = 2000;

async function showRoom() {
  const history = new ChatHistory();
  while (true) {
    try {
      await signIn();
      await history.showNewest();
      break;
    } catch (error) {
      if (error instanceof ApiError && isSignedOutStatus(error.status)) return render(h(SignedOut, {}), document.body);
      render(h(Unavailable, { error }), document.body);
      await new Promise((resolve) => setTimeout(resolve, RETRY_DELAY_MS));
    }
  }
  render(h(Frame, { history }), document.body);
  startOutbox();
  followRoom(history.lastSeq);
}

if (isInHub) followRoomList();
startNotifications();
if (isListPage) render(h(ListPage, {}), document.body);
else showRoom();
