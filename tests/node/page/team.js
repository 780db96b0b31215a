// The team view, and the cards with which an agent asks for the human.

import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { agentRoom, clickButton, openTab, postedTexts, sendMessage, waitForText, waitUntil } from "./tools.js";

export async function approving_and_typing_with_claude_code(open) {
  const page = await open();
  await sendMessage(page, "@cc make it");
  await waitForText(page, "run: touch made");
  assert.equal(await page.title(), "(1) shop · agent-room");
  await clickButton(page, "Allow");
  await waitForText(page, "@cc answered");
  assert.ok(existsSync("made"));

  await openTab(page, "Team");
  await page.getByRole("link", { name: "@codex", exact: true }).click();
  await clickButton(page, "Type here");
  await page.keyboard.type("half a thoughtt");
  await page.keyboard.press("Backspace");
  await waitForText(page.locator(".terminal-screen"), /half a thought\s*$/);
  agentRoom("send", "@codex are you there?");
  await waitForText(page, "1 waiting (draft)");
  await page.keyboard.press("Control+u");
  await waitForText(page.locator(".terminal-screen"), "Right here.");
  await page.keyboard.press("F2");
  await page.getByRole("combobox", { name: "Mode of @codex" }).selectOption("people");
  await waitUntil("the mode", () => /@codex +codex +people/.test(agentRoom("status")));
  await clickButton(page, "Restart");
  await clickButton(page, "Restart it");
  await waitForText(page, "restarting @codex");

  agentRoom("task", "new", "paint it");
  await openTab(page, "Needs you");
  await waitForText(page, "Which colour?");
  await page.getByRole("textbox", { name: "Your answer" }).fill("--green, it's calm");
  await page.keyboard.press("Enter");
  await waitForText(page, "Nothing needs you");
  assert.equal(agentRoom("task", "wait", "1"), "Green it is.");
}

export async function allowing_always_and_revoking(open) {
  const page = await open();
  await sendMessage(page, "@cc make two");
  await clickButton(page, "Always");
  await waitForText(page, "Made two.");
  await waitForText(page, "allowed by rule a1");

  await sendMessage(page, "/rules --revoke a1");
  await waitForText(page, "revoked rule a1");
  await sendMessage(page, "@cc one more");
  await clickButton(page, "Allow");
  await waitForText(page, "Made three.");
}

export async function reading_and_answering_several_requests(open) {
  const page = await open(undefined, { viewport: { width: 390, height: 800 } });
  const cards = page.locator(".need").filter({ visible: true });
  await sendMessage(page, "@cc rewrite it");
  await waitForText(cards, "schema.sql (+3501 -2)");
  assert.deepEqual(await cards.locator(".removed").allTextContents(), ["--- keep this\n", "-SELECT 1;␣\n"]);
  assert.equal(await cards.locator(".added").last().textContent(), "+<b>the last line</b>\n");
  await clickButton(cards, "Allow");

  await waitForText(cards, /x{5400}; touch tail$/);
  const { x, width } = await cards.locator("pre").boundingBox();
  assert.ok(x + width <= 390 && (await cards.locator("pre").evaluate((pre) => pre.scrollWidth <= pre.clientWidth)));
  await clickButton(cards, "Allow");
  await waitForText(page, "Made.");
  assert.ok(existsSync("tail"));

  await sendMessage(page, "@cc read them");
  await openTab(page, "Needs you");
  await waitUntil("three cards", async () => (await cards.count()) === 3);
  await clickButton(cards.filter({ hasText: "/two" }), "Allow");
  await waitUntil("two cards", async () => (await cards.count()) === 2);
  assert.equal(await cards.filter({ hasText: "/two" }).count(), 0);
  await clickButton(cards.filter({ hasText: "/three" }), "Allow");
  await clickButton(cards.filter({ hasText: "/one" }), "Allow");
  await openTab(page, "Chat");
  await waitForText(page, /^Read\.$/);
}

export async function delivering_and_cancelling_held_mentions(open) {
  const page = await open();
  await sendMessage(page, "@a begin");
  await waitForText(page.locator(".need"), "The agents have reached the hand-off limit.");
  await waitForText(page.locator(".need"), "has 1 mention held");
  assert.deepEqual(postedTexts(), ["@a begin", "@b turn 1", "@a turn 1"]);

  await clickButton(page, "Deliver them");
  await waitForText(page.locator(".need .speaker"), "@b");
  await clickButton(page, "Cancel them, and its turn");
  await waitForText(page, "@b cancelled");
  assert.equal(postedTexts().at(-1), "@b turn 2");
  await waitUntil("the card to go", async () => (await page.locator(".need").count()) === 0);
}
