// The board of tasks, and opening a new one.

import { command, get } from "../room/http.js";
import { action, address, badge, empty, field, h, keep, offer, toast, why } from "../ui/dom.js";
import { dotted } from "../ui/format.js";
import { agents, status } from "../room/stream.js";
import { draftOf, store, stored } from "../chat/outbox.js";

const STATES = ["queued", "working", "needs-you", "ready", "failed", "closed"];
/** The newest of each column. */
const MOST_CARDS = 50;

/**
 * Keeps a view up with the room's log for as long as it is shown, with one load at a time.
 * @param {HTMLElement} view
 * @param {() => Promise<unknown>} load
 */
export function upToDate(view, load) {
  let [isLoading, isStale, seen] = [false, false, -1];
  const refresh = async () => {
    isStale = true;
    if (isLoading) return;
    for (isLoading = true; isStale && !view.hidden;) {
      isStale = false;
      await load().catch((error) => toast(why(error)));
    }
    isLoading = false;
  };
  status.watch(({ seq }) => seq !== seen && ((seen = seq), refresh()));
  return refresh;
}

/** The agents that can be named for a task. */
export const workers = () =>
  agents()
    .filter((one) => one.runner !== "shell")
    .map(({ identifier }) => identifier);

/** @param {TaskLine} task */
function card({ number, title, agent, flow, parent, reason }) {
  const facts = dotted(`#${number}`, `@${agent}`, flow && `flow ${flow}`, parent !== null && `for #${parent}`);
  const parts = [
    h("p", { className: "title" }, title),
    h("p", { className: "muted" }, facts),
    reason && h("p", { className: "muted reason" }, reason),
  ];
  return h("a", { className: "card", href: address("task", { number }) }, ...parts);
}

function opener() {
  const remember = () => store("request", [draftOf(words.value)]);
  const words = Object.assign(field("What is to be done?"), { required: true, oninput: remember });
  words.value = stored("request").at(0)?.text ?? "";
  const [people, flows] = [h("optgroup", { label: "As a task" }), h("optgroup", { label: "As a flow" })];
  const way = h("select", { ariaLabel: "Who does it" }, people, flows);
  status.watch(() =>
    offer(people, [
      ["/task new", "The first agent"],
      ...workers().map((name) => [`/task new --agent ${name}`, `@${name}`]),
    ]),
  );
  const onsubmit = action(async () => {
    await command(`${way.value} -- ${words.value}`);
    words.value = "";
    remember();
  });
  const element = h(
    "form",
    { className: "actions opener", onsubmit },
    words,
    way,
    h("button", { className: "primary" }, "Start"),
  );
  const loadFlows = async () =>
    offer(
      flows,
      (await get("flows")).map((/** @type {Flow} */ { name }) => [`/flow run ${name}`, name]),
    );
  return { element, loadFlows };
}

export function tasks() {
  const columns = STATES.map((state) => {
    const [total, list] = [h("span", { className: "muted" }), h("div", { className: "stack" })];
    return {
      state,
      total,
      list,
      element: h("section", { className: "column" }, h("h2", {}, badge(state), total), list),
    };
  });
  const [board, form] = [
    h("div", { className: "board", hidden: true }, ...columns.map((column) => column.element)),
    opener(),
  ];
  const none = Object.assign(empty("No tasks yet", "Hand some work over. You are called only for a decision."), {
    hidden: true,
  });
  const header = h("header", { className: "bar" }, h("h1", {}, "Tasks"));
  const element = h(
    "section",
    { hidden: true },
    header,
    h("div", { className: "scroller" }, form.element, board, none),
  );
  const refresh = upToDate(element, async () => {
    const all = /** @type {TaskLine[]} */ (await get("tasks")).reverse();
    [board.hidden, none.hidden] = [all.length === 0, all.length > 0];
    for (const { state, total, list, element } of columns) {
      const own = all.filter((task) => task.state === state);
      total.textContent = own.length > MOST_CARDS ? `${MOST_CARDS} of ${own.length}` : String(own.length);
      element.classList.toggle("vacant", own.length === 0);
      keep(list, own.slice(0, MOST_CARDS), (task) => JSON.stringify(task), card);
    }
  });
  return { element, show: () => Promise.all([refresh(), form.loadFlows()]) };
}
