// What a browser sees that has no cookie, or one that is no longer good.

import { h } from "preact";
import { isInHub } from "../room/hub.js";
import { emptyState } from "../ui/labels.js";
import { useTitle } from "./sidebar.js";

export function SignedOut() {
  useTitle("Signed out");
  const explanation = [
    "A link works once, within ten minutes. Run ",
    h("code", {}, isInHub ? "agent-room web --all" : "agent-room web"),
    " for a new one, with ",
    h("code", {}, "--public-url"),
    " for a phone.",
  ];
  return h("main", {}, emptyState("You are not signed in", explanation));
}
