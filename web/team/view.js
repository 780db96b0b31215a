// The team: each member's state and terminal, in a grid or alone.

import { post, seat, setMode } from "../room/http.js";
import { action, address, badge, button, empty, fill, h, keep, offer, speaker } from "../ui/dom.js";
import { dotted, span, spent } from "../ui/format.js";
import { agents, screens, status } from "../room/stream.js";
import { Screen } from "./terminal.js";

export const MODES = ["mentioned", "people", "agents", "everyone", "silent"];
/** The arrow keys choose each mode on the way to the one that is meant. */
const MODE_SETTLE_MS = 700;

/** @param {Member} member */
export const stateOf = (member) => member.agent?.state ?? member.status;

export const howToBring = () => [
  "In a terminal, ",
  h("code", {}, "agent-room trio"),
  " or ",
  h("code", {}, "agent-room up"),
  " brings them in.",
];

class Desk {
  #state = h("span");
  #doing = h("p", { className: "muted" });
  #role = h("p", { className: "role" });
  #mode = h("select");
  #steering;
  element;

  /** @param {Member} member */
  constructor({ id, identifier: agent, client, headless, folder, agent: relay }) {
    const steer = (/** @type {string} */ route) => async () => (await post(route, { agent })).summary;
    offer(
      this.#mode,
      MODES.map((mode) => [mode, mode]),
    );
    this.#mode.ariaLabel = `Mode of @${agent}`;
    let timer = 0;
    this.#mode.onchange = () => {
      const mode = this.#mode.value;
      clearTimeout(timer);
      timer = setTimeout(
        action(() => setMode(id, mode)),
        MODE_SETTLE_MS,
      );
    };
    this.#steering = [button("Interrupt", steer("interrupt")), button("Restart", steer("restart"))];
    this.screen = relay && !headless ? new Screen(agent, seat.canType && Boolean(folder)) : undefined;
    const name = h("h2", {}, h("a", { href: address("team", { agent }) }, speaker(`@${agent}`)));
    const header = h(
      "header",
      {},
      name,
      h("span", { className: "tag" }, headless ? `${client}, headless` : client),
      this.#state,
    );
    const actions = h("div", { className: "actions" }, ...this.#steering, h("label", {}, "Mode", this.#mode));
    this.element = h(
      "article",
      { className: "card desk" },
      header,
      this.#doing,
      this.#role,
      actions,
      this.screen?.element,
    );
  }

  /** @param {Member} member */
  update(member) {
    const { agent, waiting, held, mayCall } = member;
    const working = agent?.state === "working" && `for ${span((Date.now() - Date.parse(agent.since)) / 1000)}`;
    const mail = waiting > 0 && `${waiting} waiting${held ? ` (${held.replace("_", " ")})` : ""}`;
    const callees = mayCall && `may call ${mayCall.map((name) => `@${name}`).join(", ")}`;
    fill(this.#state, badge(stateOf(member)));
    this.#doing.textContent = dotted(working, agent?.detail, mail, spent([agent]), callees);
    if (this.#role.textContent !== (member.role ?? "")) this.#role.textContent = member.role ?? "";
    if (document.activeElement !== this.#mode) this.#mode.value = member.mode;
    this.#steering.forEach((one) => (one.disabled = !agent));
    this.screen?.draw(screens.value.get(member.id));
  }
}

export function team() {
  const grid = h("div", { className: "grid" });
  const none = empty("No agent is here", ...howToBring());
  const people = h("span", { className: "muted" });
  const back = h("a", { href: "#team" }, "← Everyone");
  const element = h(
    "section",
    {},
    h("header", { className: "bar" }, h("h1", {}, "Team"), people, back),
    h("div", { className: "scroller" }, grid, none),
  );
  /** @type {Map<string, Desk>} */
  const desks = new Map();
  let only = /** @type {string | null} */ (null);
  let clock = 0;

  const keyOf = (/** @type {Member} */ one) =>
    [one.id, one.client, one.headless, one.folder, Boolean(one.agent)].join();
  const refresh = () => {
    if (element.hidden) return;
    const rank = (/** @type {Member} */ one) => (!one.agent ? 2 : one.headless ? 1 : 0);
    const isAlone = agents().some((one) => one.identifier === only);
    const shown = agents()
      .filter((one) => !isAlone || one.identifier === only)
      .sort((a, b) => rank(a) - rank(b));
    shown.forEach((one) => desks.has(keyOf(one)) || desks.set(keyOf(one), new Desk(one)));
    keep(grid, shown, keyOf, (one) => /** @type {Desk} */ (desks.get(keyOf(one))).element);
    shown.forEach((one) => desks.get(keyOf(one))?.update(one));
    const humans = status.value.participants.filter((one) => one.type === "human" && one.status === "online");
    people.textContent =
      humans.length > 0 ? `In a terminal: ${humans.map((one) => `@${one.identifier}`).join(", ")}` : "";
    [none.hidden, back.hidden] = [shown.length > 0, !isAlone];
    grid.classList.toggle("alone", isAlone);
    clearTimeout(clock);
    if (shown.some((one) => stateOf(one) === "working")) clock = setTimeout(refresh, 1000);
  };
  status.watch(refresh);
  screens.watch(refresh);
  return { element, show: (/** @type {URLSearchParams} */ params) => ((only = params.get("agent")), refresh()) };
}
