// Reviewing what a task has changed.

import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { agentRoom, clickButton, goTo, waitForText, waitUntil } from "./tools.js";

function fileBox(page, path) {
  return page.locator(".file", { has: page.getByRole("button", { name: path }) });
}

export async function each_run_has_its_own_files_diff_and_undo(open) {
  const page = await open();
  agentRoom("task", "new", "--wait", "--agent", "a", "update the packages");
  agentRoom("task", "rerun", "1", "--agent", "b");
  agentRoom("task", "wait", "1");
  await goTo(page, "#task?number=1");
  const list = page.getByRole("list", { name: "Changed files" });
  await waitForText(list, "z ü.txt");
  assert.deepEqual(await list.getByRole("button").allInnerTexts(), ["Cargo.lock", "query.sql", "z ü.txt"]);

  // The lock file comes first in the patch, and hides nothing.
  const query = fileBox(page, "query.sql");
  assert.deepEqual(await query.locator(".removed code").allTextContents(), ["-- a comment"]);
  assert.deepEqual(await query.locator(".added code").allTextContents(), ["select 2;"]);
  await waitForText(fileBox(page, "z ü.txt").locator(".added"), "by b");
  assert.equal(await fileBox(page, "Cargo.lock").locator(".added").count(), 0);
  await clickButton(list, "Cargo.lock");
  await clickButton(page, "Show 1,002 more lines");
  await waitUntil("every line", async () => (await fileBox(page, "Cargo.lock").locator(".added").count()) === 6000);

  await page.getByRole("combobox", { name: "Whose changes" }).selectOption({ label: "Run 2 · @b" });
  await waitForText(page.locator(".changes"), /^1 file$/);
  await page.reload();
  await clickButton(page, "Undo run 2…");
  await waitForText(page, /^Would delete z ü.txt$/);
  await clickButton(page, "Undo these");
  await waitForText(page, "Deleted z ü.txt");
  assert.deepEqual([existsSync("z ü.txt"), existsSync("Cargo.lock")], [false, true]);
  await clickButton(page, "Redo");
  await waitUntil("the file to be back", () => existsSync("z ü.txt"));
}
