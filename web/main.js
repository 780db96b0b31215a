// The page's entry point: it signs in, draws the frame, and starts following the room.

import { h, render } from "preact";
import { ChatHistory } from "./chat/history.js";
import { startOutbox } from "./chat/outbox.js";
import { Frame, SignedOut } from "./frame/frame.js";
import { ApiError, signIn } from "./room/http.js";
import { followRoom } from "./room/stream.js";
import { emptyState } from "./ui/labels.js";

const RETRY_DELAY_MS = 2000;

async function start() {
  const history = new ChatHistory();
  while (true) {
    try {
      await signIn();
      await history.showNewest();
      break;
    } catch (error) {
      const isRefused = error instanceof ApiError && (error.status === 401 || error.status === 403);
      if (isRefused) return render(h(SignedOut, {}), document.body);
      render(h("main", {}, emptyState("The room cannot be reached", "Trying again…")), document.body);
      await new Promise((resolve) => setTimeout(resolve, RETRY_DELAY_MS));
    }
  }
  render(h(Frame, { history }), document.body);
  startOutbox();
  followRoom(history.lastSeq);
}

start();
