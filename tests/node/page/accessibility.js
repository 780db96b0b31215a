// Every view, in both themes and at two widths: contrast and the rest of axe-core's rules, and what fits on screen.

import assert from "node:assert/strict";
import axe from "axe-core";
import { findViolations } from "./axe.js";
import { agentRoom, goTo, postAsAgent, saveScreenshot, waitForText } from "./tools.js";

const ANSWER = `## Retries

The upload now **retries** three times, with [backoff](https://example.com/backoff):

\`\`\`js
// The server may be restarting.
const delay = 100 * 2 ** attempt;
await retry("upload", delay);
\`\`\`

| Attempt | Delay | Jitter | Gives up | Logged as |
|---|---|---|---|---|
| 1 | 100 ms | none | no | debug |
| 3 | 400 ms | 20% | yes | a warning |`;

/** Each view's address, and a text that it shows once it has loaded. */
const VIEWS = [
  ["#chat", "a warning"],
  ["#chat?find=retries", "Found in"],
  ["#needs", "cannot go on"],
  ["#team", "[status 0]"],
  ["#team?agent=s1", "Type here"],
  ["#tasks", "add retries"],
  ["#task?number=1", "attempts"],
  ["#archives", "messages ·"],
];
const SCREENS = [
  { colorScheme: "light", viewport: { width: 1280, height: 800 } },
  { colorScheme: "dark", viewport: { width: 1280, height: 800 } },
  { colorScheme: "light", viewport: { width: 390, height: 800 } },
  { colorScheme: "dark", viewport: { width: 390, height: 800 } },
];

export async function every_view_can_be_read_by_everyone(open) {
  for (const shell of ["s1", "s2", "s3", "s4"]) agentRoom("send", "--wait", `@${shell} ls -l / | head -n 4`);
  agentRoom("flow", "run", "review", "--wait", "--as", "writer=a", "--as", "reviewer=bot", "add retries");
  agentRoom("flow", "run", "review", "--as", "writer=a", "--as", "reviewer=bot", "document the limits");
  postAsAgent(ANSWER);
  agentRoom("archive");

  const page = await open();
  await page.evaluate(axe.source);
  await goTo(page, "#archives");
  const archive = await page.getByRole("link", { name: "messages ·" }).getAttribute("href");
  const views = [...VIEWS, [archive, "Messages 1 to"]];
  const violations = [];
  for (const { colorScheme, viewport } of SCREENS) {
    await page.emulateMedia({ colorScheme });
    await page.setViewportSize(viewport);
    for (const [address, text] of views) {
      await goTo(page, address);
      await waitForText(page, text);
      const found = await page.evaluate(findViolations);
      violations.push(...found.map((violation) => `${address} ${colorScheme} ${viewport.width}: ${violation}`));
      await saveScreenshots(page, `${address.match(/\w+/g).slice(0, 2).join("-")}-${colorScheme}-${viewport.width}`);
      if (address === "#team" && viewport.width === 1280) await assertTeamFits(page);
    }
  }
  assert.deepEqual(violations, []);
}

async function saveScreenshots(page, name) {
  await saveScreenshot(page, name);
  if (!page.url().includes("#task?")) return;
  await page.locator(".changes").evaluate((changes) => changes.scrollIntoView());
  await saveScreenshot(page, `${name}-changes`);
}

async function assertTeamFits(page) {
  const bottoms = await page
    .locator(".agent-card")
    .evaluateAll((cards) => cards.map((card) => card.getBoundingClientRect().bottom));
  assert.equal(bottoms.filter((bottom) => bottom <= 800).length, 6, `${bottoms}`);
  const screen = page.locator(".terminal-screen pre").first();
  assert.ok((await screen.evaluate((pre) => parseFloat(getComputedStyle(pre).fontSize))) >= 11);
}
