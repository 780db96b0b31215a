// Text is shown as it was written.

import assert from "node:assert/strict";
import { agentRoom, openTab, postAsAgent, sendMessage, waitForFoundWords, waitForText, waitUntil } from "./tools.js";

const PASTE = "why?\n- expected\n+ actual\n\n    del C:\\Users\\me\\_cache\\*.tmp\n\t<div> &amp; **x**\n1. a\n1. b";

async function assertCopies(page, message, expected) {
  await message.getByRole("button", { name: "Copy the message" }).click();
  await waitUntil("the copy", async () => (await page.evaluate(() => navigator.clipboard.readText())) === expected);
}

export async function a_humans_paste_is_shown_and_copied_exactly(open) {
  const page = await open(undefined, { permissions: ["clipboard-read", "clipboard-write"] });
  const long = `${"a line of a log\n".repeat(5000)}the end`;
  await sendMessage(page, PASTE);
  await waitForText(page.getByRole("log"), "actual");
  agentRoom("send", long);
  await waitForText(page, "Show all");
  const messages = page.locator(".message:visible");
  assert.equal(await messages.first().locator(".prose").innerText(), PASTE);
  await assertCopies(page, messages.first(), PASTE);
  await assertCopies(page, messages.last(), long);

  agentRoom("archive");
  await openTab(page, "Archives");
  await page.getByRole("link", { name: "2 messages" }).click();
  await waitForText(page, "Messages 1 to 2 of 2");
  assert.equal(await messages.first().locator(".prose").innerText(), PASTE);
  await assertCopies(page, messages.first(), PASTE);
}

export async function an_agents_links_marks_and_diffs_are_as_meant(open) {
  const page = await open();
  const urls = [
    ["see ", "https://example.com/Backoff_(algorithm)", "."],
    ["(at ", "https://example.com/a?b=1&c[]=2", "), too"],
    ["见", "https://example.com/a", "，然后b"],
    ["见", "https://example.com/b", "然后c"],
    ["见", "https://example.com/wiki/退避", "。"],
    ["", "http://[::1]:8080/_x_/", "!"],
  ];
  const diff = "--- a/q.sql\n+++ b/q.sql\n@@ -1,2 +1,2 @@\n select 1\n--- old\n+++ new\n@@ -9 +9,0 @@\n--- comment";
  const lines = urls.map((parts) => parts.join(""));
  postAsAgent(`**注意：**这里 use **Postgres** in a <div>\n\n${lines.join("\n")}\n\n\`\`\`diff\n${diff}\n\`\`\``);
  await waitForText(page, "select 1");
  const answer = page.locator(".message.agent .prose");
  assert.deepEqual(await answer.locator("strong").allInnerTexts(), ["注意：", "Postgres"]);
  const links = await answer.locator("a").evaluateAll((all) => all.map((link) => link.getAttribute("href")));
  assert.deepEqual(
    links,
    urls.map(([, url]) => url),
  );
  assert.equal(await answer.locator("p").nth(1).innerText(), lines.join("\n"));
  const classes = await answer.locator(".diff span").evaluateAll((all) => all.map((line) => line.className));
  assert.deepEqual(classes, ["meta", "meta", "meta", "", "removed", "added", "meta", "removed"]);

  agentRoom("archive");
  await openTab(page, "Archives");
  await page.getByRole("searchbox").fill('div "use postgres"');
  await page.keyboard.press("Enter");
  await page.getByRole("link", { name: "Postgres" }).click();
  await waitForFoundWords(page, "div");
}
