// The chat's header: what each agent is doing, the search box and the filters.

import { h } from "preact";
import { session } from "../room/http.js";
import { agents } from "../room/state.js";
import { SearchBox } from "../search/box.js";
import { agentHref, stateOf } from "../team/members.js";
import { goTo, viewHref } from "../ui/address.js";
import { Select, option } from "../ui/controls.js";
import { badge, viewHeader } from "../ui/labels.js";

/** @param {ViewProps & {speakerNames: Map<Server.ParticipantId, string>}} props */
export function ChatHeader({ params, speakerNames }) {
  const shown = { find: params.get("find") ?? "", from: params.get("from") ?? "", notices: params.get("notices") };

  /** @param {Partial<typeof shown>} changes */
  function show(changes) {
    goTo(viewHref("chat", { ...shown, ...changes }));
  }

  const speakers = [...speakerNames].map(([id, name]) => option(id, `@${name}`));
  const hasNotices = shown.notices !== "off";
  const noticesBox = h("input", {
    type: "checkbox",
    checked: hasNotices,
    onChange: () => show({ notices: hasNotices ? "off" : null }),
  });
  const tools = h(
    "div",
    { class: "tools" },
    h(SearchBox, { label: "Search", query: shown.find, onSearch: (find) => show({ find }) }),
    h(
      Select,
      { label: "Speaker", value: shown.from, onChange: (from) => show({ from }) },
      option("", "Everyone"),
      speakers,
    ),
    h("label", {}, noticesBox, "Notices"),
  );
  const running = agents().filter((member) => member.agent);
  return viewHeader(session.room, h("div", { class: "agent-states" }, running.map(agentStateLink)), tools);
}

/** @param {Server.Member} member */
function agentStateLink(member) {
  const state = stateOf(member);
  const label = `@${member.identifier} ${state.replace("_", " ")}`;
  return h("a", { key: member.id, href: agentHref(member.identifier) }, badge(state, label));
}
