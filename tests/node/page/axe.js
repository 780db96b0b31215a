// Checking what is on screen with axe-core.

import assert from "node:assert/strict";
import axe from "axe-core";

/** Checks the present state of a view in the dark theme at a phone's width, and in the light theme at its own. */
export async function assertAccessible(page) {
  const viewport = page.viewportSize();
  await page.evaluate(axe.source);
  for (const [colorScheme, width] of [
    ["dark", 390],
    ["light", viewport.width],
  ]) {
    await page.emulateMedia({ colorScheme });
    await page.setViewportSize({ ...viewport, width });
    assert.deepEqual(await page.evaluate(findViolations), [], `${colorScheme} ${width}`);
  }
}

/** This function runs in the page. A terminal's colours are the agent's own, so they are left out. */
export async function findViolations() {
  const { violations } = await window.axe.run({ exclude: [".terminal-screen pre"] }, { preload: false });
  const tooWide = [...document.querySelectorAll("html, .scroller")].filter((box) => box.scrollWidth > box.clientWidth);
  return [
    ...violations.flatMap(({ id, nodes }) => nodes.map((node) => `${id} ${node.target}`)),
    ...tooWide.map((box) => `${box.className} scrolls sideways`),
  ];
}
