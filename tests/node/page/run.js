// Plays one scenario in headless Chromium: node run.js NAME. tests/e2e/page.rs sets its room up first.

import assert from "node:assert/strict";
import { chromium } from "playwright-core";
import * as accessibility from "./accessibility.js";
import * as chat from "./chat.js";
import * as connection from "./connection.js";
import * as reading from "./reading.js";
import * as review from "./review.js";
import * as safety from "./safety.js";
import * as speed from "./speed.js";
import * as tasks from "./tasks.js";
import * as team from "./team.js";
import * as text from "./text.js";
import { TIMEOUT_MS, agentRoom } from "./tools.js";

const SCENARIOS = {
  ...accessibility,
  ...chat,
  ...connection,
  ...reading,
  ...review,
  ...safety,
  ...speed,
  ...tasks,
  ...team,
  ...text,
};

const browser = await chromium.launch({
  executablePath: process.env.CHROMIUM,
  env: { ...process.env, PATH: process.env.CHROMIUM_PATH },
  args: ["--host-resolver-rules=MAP sofa.test 127.0.0.1"],
});
const pageErrors = [];

/** Opens the link in a new browser context, which has its own cookies. */
async function open(link = agentRoom("web", "--no-open"), options = {}) {
  const context = await browser.newContext(options);
  context.setDefaultTimeout(TIMEOUT_MS);
  context.on("weberror", (error) => pageErrors.push(error.error().stack));
  context.on("console", (line) => {
    const isPolicyViolation = /Content Security|Trusted/.test(line.text());
    if (isPolicyViolation) pageErrors.push(line.text());
  });
  const page = await context.newPage();
  await page.goto(link);
  return page;
}

try {
  const scenario = SCENARIOS[process.argv[2]];
  await scenario(open);
  assert.deepEqual(pageErrors, []);
} catch (error) {
  for (const page of browser.contexts().flatMap((context) => context.pages())) {
    const text = await page.locator("body").innerText();
    console.error(text.slice(-1500), pageErrors);
  }
  throw error;
} finally {
  await browser.close();
}
