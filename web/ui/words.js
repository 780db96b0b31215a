// Showing the words that a search has found, where they stand in a message.

import { useEffect } from "preact/hooks";

/** A hit has the marks that were written, and the page has only those that are shown. So they are not compared. */
const IGNORED = /[*_`~[\s]/g;
/** styles/messages.css colours the highlight of this name. */
const HIGHLIGHT_NAME = "found";

/**
 * Highlights the words inside an element and scrolls to them, as soon as they are there.
 * @param {{current: HTMLElement | null}} elementRef
 * @param {string | null | undefined} words
 * @param {() => void} [beforeScrolling]
 */
export function useScrollToWords(elementRef, words, beforeScrolling) {
  useEffect(() => {
    const element = elementRef.current;
    if (!element || !words) return;
    /** @type {Range | null} */
    let range = null;

    const observer = new MutationObserver(() => {
      // A range collapses when its text is replaced, as an opening is by the whole message.
      if (!range || range.collapsed) range = showWords(element, words, beforeScrolling);
    });
    observer.observe(element, { childList: true, subtree: true });
    range = showWords(element, words, beforeScrolling);
    if (!range) element.scrollIntoView();
    return () => {
      observer.disconnect();
      CSS.highlights?.delete(HIGHLIGHT_NAME);
    };
  }, [words]);
}

/**
 * @param {string} text
 * @param {string} words
 */
export function hasWords(text, words) {
  return comparable(text).includes(comparable(words));
}

/**
 * @param {HTMLElement} element
 * @param {string} words
 * @param {() => void} [beforeScrolling]
 */
function showWords(element, words, beforeScrolling) {
  const range = findWords(element, words);
  if (!range) return null;
  // Firefox has highlights only from version 140.
  CSS.highlights?.set(HIGHLIGHT_NAME, new Highlight(range));
  beforeScrolling?.();
  scrollToCentre(range);
  return range;
}

/**
 * @param {HTMLElement} element
 * @param {string} words
 */
function findWords(element, words) {
  const nodes = textNodesIn(element);
  const texts = nodes.map((node) => comparable(node.data));
  const wanted = comparable(words);
  const start = wanted === "" ? -1 : texts.join("").indexOf(wanted);
  if (start < 0) return null;

  const range = new Range();
  const last = start + wanted.length - 1;
  let passed = 0;
  for (const [index, node] of nodes.entries()) {
    const end = passed + texts[index].length;
    if (passed <= start && start < end) range.setStart(node, offsetOf(start - passed, node.data));
    if (passed <= last && last < end) range.setEnd(node, offsetOf(last - passed, node.data) + 1);
    passed = end;
  }
  return range;
}

/**
 * The text that people and agents wrote, without the names, times and buttons around it.
 * @param {HTMLElement} element
 */
function textNodesIn(element) {
  const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
  const nodes = [];
  for (let node = walker.nextNode(); node instanceof Text; node = walker.nextNode()) {
    if (node.parentElement?.closest(".prose, .remark, figcaption")?.matches(".prose, .remark")) nodes.push(node);
  }
  return nodes;
}

/**
 * @param {number} index a place in the comparable form of the text
 * @param {string} text
 * @returns {number} the same place in the text itself
 */
function offsetOf(index, text) {
  let passed = 0;
  for (let offset = 0; offset < text.length; offset += 1) {
    passed += comparable(text[offset]).length;
    if (passed > index) return offset;
  }
  return text.length - 1;
}

/** @param {string} text */
function comparable(text) {
  return text.toLowerCase().replace(IGNORED, "");
}

/** @param {Range} range */
function scrollToCentre(range) {
  for (let box = range.startContainer.parentElement; box; box = box.parentElement) {
    const words = range.getBoundingClientRect();
    const { top, left, width, height } = box.getBoundingClientRect();
    if (box.matches("pre, .table")) box.scrollLeft += words.left - left - width / 2;
    if (box.matches(".scroller")) box.scrollTop += words.top - top - height / 2;
  }
}
