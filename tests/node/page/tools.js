// What the scenarios share.

import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";

export const TIMEOUT_MS = 30_000;
const POLL_INTERVAL_MS = 20;

/** Runs `agent-room` with these arguments, and returns its output. */
export function agentRoom(...args) {
  return execFileSync("agent-room", args, { encoding: "utf8", stdio: "pipe" }).trim();
}

/** Has the agent `@bot` post this text. */
export function postAsAgent(text) {
  writeFileSync("answer", text);
  agentRoom("send", "--wait", "@bot go");
}

/** The texts of the room's messages, oldest first. */
export function postedTexts() {
  const lines = agentRoom("tail", "--json", "-n", "100").split("\n");
  const events = lines.map((line) => JSON.parse(line));
  return events.filter((event) => event.message).map((event) => event.message.content);
}

export function messageBox(page) {
  return page.getByRole("textbox", { name: "Message" });
}

export async function sendMessage(page, text) {
  await messageBox(page).fill(text);
  await messageBox(page).press("Enter");
}

/** `scope` is a page or a locator. */
export function waitForText(scope, text) {
  return scope.getByText(text).filter({ visible: true }).first().waitFor();
}

export function clickButton(scope, name) {
  return scope.getByRole("button", { name, exact: true }).click();
}

/** Waits for the view too, because the last one may have a control of the same name, such as its search box. */
export async function openTab(page, name) {
  const tab = page.getByRole("navigation").getByRole("link", { name });
  await tab.click();
  await tab.and(page.locator("[aria-current]")).waitFor();
}

export async function waitUntil(description, condition) {
  const deadline = Date.now() + TIMEOUT_MS;
  while (!(await condition())) {
    if (Date.now() > deadline) throw new Error(`gave up waiting for ${description}`);
    await new Promise((resolve) => setTimeout(resolve, POLL_INTERVAL_MS));
  }
}

export function waitUntilLive(page) {
  return page.locator(".banner").waitFor({ state: "detached" });
}

/** Does nothing unless `scripts/screenshots` has started the test. */
export async function saveScreenshot(page, name) {
  if (process.env.SCREENSHOTS) await page.screenshot({ path: `${process.env.SCREENSHOTS}/${name}.png` });
}

/** Goes to a view's address, such as `#tasks`, as a link would. */
export function goTo(page, address) {
  return page.evaluate((address) => (location.hash = address), address);
}

/** Runs the shell command that the page shows, in another folder. */
export async function runShownCommand(scope) {
  const command = await scope.locator(".shell-command code").filter({ visible: true }).first().textContent();
  return execFileSync("sh", ["-c", command], { cwd: "/", encoding: "utf8", stdio: "pipe" });
}

/** Waits until the words that a search has found are highlighted, and are what is on screen at their place. */
export function waitForFoundWords(page, words) {
  return page.waitForFunction((words) => {
    const [range] = CSS.highlights.get("found") ?? [];
    if (range?.toString() !== words || range.getClientRects().length === 0) return false;
    const { left, top, height } = range.getClientRects()[0];
    return document.elementFromPoint(left + 1, top + height / 2)?.contains(range.startContainer);
  }, words);
}
