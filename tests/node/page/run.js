// Plays one scenario in a headless browser: node run.js NAME. tests/e2e/page.rs sets its room up first.

import assert from "node:assert/strict";
import { chromium } from "playwright-core";
import * as accessibility from "./accessibility.js";
import * as chat from "./chat.js";
import * as connection from "./connection.js";
import * as files from "./files.js";
import * as hub from "./hub.js";
import * as mainPaths from "./main-paths.js";
import * as picture from "./picture.js";
import * as reading from "./reading.js";
import * as review from "./review.js";
import * as safety from "./safety.js";
import * as speed from "./speed.js";
import * as starting from "./starting.js";
import * as tasks from "./tasks.js";
import * as team from "./team.js";
import * as text from "./text.js";
import { TIMEOUT_MS, agentRoom } from "./tools.js";

const SCENARIOS = {
  ...accessibility,
  ...chat,
  ...connection,
  ...files,
  ...hub,
  ...mainPaths,
  ...picture,
  ...reading,
  ...review,
  ...safety,
  ...speed,
  ...starting,
  ...tasks,
  ...team,
  ...text,
};

const browser = await launchBrowser();
const pageErrors = [];

/** In either browser, the name `sofa.test` leads to loopback. */
async function launchBrowser() {
  const { CHROMIUM, FIREFOX, SYSTEM_PATH } = process.env;
  const env = { ...process.env, PATH: SYSTEM_PATH };
  if (FIREFOX) {
    // The channel drives an ordinary Firefox, by WebDriver BiDi. This is an older Playwright, because the newer ones
    // send `emulation.setMediaFeaturesOverride`, which Firefox 153 does not know.
    const { firefox } = await import("playwright-for-firefox");
    const firefoxUserPrefs = { "network.dns.localDomains": "sofa.test" };
    return firefox.launch({ channel: "moz-firefox", executablePath: FIREFOX, env, firefoxUserPrefs });
  }
  return chromium.launch({ executablePath: CHROMIUM, env, args: ["--host-resolver-rules=MAP sofa.test 127.0.0.1"] });
}

/** Opens the link in a new browser context, which has its own cookies. */
async function open(link = agentRoom("web", "--no-open"), options = {}) {
  const context = await browser.newContext(options);
  context.setDefaultTimeout(TIMEOUT_MS);
  context.on("weberror", (error) => pageErrors.push(error.error().stack));
  context.on("console", (line) => {
    const isPolicyViolation = /Content.Security|Trusted/.test(line.text());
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
