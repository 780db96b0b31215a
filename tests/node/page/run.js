// Plays one scenario in headless Chromium: node run.js NAME. tests/e2e/page.rs sets its room up first.

import assert from "node:assert/strict";
import { chromium } from "playwright-core";
import * as chat from "./chat.js";
import * as safety from "./safety.js";
import * as speed from "./speed.js";
import { room } from "./tools.js";
import * as work from "./work.js";

const browser = await chromium.launch({
  executablePath: process.env.CHROMIUM,
  env: { ...process.env, PATH: process.env.CHROMIUM_PATH },
  args: ["--host-resolver-rules=MAP sofa.test 127.0.0.1"],
});
const faults = [];

/** A browser of its own, on the page. */
async function open(link = room("web", "--no-open"), options = {}) {
  const page = await (await browser.newContext(options)).newPage();
  page.setDefaultTimeout(30_000);
  page.on("pageerror", (error) => faults.push(error.stack));
  page.on("console", (line) => /Content Security|Trusted/.test(line.text()) && faults.push(line.text()));
  await page.goto(link);
  return page;
}

try {
  await { ...chat, ...safety, ...speed, ...work }[process.argv[2]](open);
  assert.deepEqual(faults, []);
} catch (error) {
  for (const page of browser.contexts().flatMap((context) => context.pages())) {
    console.error((await page.locator("body").innerText()).slice(-1500), faults);
  }
  throw error;
} finally {
  await browser.close();
}
