// The board, and the view of one task.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync, writeFileSync } from "node:fs";
import { Network } from "./network.js";
import { agentRoom, clickButton, goTo, messageBox, openTab, sendMessage, waitForText, waitUntil } from "./tools.js";

export async function a_flow_from_the_board_to_its_undo(open) {
  const page = await open();
  await messageBox(page).waitFor();
  await openTab(page, "Tasks");
  await page.getByRole("textbox", { name: "What is to be done?" }).fill("add **retries**");
  await page.reload();
  await page.getByRole("combobox", { name: "Who does it" }).selectOption({ label: "review" });
  await clickButton(page, "Start");
  await page.locator(".column", { hasText: "needs you" }).getByRole("link").click();
  await waitForText(page, "it is not logged in");
  await clickButton(page, "Try again");
  await clickButton(page, "Reject");
  await waitForText(page, "flow review passed in 2 rounds");
  await waitForText(page, "pat decided: reject");
  const outcomes = await page.locator(".run .badge").allInnerTexts();
  assert.deepEqual(outcomes, ["answered", "failed", "no verdict", "no verdict", "answered", "approved"]);
  await waitForText(page.locator(".added"), "try 2");

  await clickButton(page, "Undo…");
  await waitForText(page, "Would delete upload");
  assert.ok(existsSync("upload"));
  await clickButton(page, "Undo these");
  await waitForText(page, "Deleted upload");
  assert.ok(!existsSync("upload"));

  await openTab(page, "Chat");
  await sendMessage(page, "/search add **retries");
  await page.locator(".results").getByRole("link").click();
  await waitForText(page, "undone in 1 file");
  await page.goBack();
  await waitForText(page, "Found in 1 message.");
  await messageBox(page).press("ArrowUp");
  assert.equal(await messageBox(page).inputValue(), "/search add **retries");
  await messageBox(page).press("ArrowDown");
  await page.keyboard.type("a draft");
  await messageBox(page).press("ArrowUp");
  assert.equal(await messageBox(page).inputValue(), "a draft");
}

export async function the_buttons_of_a_task(open) {
  const page = await open();
  const commandRequests = [];
  page.on("request", (request) => {
    if (request.url().includes("/page/command")) commandRequests.push(request.postData());
  });
  await openTab(page, "Tasks");
  await startTask(page, "tidy up");
  await page.locator(".column", { hasText: "working" }).getByRole("link").click();
  await waitUntil("@a to start", () => existsSync(`${process.env.HOME}/a.1`));
  await clickButton(page, "Cancel");
  await waitForToast(page, /^task 1 is (being )?cancelled$/);
  await waitForText(page.locator(".task-details .badge"), "closed");

  const note = page.getByRole("textbox", { name: "A note for its next run" });
  await note.fill("--gently, it's old");
  await clickButton(page, "Add");
  await waitForToast(page, 'noted for task 1\'s next run, which "Run again" starts');
  await waitForText(page.locator(".remark"), "pat: --gently, it's old");
  assert.equal(await note.inputValue(), "");

  await page.getByRole("combobox", { name: "Who runs it again" }).selectOption({ label: "with @b" });
  await clickButton(page, "Run again");
  await waitForToast(page, /^task 1 is (queued|working)/);
  await waitForText(page, "b has done it");
  await clickButton(page, "Close");
  await waitForText(page.locator(".task-details .badge"), "closed");

  await openTab(page, "Tasks");
  await startTask(page, "@b hit the limit");
  await waitUntil("the task to fail", () => listTasks().includes("2 failed @b"));
  agentRoom("flow", "run", "review", "hit the limit", "--as", "writer=b");
  await openTab(page, "Needs you");
  await waitForText(page.locator(".need .speaker"), "@b");
  await waitForText(page, "cannot go on");
  await clickButton(page, "Cancel the task");
  await waitForText(page, "Nothing needs you");
  assert.deepEqual(listTasks(), ["1 closed @b", "2 failed @b", "3 closed @b"]);
  assert.deepEqual(commandRequests, []);
}

export async function starting_a_task_again_opens_it_once(open) {
  const network = await Network.start();
  const page = await open(network.link);
  await openTab(page, "Tasks");
  await waitForText(page, "No tasks yet");
  const stopLosing = network.loseAnswers(/^POST .*tasks/);
  await startTask(page, "tidy up");
  await waitForText(page.getByRole("alert"), "Starting it again is safe");
  stopLosing();

  await page.reload();
  await requestField(page).pressSequentially("x");
  await requestField(page).press("Backspace");
  await clickButton(page, "Start");
  await waitUntil("the form to empty", async () => (await requestField(page).inputValue()) === "");
  assert.equal(listTasks().length, 1);

  // The same words, typed again, are another task.
  await startTask(page, "tidy up");
  await waitUntil("a second task", () => listTasks().length === 2);
}

export async function approving_an_unclear_verdict(open) {
  const page = await open();
  agentRoom("flow", "run", "review", "add retries");
  await clickButton(page, "Try again");
  await page.getByRole("textbox", { name: "Why not?" }).fill("good enough");
  await clickButton(page, "Approve");
  await page.getByRole("link", { name: "flow review passed in 1 round" }).click();
  await waitForText(page, /pat decided: approve.*good enough/);
}

export async function findings_notes_and_whose_result_it_is(open) {
  const page = await open();
  agentRoom("flow", "run", "review", "draw a logo");
  await waitUntil("the review to start", () => existsSync(`${process.env.HOME}/b.1`));
  agentRoom("task", "note", "1", "make it green");
  writeFileSync(`${process.env.HOME}/open`, "");
  await page.getByText("@b's verdict in task 1: approved · 1 finding").click();
  await waitForText(page, "- logo:1: <b>Dark</b>");
  await page.getByRole("link", { name: "1 note came too late to be read" }).click();

  const result = page.locator(".task-details > section", { has: page.getByRole("heading", { name: "Result" }) });
  await waitForText(result, "Drew the logo.");
  assert.deepEqual(await result.locator(".speaker").allInnerTexts(), ["@a", "@b"]);
  await waitForText(result.locator(".findings"), "<b>Dark</b>");
  await waitForText(result, "It did not see the whole diff: binary files were only named.");
  await waitForText(page.locator(".remark .badge"), "unread");

  await clickButton(page, "Run again");
  await waitForText(result, "run 2 · review · from before run 3");
  await waitForText(page, "given to run 3");
}

export async function roles_are_shown_and_chosen(open) {
  const page = await open();
  for (const agent of ["a", "b", "c"]) agentRoom("task", "new", "--wait", "--agent", agent, "say hello");
  await openTab(page, "Tasks");
  await page.getByRole("combobox", { name: "Who does it" }).selectOption({ label: "review" });
  await page.getByRole("combobox", { name: "The writer" }).selectOption("b");
  await page.getByRole("combobox", { name: "The reviewer" }).selectOption("a");
  await startTask(page, "add retries");
  await page.getByRole("link", { name: "flow review passed" }).click();
  await waitForText(page, "(writer @b) → review (reviewer @a)");
  assert.deepEqual(await page.locator(".run .badge").allInnerTexts(), ["answered", "rejected", "answered", "approved"]);

  const picker = page.getByRole("combobox", { name: "Who runs it again" });
  const options = await picker.evaluate((select) => [...select.options].map(({ text, disabled }) => [text, disabled]));
  assert.deepEqual(options, [
    ["with the same roles", false],
    ["@a is the reviewer", true],
    ["with @c as the writer", false],
  ]);
  await picker.selectOption("c");
  await clickButton(page, "Run again");
  await waitForText(page, "(writer @c) → review (reviewer @a)");
  await waitUntil("the second review", async () => (await page.locator(".run .approved").count()) === 2);
  assert.deepEqual(await page.locator(".run .speaker").allInnerTexts(), ["@b", "@a", "@b", "@a", "@c", "@a"]);
}

export async function a_file_to_confirm_comes_with_its_command(open) {
  const page = await open();
  await openTab(page, "Tasks");
  await page.getByRole("combobox", { name: "Who does it" }).selectOption({ label: "mine" });
  await startTask(page, "it's $HOME");
  await waitForText(page, "This flow's file is new or has changed");
  await page.getByRole("combobox", { name: "Who does it" }).selectOption({ label: "The first agent" });
  await clickButton(page, "Start");
  await waitForText(page, "The project's team file is new or has changed");

  // With no terminal to ask in, the command takes the human's yes as a flag.
  const command = await page.locator(".new-task .shell-command code").textContent();
  execFileSync("sh", ["-c", command.replace(" -- ", " --trust -- ")], { cwd: "/", stdio: "pipe" });
  await waitForText(page.locator(".board"), "it's $HOME");
  await startTask(page, "and now from here");
  await waitForText(page.locator(".board"), "and now from here");
}

export async function every_task_of_a_long_column_can_be_reached(open) {
  const page = await open();
  // The first run never ends, so the others stay in the queue.
  for (let number = 1; number <= 56; number += 1) agentRoom("task", "new", `chore ${number}.`);
  await openTab(page, "Tasks");
  await clickButton(page, "Show 5 more");
  const oldest = page.getByRole("link", { name: "chore 2." });
  await oldest.click();
  await waitForText(page.locator(".request"), "chore 2.");
  await page.goBack();
  await waitUntil("the same place", async () => (await oldest.boundingBox()).y < page.viewportSize().height);
  await goTo(page, "#task?number=99");
  await waitForText(page, "That cannot be shown");
}

function requestField(page) {
  return page.getByRole("textbox", { name: "What is to be done?" });
}

async function startTask(page, text) {
  await requestField(page).fill(text);
  await clickButton(page, "Start");
}

function waitForToast(page, text) {
  return waitForText(page.locator(".toasts"), text);
}

/** Each task's number, state and agent, as the command line reports them. */
function listTasks() {
  const tasks = JSON.parse(agentRoom("task", "list", "--all", "--json"));
  return tasks.map((task) => `${task.number} ${task.state} @${task.agent}`);
}
