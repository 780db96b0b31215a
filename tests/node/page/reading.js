// Reading: long messages, tables, code, receipts and search.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { Network } from "./network.js";
import {
  agentRoom,
  clickButton,
  messageBox,
  openTab,
  postAsAgent,
  waitForFoundWords,
  waitForText,
  waitUntil,
} from "./tools.js";

async function search(page, query) {
  await page.getByRole("searchbox").fill(query);
  await page.keyboard.press("Enter");
}

/** Waits until all of an element is inside the chat's list. */
function waitUntilInView(page, locator) {
  return waitUntil("it to be in view", async () => {
    const [inner, outer] = [await locator.boundingBox(), await page.getByRole("log").boundingBox()];
    const fitsDown = inner.y >= outer.y && inner.y + inner.height <= outer.y + outer.height;
    return fitsDown && inner.x >= outer.x && inner.x + inner.width <= outer.x + outer.width;
  });
}

export async function long_answers_tables_and_code_can_be_read_on_a_phone(open) {
  const page = await open(undefined, { viewport: { width: 360, height: 700 } });
  await messageBox(page).waitFor();
  const paragraphs = Array.from({ length: 80 }, (_, index) => `Paragraph ${index + 1}.`);
  postAsAgent(paragraphs.join("\n\n"));
  const start = page.getByRole("log").getByText("Paragraph 1.");
  await page.getByRole("button", { name: "Show all" }).waitFor();
  await waitUntilInView(page, start);
  await clickButton(page, "Show all");
  postAsAgent("The next answer.");
  await waitForText(page.getByRole("log"), "The next answer.");
  await waitUntilInView(page, start);
  await clickButton(page, "Latest ↓");

  postAsAgent(
    "| Option | Latency | Throughput | Licence | Verdict |\n|-|-|-|-|-|\n| Postgres | 4 ms | 9,000 | BSD | Recommended |",
  );
  await waitUntilInView(page, page.getByRole("log").getByText("Recommended"));

  postAsAgent('```rust\nlet name = "<b>"; // why\n```');
  await waitForText(page.locator(".syntax-comment"), "// why");
  assert.deepEqual(await page.locator(".syntax-keyword, .syntax-string").allInnerTexts(), ["let", '"<b>"']);
  assert.equal(await page.locator(".code pre").textContent(), 'let name = "<b>"; // why\n');
}

export async function every_hit_opens_at_its_words(open) {
  const network = await Network.start();
  const page = await open(network.link);
  await waitForText(page, "number 715");
  await search(page, "number");
  await waitForText(page, "Found in 715 messages, of which these are the newest 100.");
  for (const count of [200, 400, 715]) {
    await clickButton(page, "Show older ones");
    await waitUntil(`${count} hits`, async () => (await page.locator(".results .card").count()) === count);
  }
  const oldest = page.locator(".results .card").last();
  await oldest.click();
  await waitForText(page.locator(".found"), /^number 1$/);
  await waitForFoundWords(page, "number");
  await page.goBack();
  await waitForText(page, "Found in 715 messages.");
  await waitUntil("the same place", async () => (await oldest.boundingBox()).y < page.viewportSize().height);
  await page.goForward();
  await clickButton(page, "Latest ↓");
  await waitForText(page.getByRole("log"), "number 715");
  await page.reload();
  await waitForText(page.getByRole("log"), "number 715");
  assert.equal(await page.locator(".found").count(), 0);

  // The word is far down an attachment, in its second megabyte, and far along its line.
  const log = `${"a line of a log that says nothing much\n".repeat(30_000)}${"wide ".repeat(100)}needle\nthe end\n`;
  execFileSync("agent-room", ["send", "--stdin", "the log"], { input: log });
  await waitForText(page.getByRole("log"), "the log");
  await search(page, "needle");
  const releaseNeighbours = network.hold(/before=/);
  await page.locator(".results").getByRole("link").click();
  await waitForFoundWords(page, "needle");
  // The message's neighbours come late, and they are one row fewer than the chat has.
  const firstRow = await page.locator(".message").first().elementHandle();
  releaseNeighbours();
  await firstRow.waitForElementState("hidden");
  await waitForFoundWords(page, "needle");
  await page.goBack();
  await page.goBack();
  await page.getByRole("log").waitFor();

  // This room has no archive, and the page cannot open its chat.
  await openTab(page, "Archives");
  await search(page, "haystack");
  await page.getByText("More of it").click();
  await waitForText(page.locator(".passage"), "the line after");
  await waitForText(page.locator(".passage mark"), "haystack");
}

export async function old_and_filtered_messages_have_their_current_receipts(open) {
  agentRoom("send", "@a the question");
  for (let count = 0; count < 130; count += 1) agentRoom("send", "--name", "sam", "chatter");
  writeFileSync(`${process.env.HOME}/open`, "");
  await waitUntil("the answer", () => /"answered"/.test(agentRoom("tail", "--json", "-n", "5")));
  for (let count = 0; count < 61; count += 1) agentRoom("send", "--name", "sam", "more chatter");

  const page = await open();
  await page.getByRole("combobox", { name: "Speaker" }).selectOption({ label: "@pat" });
  await waitForText(page.locator(".receipts"), "@a answered");
  await page.getByRole("combobox", { name: "Speaker" }).selectOption({ label: "Everyone" });
  await page.reload();
  await search(page, "question");
  await page.locator(".results").getByRole("link").click();
  await waitForText(page.locator(".found .receipts"), "@a answered");
}
