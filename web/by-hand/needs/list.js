// A live list of the cards that wait for the human.

import { status } from "../../room/state.js";
import { h, syncChildren } from "../ui/dom.js";
import { needCard } from "./card.js";

/** When the cards move, another card may come under the pointer. So no button works for this long. */
const BUTTON_DELAY_MS = 500;

export class NeedList {
  element = h("div", { className: "cards", role: "group", ariaLabel: "Needs you" });

  #includes;
  #buttonTimer = 0;

  /** @param {(need: Server.Need) => boolean} includes */
  constructor(includes = () => true) {
    this.#includes = includes;
    status.subscribe(() => this.refresh());
  }

  refresh() {
    const hadFocus = this.#hasFocus();
    const needs = status.value.needs.filter(this.#includes);
    // A card is kept, with the text typed into it, for as long as its need says the same.
    const hasChanged = syncChildren(this.element, needs, (need) => JSON.stringify(need), needCard);
    if (!hasChanged) return;
    this.#setButtonsEnabled(false);
    clearTimeout(this.#buttonTimer);
    this.#buttonTimer = setTimeout(() => this.#setButtonsEnabled(true), BUTTON_DELAY_MS);
    // The card that had the focus has gone, so the keyboard continues from the view.
    if (hadFocus && !this.#hasFocus()) this.element.closest("section")?.focus();
  }

  #hasFocus() {
    return this.element.contains(document.activeElement);
  }

  /** @param {boolean} isEnabled */
  #setButtonsEnabled(isEnabled) {
    for (const button of this.element.querySelectorAll("button")) {
      button.toggleAttribute("disabled", !isEnabled);
    }
  }
}
