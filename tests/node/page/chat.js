// The chat and the archives.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { box, enter, press, room, said, shows, until, visit } from "./tools.js";

export async function writing_by_keyboard_alone(open) {
  const page = await open();
  await shows(page, "@cc idle");
  const { keyboard } = page;
  await keyboard.type("@co");
  await keyboard.press("Tab");
  await keyboard.type("one");
  await keyboard.press("Shift+Enter");
  const input = await page.context().newCDPSession(page);
  await input.send("Input.imeSetComposition", { text: "に", selectionStart: 1, selectionEnd: 1 });
  await input.send("Input.dispatchKeyEvent", { type: "rawKeyDown", key: "Enter", windowsVirtualKeyCode: 229 });
  await input.send("Input.insertText", { text: "二" });
  await keyboard.press("Enter");
  await shows(page, "@codex answered");
  assert.equal(said()[0], "@codex one\n二");

  for (const start of ["/mo", "@cc sil"]) {
    await keyboard.type(start);
    await keyboard.press("Tab");
  }
  await keyboard.press("Enter");
  await shows(page, "@cc is now in mode silent");
  await keyboard.type("/exti\n");
  await shows(page, "there is no command /exti");
  assert.equal(await box(page).inputValue(), "/exti");
  await enter(page, "/add claude");
  await shows(page, "that command is for the terminal");
  await enter(page, `/task @cc ${"long ".repeat(14_000)}`);
  await shows(page, "at most 64 KB");
  await enter(page, "/var/log is full");
  await until("the path to be posted", () => said().includes("/var/log is full"));

  execFileSync("agent-room", ["send", "--stdin", "see https://example.com/a_b."], {
    input: "diff --git a b\n- old\n+ new\n",
  });
  await shows(page.locator(".removed"), "- old");
  assert.equal(await page.locator(".prose a").getAttribute("href"), "https://example.com/a_b");

  await until("Tab to reach the tasks", async () => {
    await keyboard.press("Shift+Tab");
    return page.evaluate(() => document.activeElement.hash === "#tasks");
  });
  await keyboard.press("Enter");
  await shows(page, "No tasks yet");
}

export async function offline_with_no_gap_and_nothing_twice(open) {
  const page = await open();
  await box(page).waitFor();
  await page.context().setOffline(true);
  // A machine with only loopback was offline already, so the browser does not say so again.
  await page.evaluate(() => dispatchEvent(new Event("offline")));
  await shows(page, "Offline");
  room("send", "while you were away");
  await enter(page, "kept");
  await shows(page, "Your text is kept");
  await page.context().setOffline(false);
  await shows(page, "while you were away");
  await box(page).press("Enter");
  await shows(page.getByRole("log"), "kept");

  // The room takes the message, and neither its answer nor the stream gets through.
  await page.route("**/page/live?*", (route) => route.abort());
  await page.route("**/messages?*", (route) => route.fetch().then(() => route.abort()), { times: 1 });
  await page.reload();
  await enter(page, "only once");
  await shows(page, "Sending again is safe");
  await page.reload();
  await page.unroute("**/page/live?*");
  await Promise.all([page.waitForResponse("**/messages?*"), box(page).press("Enter")]);
  await until("the outbox to empty", () => page.evaluate(() => sessionStorage.outbox === "[]"));

  // The same, while the box has the next message in it.
  await page.route("**/page/live?*", (route) => route.abort());
  const lose = async (route) => (await route.fetch(), await box(page).fill("next"), route.abort());
  await page.route("**/messages?*", lose, { times: 1 });
  await page.reload();
  await enter(page, "apart");
  await Promise.all([page.waitForResponse("**/messages?*"), press(page, "Send again")]);
  await page.unroute("**/page/live?*");
  assert.equal(await box(page).inputValue(), "next");

  // The prompt starts the server again.
  const pid = () => /pid (\d+)/.exec(room("doctor"))?.[1];
  const killed = pid();
  process.kill(Number(killed), "SIGKILL");
  await until("another server", () => ![killed, undefined].includes(pid()));
  room("send", "after a restart");
  await shows(page, "after a restart");
  const all = ["while you were away", "kept", "only once", "apart", "after a restart"];
  assert.deepEqual([said(), await page.locator(".message .prose").allInnerTexts()], [all, all]);
  assert.equal(await page.getByRole("alert").count(), 0);
}

export async function ten_thousand_messages(open) {
  const page = await open();
  const numbers = async () =>
    (await page.locator(".timeline .prose").allTextContents()).map((text) => Number(text.split(" ")[1]));
  const scrollUntil = (top, check) =>
    until("more history", async () => {
      await page.getByRole("log").evaluate((log, top) => log.scrollTo(0, top), top);
      const shown = await numbers();
      assert.ok(shown.length <= 300 && shown.every((number, place) => number === shown[0] + place), `${shown}`);
      return check(shown);
    });
  await shows(page, "number 10000");
  await page.getByRole("searchbox").fill("NUMBER 4321");
  await page.keyboard.press("Enter");
  await page.getByRole("link", { name: "number 4321" }).click();
  await shows(page.locator(".found .hit"), "number 4321");
  assert.ok((await numbers()).includes(4322));
  await scrollUntil(1e9, (shown) => shown.at(-1) > 4500);
  await press(page, "Latest ↓");
  await shows(page, "number 10000");
  await scrollUntil(0, (shown) => shown[0] < 9400);
  room("send", "number 10001");
  await scrollUntil(1e9, (shown) => shown.at(-1) === 10001);
  await page.getByRole("combobox", { name: "Speaker" }).selectOption({ label: "@pat" });
  await until("the filter", async () => `${await numbers()}` === "10001");
}

export async function archives(open) {
  const page = await open();
  await visit(page, "Archives");
  await page.getByRole("link", { name: "150 messages" }).click();
  await shows(page, "Messages 1 to 100 of 150");
  await page.getByRole("searchbox").fill("number 149");
  await page.keyboard.press("Enter");
  await page.getByRole("link", { name: "number 149" }).click();
  await shows(page.locator(".found"), "number 149");
  await shows(page, "Messages 101 to 150");
  await page.goBack();
  await shows(page, "Found in 1 message.");
  await page.getByRole("searchbox").fill("");
  await page.waitForURL(/#archives$/);
  const answer = await page.request.get(new URL("/rooms/shop/page/archive?id=token", page.url()).href);
  assert.equal(answer.status(), 404);
}
