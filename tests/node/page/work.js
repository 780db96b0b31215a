// The team, what needs the human, and tasks.

import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { box, enter, press, room, shows, until, visit } from "./tools.js";

export async function approving_and_typing_with_claude_code(open) {
  const page = await open();
  await enter(page, "@cc make it");
  await shows(page, "run: touch made");
  assert.equal(await page.title(), "(1) shop · agent-room");
  await press(page, "Allow");
  await shows(page, "@cc answered");
  assert.ok(existsSync("made"));

  await visit(page, "Team");
  await page.getByRole("link", { name: "@codex", exact: true }).click();
  await press(page, "Type here");
  await page.keyboard.type("half a thoughtt");
  await page.keyboard.press("Backspace");
  await shows(page.locator(".terminal-screen"), /half a thought\s*$/);
  room("send", "@codex are you there?");
  await shows(page, "1 waiting (draft)");
  await page.keyboard.press("Control+u");
  await shows(page.locator(".terminal-screen"), "Right here.");
  await page.keyboard.press("F2");
  await page.getByRole("combobox", { name: "Mode of @codex" }).selectOption("people");
  await until("the mode", () => /@codex +codex +people/.test(room("status")));
  await press(page, "Restart");
  await shows(page, "restarting @codex");

  room("task", "new", "paint it");
  await visit(page, "Needs you");
  await shows(page, "Which colour?");
  await page.getByRole("textbox", { name: "Your answer" }).fill("--green, it's calm");
  await page.keyboard.press("Enter");
  await shows(page, "Nothing needs you");
  assert.equal(room("task", "wait", "1"), "Green it is.");
}

export async function a_flow_from_the_board_to_its_undo(open) {
  const page = await open();
  await box(page).waitFor();
  await visit(page, "Tasks");
  await page.getByRole("textbox", { name: "What is to be done?" }).fill("add **retries**");
  await page.reload();
  await page.getByRole("combobox", { name: "Who does it" }).selectOption({ label: "review" });
  await press(page, "Start");
  await page.locator(".column", { hasText: "needs you" }).getByRole("link").click();
  await shows(page, "usage or rate limit");
  await press(page, "Try again");
  await press(page, "Reject");
  await shows(page, "flow review passed in 2 rounds");
  await shows(page, "pat decided: reject");
  const fates = await page.locator(".run .badge").allInnerTexts();
  assert.deepEqual(fates, ["answered", "failed", "answered", "answered", "answered", "approved"]);
  await shows(page.locator(".added"), "+try 2");

  await press(page, "Undo…");
  await shows(page, "Would delete upload");
  assert.ok(existsSync("upload"));
  await press(page, "Undo these");
  await shows(page, "Deleted upload");
  assert.ok(!existsSync("upload"));

  await visit(page, "Chat");
  await enter(page, "/search add **retries");
  await page.locator(".results").getByRole("link").click();
  await shows(page, "undone in 1 file");
  await page.goBack();
  await shows(page, "Found in 1 message.");
  await box(page).press("ArrowUp");
  assert.equal(await box(page).inputValue(), "/search add **retries");
  await box(page).press("ArrowDown");
  await page.keyboard.type("a draft");
  await box(page).press("ArrowUp");
  assert.equal(await box(page).inputValue(), "a draft");
}
