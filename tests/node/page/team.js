// The team view, and the cards with which an agent asks for the human.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { Network } from "./network.js";
import {
  agentRoom,
  clickButton,
  goTo,
  openTab,
  postedTexts,
  runShownCommand,
  sendMessage,
  waitForText,
  waitUntil,
} from "./tools.js";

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

export async function two_devices_show_the_same_room(open) {
  const network = await Network.start();
  const phone = await open(network.link, { viewport: { width: 390, height: 800 } });
  const laptop = await open();
  await Promise.all([openTab(phone, "Needs you"), openTab(laptop, "Needs you")]);
  agentRoom("send", "@a @b go");
  const cards = laptop.locator(".need");
  await waitUntil("two cards", async () => (await cards.count()) === 2);

  // The second click of a double click comes when the next card has moved under the pointer.
  const deny = cards.first().getByRole("button", { name: "Deny" });
  await deny.click({ trial: true });
  const { x, y } = await deny.boundingBox();
  await laptop.mouse.click(x + 5, y + 5);
  await waitUntil("one card", async () => (await cards.count()) === 1);
  await deny.click({ trial: true });
  await laptop.mouse.down({ clickCount: 2 });
  await laptop.mouse.up({ clickCount: 2 });

  // The phone cannot know what has become of a card while it is offline.
  await waitUntil("one card on the phone", async () => (await phone.locator(".need").count()) === 1);
  network.cut();
  await waitForText(phone, "Offline");
  assert.ok(await phone.getByRole("button", { name: "Allow" }).isDisabled());
  await clickButton(laptop, "Allow");
  await waitForText(laptop, "Nothing needs you");
  const events = agentRoom("tail", "--json", "-n", "100").split("\n");
  const states = events.map((line) => JSON.parse(line).request?.state);
  assert.deepEqual(states.filter(Boolean), ["open", "open", "denied", "allowed"]);

  await Promise.all([goTo(phone, "#team?agent=a"), openTab(laptop, "Team")]);
  const [phoneMode, laptopMode] = [phone, laptop].map((page) => page.getByRole("combobox", { name: "Mode of @a" }));
  await phoneMode.focus();
  await phoneMode.selectOption("silent");
  await waitForText(phone.locator(".toasts"), "cannot be reached");
  await waitUntil("the room's mode", async () => (await phoneMode.inputValue()) === "mentioned");
  network.mend();
  await laptopMode.selectOption("people");
  await waitUntil("the laptop's choice", async () => (await phoneMode.inputValue()) === "people");
  assert.equal(await phone.title(), "shop · agent-room");

  agentRoom("task", "new", "--agent", "a", "pick a database");
  await Promise.all([openTab(phone, "Needs you"), openTab(laptop, "Needs you")]);
  await waitForText(phone.locator(".need strong"), "Postgres");
  await phone.getByRole("textbox", { name: "Your answer" }).fill("that one");
  await clickButton(phone, "Answer");
  await waitForText(laptop, "Nothing needs you");
}

export async function agents_that_cannot_answer_are_counted(open) {
  const page = await open();
  await openTab(page, "Team");
  await page.getByRole("link", { name: "@o", exact: true }).click();
  await clickButton(page, "Restart");
  await clickButton(page, "Leave it");
  await waitForText(page.locator(".terminal-screen"), "launch 1");
  await clickButton(page, "Type here");
  await page.keyboard.press("Control+d");
  await waitForText(page.locator(".badge"), "exited");
  const panes = execFileSync("tmux", ["list-panes", "-a", "-F", "#{pane_id}"], { encoding: "utf8" });
  execFileSync("tmux", ["kill-pane", "-t", panes.trim().split("\n").at(-1)]);
  await goTo(page, "#team?agent=sh");
  await waitForText(page, "this brings it back");

  agentRoom("send", "@o are you there?");
  agentRoom("send", "@sh echo $((6 * 7))");
  agentRoom("task", "new", "--agent", "w", "mend the roof");
  await openTab(page, "Needs you");
  await waitForText(page, "has exited, with 1 mention waiting");
  await waitForText(page, "has left, with 1 mention waiting");
  await waitForText(page, "is at a usage limit");
  assert.equal(await page.title(), "(3) shop · agent-room");

  await clickButton(page, "Restart it");
  await runShownCommand(page.locator(".need"));
  await waitUntil("one card", async () => (await page.title()).startsWith("(1)"));
  await page.getByRole("link", { name: "task 1" }).click();
  await page.getByRole("combobox", { name: "Who runs it again" }).waitFor();
  await page.goBack();
  await clickButton(page, "Dismiss");
  await waitForText(page, "Nothing needs you");

  await goTo(page, "#team?agent=sh");
  await waitForText(page.locator(".terminal-screen"), "$ echo $((6 * 7))");
  await waitForText(page.locator(".terminal-screen"), /^42\s*$/);
}
