// One agent in the team view: its state, its controls and its terminal.

import { session } from "../../room/http.js";
import { setMode, steerAgent } from "../room/routes.js";
import { screens } from "../../room/state.js";
import { button, runAndReport, setOptions } from "../ui/controls.js";
import { h, setChildren } from "../ui/dom.js";
import { formatDuration, formatUsage, joinFacts } from "../ui/format.js";
import { badge, mutedParagraph, speakerName, tag, viewHref } from "../ui/labels.js";
import { MODES, stateOf } from "./members.js";
import { Terminal } from "./terminal.js";

/** The arrow keys select every mode on the way to the one that is meant, so a choice is sent only after this pause. */
const MODE_DELAY_MS = 700;

export class AgentCard {
  #state = h("span");
  #activity = mutedParagraph();
  #role = h("p", { className: "role" });
  #modeSelect;
  #steeringButtons;
  #terminal;

  /** @param {Server.Member} member */
  constructor(member) {
    const handle = member.identifier;
    const isHeadless = member.runner === "headless";
    this.#modeSelect = modeSelect(member);
    this.#steeringButtons = [
      button("Interrupt", () => steerAgent("interrupt", handle)),
      button("Restart", () => steerAgent("restart", handle)),
    ];
    if (member.agent && !isHeadless) {
      // Only an agent on the server's own machine has a folder.
      this.#terminal = new Terminal(handle, { canType: session.canType && Boolean(member.folder) });
    }

    const name = h("h2", {}, h("a", { href: viewHref("team", { agent: handle }) }, speakerName(`@${handle}`)));
    const kind = tag(isHeadless ? `${member.client}, headless` : member.client);
    this.element = h(
      "article",
      { className: "card agent-card" },
      h("header", {}, name, kind, this.#state),
      this.#activity,
      this.#role,
      h("div", { className: "actions" }, ...this.#steeringButtons, h("label", {}, "Mode", this.#modeSelect)),
      this.#terminal?.element,
    );
  }

  /** @param {Server.Member} member */
  update(member) {
    setChildren(this.#state, badge(stateOf(member)));
    this.#activity.textContent = describeActivity(member);
    // Writing the same text again would clear the reader's selection.
    const role = member.role ?? "";
    if (this.#role.textContent !== role) this.#role.textContent = role;
    const isChoosingMode = document.activeElement === this.#modeSelect;
    if (!isChoosingMode) this.#modeSelect.value = member.mode;
    for (const steeringButton of this.#steeringButtons) {
      steeringButton.disabled = !member.agent;
    }
    const screen = screens.value.get(member.id);
    if (screen) this.#terminal?.draw(screen);
  }
}

/** @param {Server.Member} member */
function modeSelect(member) {
  const select = h("select", { ariaLabel: `Mode of @${member.identifier}` });
  const options = MODES.map((mode) => ({ value: mode, label: mode }));
  setOptions(select, options);
  let timer = 0;
  select.onchange = () => {
    const mode = select.value;
    clearTimeout(timer);
    timer = setTimeout(() => runAndReport(() => setMode(member.id, mode)), MODE_DELAY_MS);
  };
  return select;
}

/** @param {Server.Member} member */
function describeActivity({ agent, waiting, held, mayCall, usageLimit, sandbox }) {
  const holdReason = held ? ` (${held.replace("_", " ")})` : "";
  return joinFacts(
    agent?.state === "working" && `for ${formatDuration((Date.now() - Date.parse(agent.since)) / 1000)}`,
    agent?.detail,
    waiting > 0 && `${waiting} waiting${holdReason}`,
    usageLimit && `held by a usage limit until ${new Date(usageLimit.until).toLocaleString()}`,
    formatUsage([agent]),
    sandbox && "sandboxed",
    mayCall && `may call ${mayCall.map((name) => `@${name}`).join(", ")}`,
  );
}
