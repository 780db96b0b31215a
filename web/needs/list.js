// A list of the cards that wait for the human.

import { h } from "preact";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { connection } from "../room/state.js";
import { NeedCard } from "./card.js";

/** When the cards move, another card may come under the pointer. So no button works for this long. */
const BUTTON_DELAY_MS = 500;

/** @param {{needs: Server.Need[]}} props */
export function NeedList({ needs }) {
  const list = useRef(/** @type {HTMLDivElement | null} */ (null));
  const contents = JSON.stringify(needs);
  const [settledContents, setSettledContents] = useState("");
  useEffect(() => {
    const timer = setTimeout(() => setSettledContents(contents), BUTTON_DELAY_MS);
    return () => clearTimeout(timer);
  }, [contents]);

  const hadFocus = list.current?.contains(document.activeElement);
  useLayoutEffect(() => {
    // The card that had the focus has gone, so the keyboard continues from the view.
    if (hadFocus && !list.current?.contains(document.activeElement)) list.current?.closest("section")?.focus();
  }, [contents]);

  // Without a connection, a card may have been answered elsewhere, and its task may ask something else by now.
  const disabled = contents !== settledContents || connection.value !== "live";
  const cards = needs.map((need) => h(NeedCard, { key: need.id, need, disabled }));
  return h("div", { class: "cards", role: "group", "aria-label": "Needs you", ref: list }, cards);
}
