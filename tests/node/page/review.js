// Reviewing what a task has changed.

import assert from "node:assert/strict";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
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
  // A line far from the screen is only text, which the browser's search can find.
  const lock = fileBox(page, "Cargo.lock");
  await waitUntil("every line", async () => (await lock.textContent()).match(/a package/g).length === 6000);
  assert.ok((await lock.locator(".added").count()) < 1000);
  await lock.evaluate((box) => box.scrollIntoView({ block: "end" }));
  await clickButton(lock, "Comment on line 6000");
  await clickButton(lock, "Remove");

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

export async function comments_on_lines_go_back_as_one_rerun(open) {
  const page = await open();
  agentRoom("flow", "run", "review", "--wait", "add retries");
  await goTo(page, "#task?number=1");
  const file = fileBox(page, "upload.js");
  await waitForText(file.locator(".added .syntax-string"), '"again"');
  await waitForText(file.locator(".diff-row", { hasText: '"again"' }).locator(".finding"), "No limit");
  await waitForText(file.locator(".finding", { hasText: "line 90" }), "Far away");

  await clickButton(file, "Comment on removed line 2");
  await page.keyboard.type("Keep this path.");
  // The keyboard reaches a line too.
  await file.getByRole("group").focus();
  await page.keyboard.press("ArrowDown");
  await page.keyboard.press("Enter");
  await page.keyboard.type("Name it uploadFile.");

  await page.getByRole("checkbox", { name: "Side by side" }).check();
  await page.reload();
  const pair = file.locator(".diff-pair", { hasText: '"again"' });
  await pair.waitFor();
  assert.deepEqual(await pair.locator("code").allTextContents(), ['  send("once");', '  send("again");']);
  const comment = file.getByRole("textbox", { name: "Comment on upload.js, removed line 2" });
  assert.equal(await comment.inputValue(), "Keep this path.");

  await clickButton(page, "Send and run again");
  await waitForText(page, "given to run 3");
  await waitForText(file.locator(".added"), "uploadFile");
  const note =
    "upload.js:1\n> function upload() {\nName it uploadFile.\n\n" +
    'upload.js, removed line 2\n> send("once");\nKeep this path.';
  assert.ok(readFileSync(`${process.env.HOME}/a.2`, "utf8").includes(note));
  // The diff can be a moment ahead of the task, whose runs say that the findings are outdated.
  await page.locator(".comment, .comment-bar, .finding").first().waitFor({ state: "detached" });
}

export async function attempts_are_compared_checked_and_landed(open) {
  const page = await open();
  agentRoom("task", "new", "--agent", "a", "--agent", "b", "add a file");
  await goTo(page, "#task?number=1");
  await waitForText(page.locator(".steps"), "looking for the file");
  writeFileSync(`${process.env.HOME}/open`, "");
  await waitForText(page.locator(".check"), "passed");
  const attempts = page.getByRole("table", { name: "Attempts" });
  await waitForText(attempts.getByRole("row", { name: "task 1 @a ready passed" }), "1 file, +1 −0");
  await attempts
    .getByRole("row", { name: /task 2 @b .* failed/ })
    .getByRole("link")
    .click();
  await waitForText(page.locator(".check .output"), "there is no file new");

  await page.goBack();
  await clickButton(page, "Open a pull request");
  const link = page.getByRole("link", { name: "pull request", exact: true });
  assert.equal(await link.getAttribute("href"), "https://forge.example/shop/pull/7");
  assert.ok(!existsSync("new"));
  await clickButton(page, "Land");
  await waitForText(attempts, "landed");
  assert.ok(existsSync("new"));
}
