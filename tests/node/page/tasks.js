// The board, and the view of one task.

import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { agentRoom, clickButton, messageBox, openTab, sendMessage, waitForText } from "./tools.js";

export async function a_flow_from_the_board_to_its_undo(open) {
  const page = await open();
  await messageBox(page).waitFor();
  await openTab(page, "Tasks");
  await page.getByRole("textbox", { name: "What is to be done?" }).fill("add **retries**");
  await page.reload();
  await page.getByRole("combobox", { name: "Who does it" }).selectOption({ label: "review" });
  await clickButton(page, "Start");
  await page.locator(".column", { hasText: "needs you" }).getByRole("link").click();
  await waitForText(page, "usage or rate limit");
  await clickButton(page, "Try again");
  await clickButton(page, "Reject");
  await waitForText(page, "flow review passed in 2 rounds");
  await waitForText(page, "pat decided: reject");
  const outcomes = await page.locator(".run .badge").allInnerTexts();
  assert.deepEqual(outcomes, ["answered", "failed", "answered", "answered", "answered", "approved"]);
  await waitForText(page.locator(".added"), "+try 2");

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

export async function approving_an_unclear_verdict(open) {
  const page = await open();
  agentRoom("flow", "run", "review", "add retries");
  await clickButton(page, "Try again");
  await page.getByRole("textbox", { name: "Why not?" }).fill("good enough");
  await clickButton(page, "Approve");
  await page.getByRole("link", { name: "flow review passed in 1 round" }).click();
  await waitForText(page, /pat decided: approve.*good enough/);
}
