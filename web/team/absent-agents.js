// The team file's agents that are not in the room, and the button that adds one.

import { h } from "preact";
import { addAgent } from "../room/routes.js";
import { useConfirmationAdvice } from "../tasks/confirmation.js";
import { Button } from "../ui/controls.js";
import { mutedParagraph, speakerName, tag } from "../ui/labels.js";

/** @param {{choices: Server.AgentChoice[]}} props */
export function AbsentAgents({ choices }) {
  if (choices.length === 0) return null;
  return h(
    "section",
    { class: "stack absent-agents" },
    h("h2", {}, "In the team file, and not in the room"),
    mutedParagraph("An agent that you add here is headless: it has no terminal, and starts when it has work."),
    h("div", { class: "grid" }, choices.map(absentAgentCard)),
  );
}

/** @param {Server.AgentChoice} choice */
function absentAgentCard({ handle, cli, role, obstacle }) {
  return h(
    "article",
    { key: handle, class: "card" },
    h("header", {}, speakerName(`@${handle}`), tag(cli)),
    role && h("p", { class: "role" }, role),
    obstacle ? mutedParagraph(withCode(obstacle)) : h(AddButton, { handle, label: `Add @${handle}` }),
  );
}

/** @param {{handle: Server.Handle, label: string}} props */
export function AddButton({ handle, label }) {
  const { advice, adviseOnRefusal } = useConfirmationAdvice();

  function add() {
    return adviseOnRefusal(addAgent(handle), ["add", handle, "--headless"], []);
  }

  return [h("p", {}, h(Button, { action: add }, label)), advice];
}

/** @param {string} text has commands between backticks */
function withCode(text) {
  return text.split("`").map((part, index) => (index % 2 === 1 ? h("code", {}, part) : part));
}
