// All that waits for the human, as cards that are answered in place.

import { command, post, seat } from "../room/http.js";
import { action, address, button, empty, field, h, keep, speaker, taskLink } from "../ui/dom.js";
import { count } from "../ui/format.js";
import { status } from "../room/stream.js";

/** When cards move, another may come under the finger. So for this long none can be allowed. */
const SETTLE_MS = 500;

/** @typedef {{key: string, task?: number, card: () => HTMLElement}} Need */

/**
 * @param {Status} now
 * @returns {Need[]}
 */
export function needs({ requests, tasks, participants }) {
  const handle = (/** @type {string} */ id) => participants.find((member) => member.id === id)?.identifier ?? id;
  const asking = new Set(requests.map((request) => request.run?.task));
  const waiting = tasks.filter((task) => task.state === "needs-you" && !task.waitsFor && !asking.has(task.number));
  const held = participants.filter((member) => member.held === "cap" || member.held === "earlier_run");
  return [
    ...requests.map((one) => ({
      key: one.id,
      task: one.run?.task,
      card: () => request(one, handle(one.participantId)),
    })),
    ...waiting.map((task) => ({ key: `${task.number} ${task.reason}`, task: task.number, card: () => decision(task) })),
    ...held.map((member) => ({ key: `${member.id} ${member.waiting}`, card: () => mail(member) })),
  ];
}

/** @param {(need: Need) => boolean} isWanted */
export function cards(isWanted = () => true) {
  const list = h("div", { className: "cards", role: "group", ariaLabel: "Needs you" });
  let timer = 0;
  const arm = (/** @type {boolean} */ isOn) =>
    list.querySelectorAll("button").forEach((one) => one.matches(".allow") && (one.disabled = !isOn));
  const refresh = () => {
    const hadFocus = list.contains(document.activeElement);
    if (
      !keep(
        list,
        needs(status.value).filter(isWanted),
        (need) => need.key,
        (need) => need.card(),
      )
    )
      return;
    arm(false);
    if (hadFocus && !list.contains(document.activeElement)) list.closest("section")?.focus();
    clearTimeout(timer);
    timer = setTimeout(() => arm(true), SETTLE_MS);
  };
  status.watch(refresh);
  return Object.assign(list, { refresh });
}

export function needsView() {
  const none = empty(
    "Nothing needs you",
    "Permissions and decisions appear here, and their number in the tab's title.",
  );
  status.watch((now) => (none.hidden = needs(now).length > 0));
  const header = h("header", { className: "bar" }, h("h1", {}, "Needs you"));
  return { element: h("section", {}, header, h("div", { className: "scroller" }, cards(), none)) };
}

/**
 * @param {string} agent
 * @param {string} title
 * @param {number | undefined} task
 * @param {...(HTMLElement | false)} parts
 */
function card(agent, title, task, ...parts) {
  const header = h("header", {}, speaker(`@${agent}`), h("span", {}, title), task !== undefined && taskLink(task));
  return h("article", { className: "card need" }, header, ...parts);
}

/**
 * @param {AgentRequest} request
 * @param {string} agent
 */
function request({ id, kind, summary, run }, agent) {
  if (kind !== "permission") {
    const link = h("a", { className: "button", href: address("team", { agent }) }, "Open its terminal");
    return card(
      agent,
      "needs you in its terminal",
      run?.task,
      h("p", {}, summary),
      h("div", { className: "actions" }, link),
    );
  }
  const reason = field("Why not? (optional)");
  const answer = (/** @type {boolean} */ allow) =>
    post(`requests/${encodeURIComponent(id)}`, { allow, reason: reason.value, name: seat.name });
  const parts = [button("Allow", () => answer(true), "primary allow"), h("button", {}, "Deny"), reason];
  const form = h("form", { className: "actions", onsubmit: action(() => answer(false)) }, ...parts);
  return card(agent, "wants to", run?.task, h("pre", { tabIndex: 0 }, summary), form);
}

/** @param {TaskLine} task */
function decision({ number, agent, question, isVerdict, reason, title }) {
  const about = h("p", { className: "muted" }, title);
  if (question === null) {
    const again = button("Try again", () => command(`/task rerun ${number}`), "primary");
    const actions = h(
      "div",
      { className: "actions" },
      again,
      button("Cancel the task", () => command(`/task cancel ${number}`)),
    );
    return card(agent, "cannot go on", number, about, h("p", {}, reason), actions);
  }
  if (isVerdict) {
    const why = field("Why not? (optional)");
    const rule = (/** @type {string} */ verdict) => command(`/task answer ${number} -- ${verdict} ${why.value}`);
    const parts = [button("Approve", () => rule("approve"), "primary allow"), h("button", {}, "Reject"), why];
    const form = h("form", { className: "actions", onsubmit: action(() => rule("reject")) }, ...parts);
    const answers = h("a", { href: address("task", { number }) }, "Read its answers");
    return card(agent, "gave no clear verdict", number, about, h("p", {}, answers), form);
  }
  const words = Object.assign(field("Your answer"), { required: true });
  const onsubmit = action(() => command(`/task answer ${number} -- ${words.value}`));
  const form = h("form", { className: "actions", onsubmit }, words, h("button", { className: "primary" }, "Answer"));
  return card(agent, "needs a decision", number, about, h("p", {}, question), form);
}

/** @param {Member} member */
function mail({ identifier: agent, waiting, held }) {
  const steer = (/** @type {string} */ route) => async () => (await post(route, { agent })).summary;
  const words = held === "cap" ? "The agents have used up their turns." : "The room was closed meanwhile.";
  const actions = h(
    "div",
    { className: "actions" },
    button("Deliver them", steer("continue"), "primary"),
    button("Cancel them, and its turn", steer("interrupt")),
  );
  return card(agent, `has ${count(waiting, "mention")} held`, undefined, h("p", {}, words), actions);
}
