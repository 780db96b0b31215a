// Correcting the agents that are working on a task.

import { h } from "preact";
import { SteerForm } from "../chat/steer-form.js";
import { Draft } from "../room/drafts.js";
import { steerTask } from "./routes.js";

/** @param {{task: Server.Task}} props */
export function TaskSteering({ task }) {
  const draft = new Draft(`steer/${task.number}`);
  const isInTurn = task.runs.some((run) => run.phase === "running");

  async function send() {
    const { correction } = await draft.submit((text) => steerTask(task.number, text));
    if (correction) return { messageId: correction.id };
    return { remark: `no agent is working on task ${task.number}, so this is a note for its next run` };
  }

  const afterTurn = "No turn is running, so what you send now becomes a note for the task's next run.";
  return h(SteerForm, { label: "Correct the running turn", draft, isInTurn, afterTurn, send });
}
