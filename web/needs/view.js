// The view that lists everything that waits for the human.

import { h } from "preact";
import { isStatusKnown, status } from "../room/state.js";
import { emptyState, viewHeader } from "../ui/labels.js";
import { placeholder } from "../ui/loading.js";
import { stoppedAgentCard, stoppedAgents } from "./stopped-agents.js";
import { NeedList } from "./list.js";

const EXPLANATION = "Permissions and decisions appear here, and their number in the tab's title.";

export function NeedsView() {
  const nothingHint = isStatusKnown() ? emptyState("Nothing needs you", EXPLANATION) : placeholder(undefined);
  const content = h(
    "div",
    { class: "scroller needs" },
    h(NeedList, { needs: status.value.needs }),
    h("div", { class: "cards" }, stoppedAgents().map(stoppedAgentCard)),
    countNeeds() === 0 && nothingHint,
  );
  return [viewHeader("Needs you"), content];
}

export function countNeeds() {
  return status.value.needs.length + stoppedAgents().length;
}
