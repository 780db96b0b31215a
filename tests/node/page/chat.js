// The chat and the archives.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import {
  agentRoom,
  clickButton,
  messageBox,
  openTab,
  postedTexts,
  sendMessage,
  waitForFoundWords,
  waitForText,
  waitUntil,
} from "./tools.js";

export async function writing_by_keyboard_alone(open) {
  const page = await open();
  await waitForText(page, "@cc idle");
  const { keyboard } = page;
  await keyboard.type("@co");
  await keyboard.press("Tab");
  await keyboard.type("one");
  await keyboard.press("Shift+Enter");
  // An Enter that belongs to an input method must not send the message.
  const devtools = await page.context().newCDPSession(page);
  await devtools.send("Input.imeSetComposition", { text: "に", selectionStart: 1, selectionEnd: 1 });
  await devtools.send("Input.dispatchKeyEvent", { type: "rawKeyDown", key: "Enter", windowsVirtualKeyCode: 229 });
  await devtools.send("Input.insertText", { text: "二" });
  await keyboard.press("Enter");
  await waitForText(page, "@codex answered");
  assert.equal(postedTexts()[0], "@codex one\n二");

  for (const start of ["/mo", "@cc sil"]) {
    await keyboard.type(start);
    await keyboard.press("Tab");
  }
  await keyboard.press("Enter");
  await waitForText(page, "@cc is now in mode silent");
  await keyboard.type("/exti\n");
  await waitForText(page, "there is no command /exti");
  assert.equal(await messageBox(page).inputValue(), "/exti");
  await sendMessage(page, "/add claude");
  await waitForText(page, "that command is for the terminal");
  await sendMessage(page, `/task @cc ${"long ".repeat(14_000)}`);
  await waitForText(page, "at most 64 KB");
  await sendMessage(page, "/var/log is full");
  await waitUntil("the path to be posted", () => postedTexts().includes("/var/log is full"));

  execFileSync("agent-room", ["send", "--stdin", "see https://example.com/a_b."], {
    input: "diff --git a b\n- old\n+ new\n",
  });
  await waitForText(page.locator(".removed"), "- old");
  assert.equal(await page.locator(".prose a").getAttribute("href"), "https://example.com/a_b");

  await waitUntil("Tab to reach the tasks", async () => {
    await keyboard.press("Shift+Tab");
    return page.evaluate(() => document.activeElement.hash === "#tasks");
  });
  await keyboard.press("Enter");
  await waitForText(page, "No tasks yet");
}

export async function ten_thousand_messages(open) {
  const page = await open();
  await waitForText(page, "number 10000");
  await page.getByRole("searchbox").fill("NUMBER 4321");
  await page.keyboard.press("Enter");
  await page.getByRole("link", { name: "number 4321" }).click();
  await waitForFoundWords(page, "number");
  assert.ok((await shownNumbers(page)).includes(4322));
  await scrollUntil(page, "bottom", (shown) => shown.at(-1) > 4500);
  await clickButton(page, "Latest ↓");
  await waitForText(page, "number 10000");
  await scrollUntil(page, "top", (shown) => shown[0] < 9400);
  agentRoom("send", "number 10001");
  await scrollUntil(page, "bottom", (shown) => shown.at(-1) === 10001);
  await page.getByRole("combobox", { name: "Speaker" }).selectOption({ label: "@pat" });
  await waitUntil("the filter", async () => `${await shownNumbers(page)}` === "10001");
}

/** The numbers of the messages that are in the document. Each message reads `number N`. */
async function shownNumbers(page) {
  const texts = await page.locator(".timeline .prose").allTextContents();
  return texts.map((text) => Number(text.split(" ")[1]));
}

/** Keeps scrolling to one end until the condition holds. All the while, the rows must be few and have no gap. */
function scrollUntil(page, end, condition) {
  return waitUntil("more history", async () => {
    await page.getByRole("log").evaluate((log, end) => log.scrollTo(0, end === "top" ? 0 : log.scrollHeight), end);
    const shown = await shownNumbers(page);
    const hasNoGap = shown.every((number, index) => number === shown[0] + index);
    assert.ok(shown.length <= 300 && hasNoGap, `${shown}`);
    return condition(shown);
  });
}

export async function archives(open) {
  const page = await open();
  await openTab(page, "Archives");
  await page.getByRole("link", { name: "150 messages" }).click();
  await waitForText(page, "Messages 1 to 100 of 150");
  await page.getByRole("searchbox").fill("number 149");
  await page.keyboard.press("Enter");
  await page.getByRole("link", { name: "number 149" }).click();
  await waitForText(page.locator(".found"), "number 149");
  await waitForFoundWords(page, "number");
  await waitForText(page, "Messages 101 to 150");
  await page.goBack();
  await waitForText(page, "Found in 1 message.");
  await page.getByRole("searchbox").fill("");
  await page.waitForURL(/#archives$/);
  const answer = await page.request.get(new URL("/rooms/shop/page/archive?id=token", page.url()).href);
  assert.equal(answer.status(), 404);
}
