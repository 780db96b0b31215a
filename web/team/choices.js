// Loading what the project's team file offers.

import { signal } from "@preact/signals";
import { listAgentChoices } from "../room/routes.js";
import { agents } from "../room/state.js";
import { useLoaded } from "../ui/loading.js";

/** How often the human has come back to this window. They may have edited the team file in another. */
export const returnCount = signal(0);
addEventListener("focus", () => (returnCount.value += 1));

/** The agents that are in the room, and those that could join it. */
export function useAgentChoices() {
  const members = agents().map(({ id, status, mode, runner, permissions }) => [id, status, mode, runner, permissions]);
  return useLoaded(listAgentChoices, "agents", `${returnCount.value} ${members}`).value;
}
