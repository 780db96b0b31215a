// What a user does every day, in settings other than Chromium on the room's own machine.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { WEBSOCKET_SETTINGS, startNginx } from "./nginx.js";
import {
  agentRoom,
  clickButton,
  messageBox,
  openTab,
  postedTexts,
  runShownCommand,
  sendMessage,
  waitForText,
  waitUntil,
  waitUntilLive,
} from "./tools.js";

export async function from_signing_in_to_landing(open) {
  const page = await open();
  await chatAndAllow(page);

  await openTab(page, "Tasks");
  await page.getByRole("textbox", { name: "What is to be done?" }).fill("@writer add retries");
  await clickButton(page, "Start");
  await page.locator(".column", { hasText: "ready" }).getByRole("link").click();
  await waitForText(page.locator(".added .syntax-string"), '"again"');
  await clickButton(page, "Comment on line 1");
  await page.keyboard.type("Name it uploadFile.");
  await clickButton(page, "Send and run again");
  await waitForText(page.locator(".added"), "uploadFile");
  assert.match(readFileSync(`${process.env.HOME}/writer.2`, "utf8"), /upload.js:1\n.*\n.*Name it uploadFile/);
  await clickButton(page, "Land");
  await waitForText(page.locator(".task-details"), /landed/);
  assert.equal(readFileSync("upload.js", "utf8"), 'function uploadFile() {\n  send("again");\n}\n');

  await openTab(page, "Chat");
  await closeRoom(page);
  await reopenRoom(page);
}

export async function behind_an_https_proxy(open) {
  const origin = await startNginx(new URL(agentRoom("web", "--no-open")).port);
  const [link] = agentRoom("web", "--public-url", origin).split("\n");
  const page = await open(link, { ignoreHTTPSErrors: true });
  await messageBox(page).waitFor();
  assert.equal(page.url(), `${origin}/`);
  const [{ secure, httpOnly }] = await page.context().cookies();
  assert.deepEqual({ secure, httpOnly }, { secure: true, httpOnly: true });
  await chatAndAllow(page);

  // nginx refuses a body of more than a megabyte. That message must not hold up the next one.
  await sendMessage(page, "a line of a log. ".repeat(70_000));
  await waitForText(page, "too large for the proxy");
  await sendMessage(page, "a short one");
  await waitForText(page.getByRole("log"), "a short one");

  await closeRoom(page);
  await page.waitForResponse((response) => response.status() === 502);
  await sendMessage(page, "written while it was closed");
  await waitForText(page.locator(".outbox"), "Waiting to be sent");
  await reopenRoom(page);
  await waitForText(page.getByRole("log"), "written while it was closed");
  assert.equal(postedTexts().filter((text) => text === "written while it was closed").length, 1);

  agentRoom("web", "--revoke");
  await waitForText(page, "You are not signed in");
}

export async function all_rooms_behind_an_https_proxy(open) {
  const origin = await startNginx(new URL(agentRoom("web", "--all", "--no-open", "--port", "0")).port);
  const [link] = agentRoom("web", "--all", "--public-url", origin).split("\n");
  const page = await open(link, { ignoreHTTPSErrors: true });
  await page.getByRole("link", { name: "shop", exact: true }).click();
  await chatAndAllow(page);
  assert.ok(page.url().startsWith(`${origin}/r/`));

  await closeRoom(page);
  await clickButton(page.getByRole("alert"), "Open it again");
  await waitUntilLive(page);
  agentRoom("send", "open again");
  await waitForText(page.getByRole("log"), "open again");
}

export async function all_rooms_behind_a_proxy_that_passes_websockets(open) {
  const { port } = new URL(agentRoom("web", "--all", "--no-open", "--port", "0"));
  const origin = await startNginx(port, WEBSOCKET_SETTINGS);
  const [link] = agentRoom("web", "--all", "--public-url", origin).split("\n");
  const page = await open(link, { ignoreHTTPSErrors: true });
  const frames = [];
  page.on("websocket", (socket) => socket.on("framereceived", ({ payload }) => frames.push(String(payload))));
  await page.getByRole("link", { name: "shop", exact: true }).click();
  await chatAndAllow(page);
  await waitUntil("a WebSocket", () => frames.length > 0);
  agentRoom("send", "over the socket");
  await waitUntil("the message in a frame", () => frames.some((frame) => frame.includes("over the socket")));

  agentRoom("web", "--revoke");
  await waitForText(page, "You are not signed in");
}

/** The request and the reply can reach the browser only by the live stream. */
async function chatAndAllow(page) {
  await waitForText(page, "@asker idle");
  await sendMessage(page, "@asker build it");
  await clickButton(page, "Allow");
  await waitForText(page.locator(".message.agent"), "allowed");
  await waitForText(page, "@asker answered");
}

async function closeRoom(page) {
  agentRoom("stop");
  await waitForText(page.getByRole("alert"), "The room has been closed.");
}

async function reopenRoom(page) {
  await runShownCommand(page.getByRole("alert"));
  await waitUntilLive(page);
  agentRoom("send", "open again");
  await waitForText(page.getByRole("log"), "open again");
}
