// The view that lists everything that waits for the human.

import { status } from "../../room/state.js";
import { h } from "../ui/dom.js";
import { emptyState, viewHeader } from "../ui/labels.js";
import { NeedList } from "./list.js";

/** @returns {View} */
export function createNeedsView() {
  const explanation = "Permissions and decisions appear here, and their number in the tab's title.";
  const nothingHint = emptyState("Nothing needs you", explanation);
  status.subscribe(({ needs }) => {
    nothingHint.hidden = needs.length > 0;
  });
  const content = h("div", { className: "scroller" }, new NeedList().element, nothingHint);
  return { element: h("section", {}, viewHeader("Needs you"), content) };
}
