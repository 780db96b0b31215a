// The scrolling part of a view. It opens where the reader left it, so Back returns to the same place in a long list.

import { h } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";

/** @type {Map<string, number>} */
const positions = new Map();

/**
 * @typedef {object} ScrollerProps
 * @property {string} name says what is shown; each name has a position of its own
 * @property {boolean} isLoaded
 * @property {string} [class]
 * @property {Child} [children]
 */

/** @param {ScrollerProps} props */
export function Scroller({ name, isLoaded, class: className = "", children }) {
  const scroller = useRef(/** @type {HTMLDivElement | null} */ (null));
  useLayoutEffect(() => {
    if (isLoaded) scroller.current?.scrollTo(0, positions.get(name) ?? 0);
  }, [name, isLoaded]);

  function rememberPosition() {
    if (isLoaded && scroller.current) positions.set(name, scroller.current.scrollTop);
  }

  // A scroll event waits for the next frame, and a click on a link can close the view before that.
  const handlers = { onScroll: rememberPosition, onClick: rememberPosition };
  return h("div", { class: `scroller ${className}`, ref: scroller, tabIndex: 0, ...handlers }, children);
}
