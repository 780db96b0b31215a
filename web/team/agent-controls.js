// Interrupting and restarting an agent, and choosing its mode.

import { h } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { setMode, controlAgent } from "../room/routes.js";
import { Button, Select, option } from "../ui/controls.js";
import { runAndReport } from "../ui/toast.js";
import { MODES } from "./members.js";

/** The arrow keys select every mode on the way to the one that is meant, so a choice is sent only after this pause. */
const MODE_DELAY_MS = 700;

/** @param {{member: Server.Member}} props */
export function AgentControls({ member }) {
  const [isConfirming, setIsConfirming] = useState(false);
  const handle = member.identifier;
  const disabled = !member.agent;

  function restart() {
    setIsConfirming(false);
    return controlAgent("restart", handle);
  }

  // An agent that has exited has no turn to lose.
  const askToRestart = member.agent?.state === "exited" ? restart : () => setIsConfirming(true);
  return [
    h(
      "div",
      { class: "actions" },
      h(Button, { disabled, action: () => controlAgent("interrupt", handle) }, "Interrupt"),
      h(Button, { disabled, action: askToRestart }, "Restart"),
      h(ModeSelect, { member }),
    ),
    isConfirming && h(RestartQuestion, { handle, onRestart: restart, onCancel: () => setIsConfirming(false) }),
  ];
}

/** @param {{handle: Server.Handle, onRestart: () => unknown, onCancel: () => void}} props */
function RestartQuestion({ handle, onRestart, onCancel }) {
  const question = useRef(/** @type {HTMLDivElement | null} */ (null));
  useLayoutEffect(() => question.current?.focus(), []);
  return h(
    "div",
    { class: "actions confirmation", role: "alertdialog", "aria-label": "Restart?", tabIndex: -1, ref: question },
    h("p", {}, `Restarting @${handle} ends any turn that it is in.`),
    h(Button, { class: "danger", action: onRestart }, "Restart it"),
    h(Button, { action: onCancel }, "Leave it"),
  );
}

/**
 * The menu shows the room's mode. It shows the human's choice only until the room has answered.
 * @param {{member: Server.Member}} props
 */
function ModeSelect({ member }) {
  const [choice, setChoice] = useState(/** @type {string | null} */ (null));
  const timer = useRef(0);

  /** @param {string} mode */
  function choose(mode) {
    setChoice(mode);
    clearTimeout(timer.current);
    timer.current = setTimeout(async () => {
      await runAndReport(() => setMode(member.id, mode));
      setChoice((latest) => (latest === mode ? null : latest));
    }, MODE_DELAY_MS);
  }

  const options = MODES.map((mode) => option(mode));
  const select = h(
    Select,
    { label: `Mode of @${member.identifier}`, value: choice ?? member.mode, onChange: choose },
    options,
  );
  return h("label", { "aria-busy": choice !== null }, h("span", { class: "mode-label" }, "Mode"), select);
}
