// A room that closes and opens again, and a network that is cut or slow. The browser's cache is on throughout.

import assert from "node:assert/strict";
import { Network } from "./network.js";
import {
  agentRoom,
  clickButton,
  goTo,
  messageBox,
  openTab,
  postedTexts,
  runShownCommand,
  sendMessage,
  waitForText,
  waitUntil,
  waitUntilLive,
} from "./tools.js";

/** Each view's address, and a text that it shows once it has loaded. */
const VIEWS = [
  ["#chat", "an old message"],
  ["#chat?find=old", "Found in 1 message."],
  ["#needs", "Nothing needs you"],
  ["#team", "command, headless"],
  ["#tasks", "#1 · @a"],
  ["#task?number=1", "the first line"],
  ["#archives", "1 message"],
];

function fillRoom() {
  agentRoom("send", "an old message");
  agentRoom("archive");
  agentRoom("task", "new", "--wait", "write a file");
}

export async function every_view_outlives_closing_the_room(open) {
  fillRoom();
  const network = await Network.start();
  const page = await open(network.link);
  for (const [address, text] of VIEWS) {
    await openWithStream(page, new URL(address, page.url()).href);
    await waitForText(page, text);
    agentRoom("stop");
    await waitForText(page.getByRole("alert"), "The room has been closed.");
    await runShownCommand(page.getByRole("alert"));
    await waitUntilLive(page);
    await waitForText(page, text);
    await page.reload();
    await waitForText(page, text);
  }

  // A room answers 410 while it closes. A browser keeps that answer for good, unless it is told otherwise.
  network.answerOnce(/^GET .*tasks\/1\?/, 410, { error: "room shop has been closed" });
  await goTo(page, "#task?number=1");
  await waitForText(page, "the first line");
  for (const route of ["tasks/1", "tasks/99", "status"]) {
    const answer = await page.request.get(new URL(`/rooms/shop/${route}`, page.url()).href);
    assert.equal(answer.headers()["cache-control"], "no-store", route);
  }

  // Another room's server has the address for a while.
  agentRoom("stop");
  await waitForText(page.getByRole("alert"), "The room has been closed.");
  network.answerOnce(/page\/live/, 401, { error: "this needs the room's token" });
  await page.waitForResponse((response) => response.status() === 401);
  await runShownCommand(page.getByRole("alert"));
  await waitUntilLive(page);
  await waitForText(page, "the first line");

  process.kill(Number(serverPid()), "SIGKILL");
  await waitForText(page.getByRole("alert"), "If the room's server has ended");
  await runShownCommand(page.getByRole("alert"));
  await waitUntilLive(page);
}

export async function every_view_recovers_from_a_cut_and_a_slow_network(open) {
  const network = await Network.start();
  fillRoom();
  const page = await open(network.link);
  await messageBox(page).waitFor();
  for (const [address, text] of VIEWS) {
    network.cut();
    await waitForText(page, "Offline");
    await goTo(page, address);
    network.mend();
    await waitUntilLive(page);
    await waitForText(page, text);
  }

  // The stream is late, so the page knows the task and not yet the team.
  const releaseStream = network.hold(/page\/live/);
  await goTo(page, "#task?number=1");
  await page.reload();
  await waitForText(page, "the first line");
  await openTab(page, "Needs you");
  await waitForText(page, "Loading…");
  await page.goBack();
  releaseStream();
  await page.getByRole("combobox", { name: "Who runs it again" }).selectOption({ label: "with @a" });

  // A slow answer for one task must not be shown as another task.
  agentRoom("task", "new", "--wait", "the second request");
  await openTab(page, "Tasks");
  const releaseTask = network.hold(/^GET .*tasks\/1\?/);
  await page.getByRole("link", { name: "write a file" }).click();
  await waitForText(page, "Loading…");
  await goTo(page, "#task?number=2");
  await waitForText(page.locator(".request"), "the second request");
  await Promise.all([page.waitForResponse(/tasks\/1\?/), releaseTask()]);

  // What is typed while a note is on its way stays, and a half-typed note outlasts the view and the tab.
  const note = page.getByRole("textbox", { name: "A note for its next run" });
  const releaseNote = network.hold(/^POST .*note/);
  await note.pressSequentially("one\ntwo");
  releaseNote();
  await waitForText(page.locator(".remark"), "pat: one");
  assert.equal(await page.locator(".request").innerText(), "the second request");
  await waitUntil("the sent note to go", async () => (await note.inputValue()) === "two");
  await page.goBack();
  await page.goForward();
  await page.reload();
  assert.equal(await note.inputValue(), "two");
}

export async function the_outbox_lasts_and_posts_each_message_once(open) {
  const network = await Network.start();
  const first = await open(network.link);
  const context = first.context();
  const home = new URL("/", network.link).href;
  await messageBox(first).waitFor();
  network.cut();
  await waitForText(first, "Offline");
  agentRoom("send", "while you were away");
  await first.keyboard.type("run the tests\nthen deploy\n");
  await waitForText(first.locator(".outbox"), "Waiting to be sent");
  assert.deepEqual(await first.locator(".outbox pre").allInnerTexts(), ["run the tests", "then deploy"]);

  // A command is for the moment, so it comes back and never runs by itself later.
  await sendMessage(first, "/mode @cc silent");
  await waitForText(first.locator(".command-output"), "The room cannot be reached.");
  await first.close();

  // Two tabs open at once, and both send. The room takes the first message, and its answer is lost.
  const stopLosing = network.loseAnswers(/^POST .*messages/);
  const releaseStream = network.hold(/page\/live/);
  network.mend();
  const [page, other] = [await context.newPage(), await context.newPage()];
  await Promise.all([page.goto(home), other.goto(home)]);
  await waitUntil("the first message", () => postedTexts().includes("run the tests"));
  await waitForText(page.locator(".outbox"), "Waiting to be sent");
  stopLosing();
  await waitUntil("the outbox to empty", async () => (await page.locator(".outbox pre").count()) === 0);
  releaseStream();
  await other.close();
  assert.equal(await messageBox(page).inputValue(), "/mode @cc silent");
  assert.match(agentRoom("status"), /@cc +\w+ +mentioned/);

  // A message that has waited for long is sent only when the human says so.
  await waitForText(page, "@cc idle");
  network.cut();
  await sendMessage(page, "an hour old");
  await sendMessage(page, "never mind");
  await page.clock.setFixedTime(Date.now() + 3_600_000);
  await waitForText(page, "waited for over ten minutes");
  network.mend();
  await waitUntilLive(page);
  await clickButton(page.locator(".pending", { hasText: "never mind" }), "Discard");
  assert.ok(!postedTexts().includes("an hour old"));
  await clickButton(page, "Send now");
  await waitForText(page.getByRole("log"), "an hour old");

  // The prompt starts the server again.
  const killedPid = serverPid();
  process.kill(Number(killedPid), "SIGKILL");
  await waitUntil("another server", () => ![killedPid, undefined].includes(serverPid()));
  agentRoom("send", "after a restart");
  await waitForText(page, "after a restart");
  const expected = ["while you were away", "run the tests", "then deploy", "an hour old", "after a restart"];
  assert.deepEqual(postedTexts(), expected);
  assert.deepEqual(await page.locator(".message .prose").allInnerTexts(), expected);
  await waitUntilLive(page);
}

export async function typing_stops_rather_than_leave_a_gap(open) {
  const network = await Network.start();
  const page = await open(network.link);
  await openTab(page, "Team");
  await page.getByRole("link", { name: "@o", exact: true }).click();
  const screen = page.locator(".terminal-screen");
  await waitForText(screen, "ask>");
  await clickButton(page, "Type here");

  // One request for each of these keys would take nine seconds.
  network.latencyMs = 200;
  await page.keyboard.type("every letter of a sentence arrives in order;");
  await waitForText(screen, "every letter of a sentence arrives in order;");
  network.latencyMs = 0;

  const release = network.hold(/page\/keys/);
  await page.keyboard.type(" do not");
  await waitForText(page, "Typing has stopped.");
  release();
  await page.keyboard.type(" delete it\n");
  await waitForText(page.locator(".caution code"), "do not delete it↵");
  await clickButton(page, "Type again");
  await page.keyboard.type("!");
  await waitForText(screen, "in order;!");
}

/** A page hears that the room has closed only by an open stream, and the team's view opens one of its own. */
async function openWithStream(page, url) {
  await page.goto("about:blank");
  const streams = [];
  page.on("websocket", (socket) => socket.once("framereceived", () => streams.push(socket.url())));
  await page.goto(url);
  const isItsStream = (stream) => stream.includes("screens=true") === url.endsWith("#team");
  await waitUntil("the view's stream", () => streams.some(isItsStream));
}

function serverPid() {
  return /pid (\d+)/.exec(agentRoom("doctor"))?.[1];
}
