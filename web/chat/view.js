// The chat view: its filters, its timeline, what needs the human, and the composer.

import { seat } from "../room/http.js";
import { Composer } from "./composer.js";
import { action, address, badge, h, keep, offer } from "../ui/dom.js";
import { agents, entries, status } from "../room/stream.js";
import { cards } from "../needs/view.js";
import { Search, inArchive, inThisRoom } from "../ui/search.js";
import { howToBring, stateOf } from "../team/view.js";

const KEYS =
  "Enter sends, Shift+Enter starts a new line, and Up recalls what you sent. To send a line that starts like a command, put a space before it.";

/** @param {import("./timeline.js").Timeline} timeline */
export function chat(timeline) {
  const from = h("select", { ariaLabel: "Speaker" });
  const notices = h("input", { type: "checkbox", checked: true });
  const scope = () => ({ from: from.selectedOptions[0]?.value ? from.selectedOptions[0].text.slice(1) : undefined });
  const search = new Search(
    "chat",
    "Search",
    timeline.element,
    scope,
    (hit, words) => inThisRoom(hit, words) ?? inArchive(hit, words),
  );
  const filter = () =>
    Promise.all([search.find(), timeline.showNewest({ from: from.value || undefined, quiet: !notices.checked })]);
  from.onchange = notices.onchange = () => action(filter)();
  const offerSpeakers = () => {
    const members = status.value.participants.map((one) => /** @type {const} */ ([one.id, one.identifier]));
    const speakers = new Map([[seat.id, seat.name], ...timeline.speakers, ...members]);
    offer(from, [["", "Everyone"], ...[...speakers].map(([id, name]) => [id, `@${name}`])]);
  };
  from.onfocus = from.onpointerdown = offerSpeakers;

  const composer = new Composer((line) => {
    const [, word = "", rest] = /^(\/\w+)(?: +(.+))?$/.exec(line) ?? [];
    const name = word.toLowerCase();
    search.find(name === "/search" ? (rest ?? "") : "");
    if (name === "/who") location.hash = "#team";
    if (name === "/help")
      composer.say(
        [...seat.commands.map((one) => `${`${one.name} ${one.usage}`.trim()}: ${one.purpose}`), KEYS].join("\n"),
      );
    if (["/who", "/help"].includes(name) || (name === "/search" && rest)) return true;
    // Whoever speaks wants to see what comes of it.
    const wasFiltered = Boolean(from.value);
    from.value = "";
    action(wasFiltered ? filter : () => timeline.pin())();
    return false;
  });

  const strip = h("div", { className: "strip" });
  const alone = h("p", { className: "muted alone" }, "No agent is here. ", ...howToBring(), " A task needs neither.");
  status.watch(({ seq, participants }) => {
    offerSpeakers();
    alone.hidden = seq < 0 || participants.some((one) => one.type === "agent" && one.status === "online");
    const chip = (/** @type {Member} */ agent) =>
      h(
        "a",
        { href: address("team", { agent: agent.identifier }) },
        badge(stateOf(agent), `@${agent.identifier} ${stateOf(agent).replace("_", " ")}`),
      );
    keep(
      strip,
      agents().filter((agent) => agent.agent),
      (agent) => agent.id + stateOf(agent),
      chip,
    );
  });

  const announcer = h("p", { className: "unseen", ariaLive: "polite" });
  entries.watch((batch) => {
    const last = batch.findLast((entry) => entry.kind === "message");
    if (last)
      announcer.textContent = `${last.message.senderName}: ${last.tokens
        .filter((token) => typeof token === "string")
        .join("")
        .slice(0, 300)}`;
  });

  const tools = h("div", { className: "tools" }, search.form, from, h("label", {}, notices, "Notices"));
  const header = h("header", { className: "bar" }, h("h1", {}, seat.room), strip, tools);
  return {
    element: h(
      "section",
      { className: "chat" },
      header,
      timeline.element,
      search.results,
      cards(),
      alone,
      composer.element,
      announcer,
    ),
    /** @param {URLSearchParams} params */
    async show(params) {
      const [message, sought] = [params.get("message"), params.get("find")];
      // On a phone the keyboard would cover what there is to read.
      if (matchMedia("(pointer: fine)").matches) composer.focus();
      if (sought) await search.find(sought);
      if (!message) return;
      [from.value, notices.checked] = ["", true];
      await Promise.all([search.find(""), timeline.showAround(message, params.get("words") ?? "")]);
    },
  };
}
