// The view of one task: the cards that it needs answered, and then its details.

import { NeedList } from "../needs/list.js";
import { ApiError } from "../../room/http.js";
import { h, setChildren } from "../ui/dom.js";
import { emptyState } from "../ui/labels.js";
import { reloadOnEvents } from "./common.js";
import { TaskDetails } from "./details.js";
import { getTask } from "./routes.js";

/** @returns {View} */
export function createTaskView() {
  const title = h("h1");
  const header = h("header", { className: "view-header" }, title, h("a", { href: "#tasks" }, "← All tasks"));
  const content = h("div", { className: "task-details" });
  const element = h("section", { hidden: true }, header, h("div", { className: "scroller" }, content));
  /** @type {TaskDetails | undefined} */
  let shownDetails;
  const needList = new NeedList((need) => need.task === shownDetails?.number);
  const reload = reloadOnEvents(element, loadTask);

  async function loadTask() {
    // The human may open another task while this one loads.
    const details = shownDetails;
    if (!details) return;
    try {
      details.update(await getTask(details.number));
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      setChildren(content, emptyState("That cannot be shown", error.message));
    }
  }

  /** @param {URLSearchParams} params */
  function show(params) {
    const number = Number(params.get("number"));
    shownDetails = new TaskDetails(number);
    title.textContent = `Task ${number}`;
    setChildren(content, needList.element, ...shownDetails.elements);
    needList.refresh();
    return reload();
  }

  return { element, show };
}
