// Starting a task with its options, adding a member, and steering a turn.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { assertAccessible } from "./axe.js";
import { agentRoom, clickButton, goTo, messageBox, openTab, sendMessage, waitForText, waitUntil } from "./tools.js";

export async function a_task_starts_with_its_agent_level_branch_and_landing(open) {
  const page = await open();
  const request = page.getByRole("textbox", { name: "What is to be done?" });
  const assignee = page.getByRole("combobox", { name: "Who does it" });
  const level = page.getByRole("combobox", { name: "Permission level" });
  const land = page.getByRole("checkbox", { name: "Land when ready" });
  await openTab(page, "Tasks");
  await waitForText(page, "The team file's check will run: test -e new");

  await waitForLevels(level, ["read-only"]);
  await request.fill("@free make it");
  await waitForLevels(level, ["read-only", "ask", "edit", "all"]);
  await request.fill("make it");
  await assignee.selectOption({ label: "@plain (will join)" });
  await waitForLevels(level, ["read-only", "ask"]);
  await land.check();
  await waitForLevels(level, ["read-only", "ask", "edit"]);
  await level.selectOption("ask");

  await page.reload();
  await waitForText(page, "The task lands on main as soon as it has passed.");
  await assertAccessible(page);
  await request.press("Enter");
  await waitUntil("the task to land", () => existsSync("new"));
  const task = JSON.parse(agentRoom("task", "wait", "1", "--json"));
  assert.deepEqual([task.text, task.agent, task.runs[0].permissions], ["make it", "plain", "ask"]);
  assert.equal(task.checks[0].command, "test -e new");
  await waitUntil("the order to land to be taken off", async () => !(await land.isChecked()));

  // A level that the next agent cannot have stays in view, and the room refuses it.
  await assignee.selectOption("@script");
  await waitForText(page, "A browser cannot give the level ask");
  await request.fill("look at it");
  await clickButton(page, "Start");
  await waitForText(page.getByRole("alert"), "cannot set @script's permissions");

  await assignee.selectOption("review");
  await page.getByRole("combobox", { name: "The writer" }).selectOption("free");
  await page.getByRole("combobox", { name: "The reviewer" }).selectOption("script");
  await waitForLevels(level, ["read-only", "ask", "edit", "all"]);
  await assertAccessible(page);
  await level.selectOption("read-only");
  await land.waitFor({ state: "detached" });
  await clickButton(page, "Start");
  await waitForText(page.locator(".board"), "look at it");
  const flow = JSON.parse(agentRoom("task", "show", "2", "--json"));
  assert.deepEqual([flow.permissions, flow.branch], ["read-only", null]);
  assert.deepEqual(flow.flow.cast, { writer: ["free"], reviewer: ["script"] });
}

export async function a_member_of_the_team_file_is_added(open) {
  const page = await open();
  await openTab(page, "Team");
  await waitForText(page, "@sh needs a terminal");
  await clickButton(page, "Add @a");
  await waitForText(page, "The project's team file is new or has changed");
  await assertAccessible(page);

  // With no terminal to ask in, the command takes the human's yes as a flag.
  const command = await page.locator(".absent-agents .shell-command code").textContent();
  execFileSync("sh", ["-c", `${command} --trust`], { cwd: "/", stdio: "pipe" });
  await waitForText(page.locator(".agent-card"), "@a");
  await page.getByRole("button", { name: "Add @b" }).press("Enter");
  await waitForText(page.locator(".agent-card", { hasText: "Writes the docs." }), "command, headless");
  await waitUntil("only @sh to be absent", async () => (await page.locator(".absent-agents .card").count()) === 1);

  await openTab(page, "Chat");
  await sendMessage(page, "@b hello");
  await waitForText(page, "b is here");

  // The agents leave when the room closes, and one is added again from its card.
  agentRoom("stop");
  const reopened = await open();
  await openTab(reopened, "Team");
  await clickButton(reopened, "Add @b again, headless");
  await waitForText(reopened.locator(".agent-card", { hasText: "Writes the docs." }), "idle");
}

export async function a_turn_in_the_chat_is_steered(open) {
  const page = await open();
  await sendMessage(page, "@a add prices");
  await waitForInput(1, "add prices");
  await messageBox(page).fill("@a use cents");
  await waitForText(page, "@a is in a turn");
  await assertAccessible(page);
  await clickButton(page, "Steer");
  await waitForText(page, "corrected in turn 2");
  await waitForInput(2, "use cents");

  await sendMessage(page, "@a add more");
  await waitForInput(3, "add more");
  await sendMessage(page, "@a use euros");
  await waitForText(page, "Steer @a now");
  await assertAccessible(page);
  await clickButton(page, "Steer @a now");
  await waitForText(page, "corrected in turn 4");
  await waitForInput(4, "use euros");

  await sendMessage(page, "@a add still more");
  await waitForInput(5, "add still more");
  await goTo(page, "#team?agent=a");
  const field = page.getByRole("textbox", { name: "Correct @a's running turn" });
  await field.fill("use yen");
  await field.press("Enter");
  await waitForText(page.locator(".agent-card"), "@a answered");
  await waitForInput(6, "use yen");
  await assertAccessible(page);
}

export async function a_task_is_steered(open) {
  const page = await open();
  agentRoom("task", "new", "add prices");
  await waitForInput(1, "add prices");
  await goTo(page, "#team?agent=a");
  await page.locator(".agent-card").getByRole("link", { name: "task 1" }).click();
  const field = page.getByRole("textbox", { name: "Correct the running turn" });
  await field.fill("use cents");
  await page.reload();
  await field.waitFor();
  await assertAccessible(page);
  await field.press("Enter");
  await waitForText(page, "corrected in turn 2");
  await waitForInput(2, "use cents");
  assert.equal(JSON.parse(agentRoom("task", "wait", "1", "--json")).runs.length, 1);

  // The turn has ended under the human's hands, and the field is still there.
  await waitForText(page.locator(".task-details .badge"), "ready");
  await page.keyboard.type("round down\n");
  await waitForText(page.locator(".toasts"), "this is a note for its next run");
  await waitForText(page.locator(".remark"), "round down");
}

function waitForLevels(select, expected) {
  return waitUntil(`the levels ${expected}`, async () => {
    const levels = await select.evaluate(({ options }) => [...options].slice(1).map((option) => option.value));
    return String(levels) === String(expected);
  });
}

/** Waits until `@a`'s turn with that number has begun, with these words in its input. */
function waitForInput(turn, words) {
  const path = `${process.env.HOME}/a.${turn}`;
  return waitUntil(`"${words}" in turn ${turn}`, () => existsSync(path) && readFileSync(path, "utf8").includes(words));
}
