// Correcting the turn of the agent that the team view shows alone.

import { h } from "preact";
import { SteerForm } from "../chat/steer-form.js";
import { Draft } from "../room/drafts.js";
import { withRetryAdvice } from "../room/http.js";
import { postMessage } from "../room/routes.js";
import { status } from "../room/state.js";
import { mutedParagraph, taskLink } from "../ui/labels.js";
import { canBeSteered } from "./members.js";

/** @param {{member: Server.Member}} props */
export function AgentSteering({ member }) {
  const handle = member.identifier;
  const draft = new Draft(`steer/@${handle}`);
  // A headless run is a conversation of its own, which only the task's correction reaches.
  const tasks = status.value.tasks.filter((task) => task.state === "working" && task.agent === handle);

  async function send() {
    const posting = draft.submitOnce((text, key) => postMessage(`@${handle} ${text}`, key, { steer: true }));
    const posted = await withRetryAdvice(posting, "Your text is kept. Sending it again is safe.");
    return { messageId: posted.id, remark: posted.warnings?.join("\n") };
  }

  const isInTurn = canBeSteered(member) && tasks.length === 0;
  const afterTurn = `@${handle} is not answering in the chat, so what you send now is an ordinary mention.`;
  return [
    tasks.map(({ number }) => mutedParagraph("To steer its work on ", taskLink(number), ", open that task.")),
    h(SteerForm, { label: `Correct @${handle}'s running turn`, draft, isInTurn, afterTurn, send }),
  ];
}
