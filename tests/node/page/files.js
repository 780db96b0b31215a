// Attaching screenshots and other files to a message.

import assert from "node:assert/strict";
import { readFileSync, readdirSync } from "node:fs";
import { assertAccessible } from "./axe.js";
import { Network } from "./network.js";
import { agentRoom, clickButton, messageBox, sendMessage, waitForText, waitUntil } from "./tools.js";

const LOG = Buffer.from("error: the button is cut off\n");
const BINARY = Buffer.from([0, 255, 1, 254]);

export async function files_are_pasted_dropped_and_chosen(open) {
  const page = await open();
  await waitForText(page, "@a idle");
  const screenshot = await page.screenshot();
  await page.context().grantPermissions(["clipboard-read", "clipboard-write"]);
  await page.evaluate(copyImage, [...screenshot]);
  await messageBox(page).press("ControlOrMeta+V");
  await clickButton(page, "Remove image.png");

  // The clipboard encodes an image anew, so this file, whose bytes are compared, does not go through it.
  await transfer(messageBox(page), "paste", "shot.png", screenshot);
  await transfer(page.locator(".timeline"), "drop", "build.log", LOG);
  await choose(page, { "wrong.txt": LOG, "<b>core.bin": BINARY, "huge.bin": Buffer.alloc(16 * 1024 * 1024 + 1) });
  await waitForText(page, "huge.bin was not attached: a file can have at most 16 MB.");
  await clickButton(page, "Remove wrong.txt");
  await waitForChips(page, ["shot.png", "build.log", "<b>core.bin"]);
  await page.locator(".composer canvas").first().waitFor();
  await assertAccessible(page);

  await messageBox(page).press("Enter");
  await waitForText(page, "Write a message to go with the files");
  await sendMessage(page, "/rules");
  await waitForText(page.locator(".command-output"), /rule|allow/);
  await waitForChips(page, ["shot.png", "build.log", "<b>core.bin"]);
  assert.equal(storedFileCount(), 0);

  await sendMessage(page, "@a what is wrong?");
  await waitForText(page, "read in turn 1");
  assert.deepEqual(["shot.png", "build.log", "_b_core.bin"].map(agentsCopy), [screenshot, LOG, BINARY]);
  await waitForChips(page, []);
  const image = page.getByRole("img", { name: "shot.png" });
  await waitUntil("the image", () => image.evaluate((image) => image.naturalWidth === innerWidth));
  await assertAccessible(page);
  const [download] = await Promise.all([
    page.waitForEvent("download"),
    page.getByRole("link", { name: "build.log" }).click(),
  ]);
  assert.deepEqual([download.suggestedFilename(), readFileSync(await download.path())], ["build.log", LOG]);
  await waitUntil("the browser to drop its copies", async () => (await page.evaluate(countBrowsersFiles)) === 0);

  await choose(page, Object.fromEntries([...Array(11).keys()].map((n) => [`${n + 1}.txt`, LOG])));
  await waitForText(page, "11.txt was not attached: a message can have at most 10 files.");
}

export async function files_outlast_a_cut_network_and_a_refused_upload(open) {
  const network = await Network.start();
  const page = await open(network.link);
  await waitForText(page, "@a idle");
  network.cut();
  await choose(page, { "build.log": LOG });
  await sendMessage(page, "@a first");
  await waitForText(page.locator(".pending"), "Attached: build.log");
  await choose(page, { "core.bin": BINARY });
  await waitUntil("the browser to store both", async () => (await page.evaluate(countBrowsersFiles)) === 2);

  // Another tab finds the message that waits, and the file for the next one.
  const context = page.context();
  const address = page.url();
  await page.close();
  network.mend();
  const stopLosing = network.loseAnswers(/^POST .*messages/);
  const next = await context.newPage();
  await next.goto(address);
  await waitForText(next, "read in turn 1");
  stopLosing();
  await waitForChips(next, ["core.bin"]);

  network.answerOnce(/^POST .*files/, 500, { error: "the disk is full" });
  await sendMessage(next, "@a second");
  await waitForText(next, "Nothing was sent. core.bin was not uploaded: the disk is full");
  await waitForChips(next, ["core.bin"]);
  // A proxy's refusal is not JSON.
  network.answerOnce(/^POST .*files/, 413, undefined);
  await messageBox(next).press("Enter");
  await waitForText(next, "core.bin was not uploaded: That is too large for the proxy");

  // The upload arrives, and the message only at its second try.
  network.answerOnce(/^POST .*messages/, 503, { error: "not ready" });
  await messageBox(next).press("Enter");
  await waitForText(next, "read in turn 2");
  assert.deepEqual(["build.log", "core.bin"].map(agentsCopy), [LOG, BINARY]);
  assert.deepEqual(messagesWithFiles(), ["@a first: build.log", "@a second: core.bin"]);
  assert.equal(storedFileCount(), 2);
}

/** This function runs in the page. */
function copyImage(bytes) {
  const image = new Blob([new Uint8Array(bytes)], { type: "image/png" });
  return navigator.clipboard.write([new ClipboardItem({ "image/png": image })]);
}

/** Gives an element a file as a paste or a drop does. */
function transfer(element, type, name, content) {
  return element.evaluate(
    (element, { type, name, bytes }) => {
      const data = new DataTransfer();
      data.items.add(new File([new Uint8Array(bytes)], name));
      const event = new Event(type, { bubbles: true, cancelable: true });
      element.dispatchEvent(Object.assign(event, { [type === "paste" ? "clipboardData" : "dataTransfer"]: data }));
    },
    { type, name, bytes: [...content] },
  );
}

/** `files` has each file's content under its name. */
async function choose(page, files) {
  const [chooser] = await Promise.all([page.waitForEvent("filechooser"), clickButton(page, "Attach files")]);
  await chooser.setFiles(Object.entries(files).map(([name, buffer]) => ({ name, buffer, mimeType: "text/plain" })));
}

function waitForChips(page, names) {
  const chips = page.locator(".composer .file-name");
  return waitUntil(`the files ${names}`, async () => String(await chips.allTextContents()) === String(names));
}

function agentsCopy(name) {
  return readFileSync(`${process.env.HOME}/got-${name}`);
}

function messagesWithFiles() {
  const lines = agentRoom("tail", "--json", "-n", "100").split("\n");
  const messages = lines.map((line) => JSON.parse(line).message).filter((message) => message?.files);
  return messages.map(({ content, files }) => `${content}: ${files.map((file) => file.name)}`);
}

/** How many files the room has on its disk. */
function storedFileCount() {
  const paths = readdirSync(`${process.env.HOME}/.agent-room`, { recursive: true });
  return paths.filter((path) => /^attachments\/.*\/files\/[^/]+$/.test(path)).length;
}

/** This function runs in the page. */
function countBrowsersFiles() {
  return new Promise((resolve) => {
    indexedDB.open("agent-room").onsuccess = ({ target }) => {
      target.result.transaction("files").objectStore("files").count().onsuccess = ({ target }) =>
        resolve(target.result);
    };
  });
}
