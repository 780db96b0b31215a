// The list of all rooms, many tabs, and the browser's notifications.

import assert from "node:assert/strict";
import { rmSync } from "node:fs";
import axe from "axe-core";
import { findViolations } from "./axe.js";
import { agentRoom, clickButton, messageBox, sendMessage, waitForText, waitUntil } from "./tools.js";

/** A browser has six connections to a host. */
const MANY_TABS = 9;

/** While the hub is being replaced, another test's hub could take the default port. */
function linkToAll() {
  return agentRoom("web", "--all", "--no-open", "--port", "0");
}

/** Opens a task whose agent asks the human a question. */
function askInRoom(room, request) {
  agentRoom("task", "new", "--room", room, "--agent", "asker", request);
}

function roomCard(page, group, name) {
  return page.getByRole("region", { name: group }).getByRole("article").filter({ hasText: name });
}

export async function one_sign_in_reaches_every_room(open) {
  const page = await open(linkToAll());
  await waitForText(page, "No rooms yet");

  agentRoom("web", "--no-open", "--room", "blog");
  agentRoom("send", "--room", "blog", "a note for later");
  agentRoom("stop", "--room", "blog");
  askInRoom("depot", "pick a database");
  await waitForText(roomCard(page, "Needs you", "depot"), "Which one?");
  await roomCard(page, "Others", "blog").waitFor();
  await waitUntil("the count in the title", async () => (await page.title()).startsWith("(1) All rooms"));

  await page.evaluate(axe.source);
  for (const [colorScheme, width] of [
    ["light", 1280],
    ["dark", 390],
  ]) {
    await page.emulateMedia({ colorScheme });
    await page.setViewportSize({ width, height: 800 });
    assert.deepEqual(await page.evaluate(findViolations), []);
  }

  // A closed room opens only when the human says so.
  const address = await page.getByRole("link", { name: "blog", exact: true }).getAttribute("href");
  await page.goto(new URL(address, page.url()).href);
  await waitForText(page, "This room is closed");
  await clickButton(page, "Open the room");
  await waitForText(page.getByRole("log"), "a note for later");
  await sendMessage(page, "from the list");
  await waitForText(page.getByRole("log"), "from the list");
  assert.match(agentRoom("tail", "--room", "blog"), /from the list/);

  agentRoom("stop", "--room", "blog");
  await clickButton(page.getByRole("alert"), "Open it again");
  await page.locator(".banner").waitFor({ state: "detached" });

  // A room closes by itself while its question waits, and a click on the question opens it.
  await page.getByRole("link", { name: "All rooms 1" }).click();
  await roomCard(page, "Needs you", "depot").getByText("closed", { exact: true }).waitFor();
  await page.getByRole("link", { name: "Which one?" }).click();
  await page.locator(".need textarea").fill("SQLite");
  await clickButton(page, "Answer");
  await waitForText(page, "Nothing needs you");
  await page.getByRole("link", { name: "All rooms" }).click();
  await waitForText(roomCard(page, "Open, or with tasks", "depot"), "1 ready");

  // A new link replaces the hub, and this browser stays signed in.
  agentRoom("web", "--all", "--no-open");
  agentRoom("web", "--no-open", "--room", "cellar");
  await page.getByRole("link", { name: "cellar" }).waitFor();

  agentRoom("stop", "--room", "blog");
  rmSync(`${process.env.HOME}/.agent-room/blog.jsonl`);
  await page.reload();
  await page.getByRole("link", { name: "cellar" }).waitFor();
  await page.getByRole("link", { name: "blog" }).waitFor({ state: "detached" });

  agentRoom("web", "--revoke");
  await waitForText(page, "You are not signed in");
}

export async function any_number_of_tabs_work(open) {
  for (const link of [agentRoom("web", "--no-open"), linkToAll()]) {
    const first = await open(link);
    if (first.url().endsWith("/all")) await first.getByRole("link", { name: "shop", exact: true }).click();
    await messageBox(first).waitFor();
    const tabs = [first];
    while (tabs.length < MANY_TABS) {
      const tab = await first.context().newPage();
      await tab.goto(first.url());
      await messageBox(tab).waitFor();
      tabs.push(tab);
    }
    const text = `seen in every tab of port ${new URL(link).port}`;
    await sendMessage(tabs.at(-1), text);
    for (const tab of tabs) await waitForText(tab.getByRole("log"), text);
    await first.context().close();
  }
}

/** This function runs in the page. A headless browser shows no notification, and all of its tabs have the focus. */
function recordNotifications() {
  window.notifications = [];
  window.Notification = class extends window.Notification {
    constructor(title, options) {
      super(title, options);
      window.notifications.push(this);
    }
  };
  window.isFocused = true;
  document.hasFocus = () => window.isFocused;
}

async function openWithNotifications(open, link) {
  const page = await open(link, { permissions: ["notifications"] });
  await page.addInitScript(recordNotifications);
  await page.reload();
  await clickButton(page, "Notifications: off");
  await waitForText(page, "Notifications: on");
  return page;
}

async function notificationTitles(page, count) {
  await page.waitForFunction((count) => window.notifications.length >= count, count);
  return page.evaluate(() => window.notifications.map((notification) => notification.title));
}

export async function the_browser_notifies_of_what_the_human_has_not_seen(open) {
  agentRoom("web", "--no-open", "--room", "depot");
  askInRoom("depot", "asked before");
  askInRoom("shop", "asked before");
  const page = await openWithNotifications(open);
  await page.getByRole("link", { name: "Needs you 1" }).waitFor();
  askInRoom("shop", "asked while the human looks");
  await page.getByRole("link", { name: "Needs you 2" }).waitFor();
  await page.evaluate(() => (window.isFocused = false));
  askInRoom("shop", "asked while the human is away");
  assert.deepEqual(await notificationTitles(page, 1), ["Task 3 needs you in shop"]);

  // Through the hub, a tab tells of the other rooms too, and a click leads there.
  const other = await openWithNotifications(open, linkToAll());
  await other.getByRole("link", { name: "shop", exact: true }).click();
  await other.getByRole("link", { name: "All rooms 1" }).waitFor();
  askInRoom("depot", "asked elsewhere");
  assert.deepEqual(await notificationTitles(other, 1), ["Task 2 needs you in depot"]);
  await other.evaluate(() => window.notifications[0].onclick());
  await other.getByRole("heading", { name: "Task 2" }).waitFor();
  await waitForText(other, "asked elsewhere");
}
