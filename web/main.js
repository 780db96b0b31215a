// The page's entry point: it signs in, makes the views, and starts following the room.

import { ArchivesView } from "./archives/view.js";
import { Timeline } from "./by-hand/chat/timeline.js";
import { ChatView } from "./by-hand/chat/view.js";
import { showFrame, showSignedOut, showUnreachable } from "./by-hand/frame.js";
import { NeedsView } from "./needs/view.js";
import { preactView } from "./by-hand/preact-view.js";
import { ApiError, session, signIn } from "./room/http.js";
import { followRoom } from "./room/stream.js";
import { BoardView } from "./tasks/board-view.js";
import { TaskView } from "./tasks/task-view.js";
import { TeamView } from "./team/view.js";

const RELOAD_DELAY_MS = 2000;

async function start() {
  try {
    await signIn();
    const timeline = new Timeline();
    const lastSeq = await timeline.showNewest();
    showFrame({
      chat: new ChatView(timeline),
      needs: preactView("needs", NeedsView),
      team: preactView("team", TeamView),
      tasks: preactView("tasks", BoardView),
      task: preactView("task", TaskView),
      archives: preactView("archives", ArchivesView),
    });
    followRoom(lastSeq);
  } catch (error) {
    const wasSignInRefused = error instanceof ApiError && !session.room;
    if (wasSignInRefused) {
      showSignedOut();
    } else {
      showUnreachable();
      setTimeout(() => location.reload(), RELOAD_DELAY_MS);
    }
  }
}

start();
