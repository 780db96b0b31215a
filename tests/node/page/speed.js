// The benchmark's scenarios. They measure, and assert nothing about time.

import assert from "node:assert/strict";
import { existsSync, writeFileSync } from "node:fs";
import { agentRoom, goTo, messageBox, waitUntil } from "./tools.js";

const REPEATS = 5;
const FRAMES = 1200;
const PIXELS_PER_FRAME = 120;
/** The numbers of lines in the diff's files. */
const FILE_LENGTHS = [10_000, ...Array(25).fill(400)];
const TASK_COUNT = 2000;
/** The older tasks are closed. */
const QUEUED_TASK_COUNT = 100;

export async function speed_of_the_chat(open) {
  const page = await open();
  const opening = await timeOpening(page, ".message");
  console.error(`${opening}; ${await timeScrolling(page, -PIXELS_PER_FRAME)}`);
}

export async function speed_of_a_diff(open) {
  const page = await open();
  agentRoom("task", "new", "write the handlers");
  await waitUntil("the run to start", () => existsSync(`${process.env.HOME}/a.1`));
  for (const [index, length] of FILE_LENGTHS.entries()) writeFileSync(`handlers-${index}.js`, code(length));
  writeFileSync(`${process.env.HOME}/written`, "");
  agentRoom("task", "wait", "1");
  await goTo(page, "#task?number=1");

  const opening = await timeOpening(page, ".diff-block");
  const unfolding = await mainThreadTime(page, async () => {
    await page.evaluate(clickAll, ".file > button[aria-expanded=false], .file > p > button");
  });
  const text = await page.evaluate(() => document.querySelector(".changes").textContent);
  assert.equal(text.match(/export const/g).length, 20_000);
  const scrolling = await timeScrolling(page, PIXELS_PER_FRAME);
  const commenting = await medianMainThreadTime(page, async (round) => {
    const button = `.numbers[title="Comment on line ${round + 1}"]`;
    await page.evaluate((button) => document.querySelector(button).click(), button);
    await page.waitForFunction(() => document.activeElement.matches("textarea"));
  });
  console.error(
    `${opening}; ${scrolling}; main thread: ${unfolding.toFixed(0)} ms to unfold all, ${commenting} ms for a comment`,
  );
}

export async function speed_of_the_board(open) {
  const page = await open();
  await messageBox(page).waitFor();
  await page.evaluate(openTasks, { count: TASK_COUNT, queuedCount: QUEUED_TASK_COUNT });
  await goTo(page, "#tasks");

  const opening = await timeOpening(page, ".board .card");
  await page.evaluate(clickAll, ".column > button");
  await waitForCount(page, ".board .card", TASK_COUNT);
  const scrolling = await timeScrolling(page, PIXELS_PER_FRAME);
  const changing = await medianMainThreadTime(page, async (round) => {
    const number = TASK_COUNT - round;
    agentRoom("task", "cancel", String(number));
    await waitForCount(page, `.column:last-child [href="#task?number=${number}"]`, 1);
  });
  console.error(`${opening}; ${scrolling}; main thread: ${changing} ms when a task changes`);
}

function code(lineCount) {
  const line = (index) => `export const handler${index} = (request) => retry(${index}, "upload", request); // once\n`;
  return Array.from({ length: lineCount }, (_, index) => line(index)).join("");
}

/** This function runs in the page. The first task never ends, so the others wait for its folder. */
async function openTasks({ count, queuedCount }) {
  const { cancelTask, openTask } = await import("/web/tasks/routes.js");
  for (let number = 1; number <= count; number += 1) {
    await openTask(`Retry the upload of part ${number} when the server is restarting`, `key-${number}`, {});
    if (number > 1 && number <= count - queuedCount) await cancelTask(number);
  }
}

/** This function runs in the page. It clicks such a button in each frame, until none is left. */
async function clickAll(selector) {
  for (let button = document.querySelector(selector); button; button = document.querySelector(selector)) {
    button.click();
    await new Promise(requestAnimationFrame);
  }
}

/** A locator's search would take more of the main thread than what is measured. */
function waitForCount(page, selector, count) {
  const hasCount = ({ selector, count }) => document.querySelectorAll(selector).length === count;
  return page.waitForFunction(hasCount, { selector, count }, { polling: 250 });
}

/** Times reloads, up to the first frame that has such an element. */
async function timeOpening(page, selector) {
  const times = [];
  while (times.length < REPEATS) {
    await page.reload({ waitUntil: "commit" });
    const time = await page.waitForFunction((wanted) => document.querySelector(wanted) && performance.now(), selector);
    times.push(await time.jsonValue());
  }
  return `opens in ${percentile(times, 0.5)} ms`;
}

async function timeScrolling(page, pixelsPerFrame) {
  const scroller = page.locator(".scroller").filter({ visible: true });
  let frameTimes = [];
  const busyTime = await mainThreadTime(page, async () => {
    frameTimes = await scroller.evaluate(scroll, { frames: FRAMES, pixelsPerFrame });
  });
  const frames = `p50 ${percentile(frameTimes, 0.5)}, p99 ${percentile(frameTimes, 0.99)} ms`;
  return `frames while scrolling: ${frames}, ${(busyTime / FRAMES).toFixed(1)} ms of each on the main thread`;
}

/** This function runs in the page, and returns the length of each frame. */
async function scroll(scroller, { frames, pixelsPerFrame }) {
  const frameTimes = [];
  let previous = await new Promise(requestAnimationFrame);
  while (frameTimes.length < frames) {
    scroller.scrollTop += pixelsPerFrame;
    const now = await new Promise(requestAnimationFrame);
    frameTimes.push(now - previous);
    previous = now;
  }
  return frameTimes;
}

async function medianMainThreadTime(page, action) {
  const times = [];
  for (let round = 0; round < REPEATS; round += 1) times.push(await mainThreadTime(page, () => action(round)));
  return percentile(times, 0.5);
}

/** The milliseconds of CPU time that the page's main thread uses for an action, up to the frame that shows it. */
async function mainThreadTime(page, action) {
  const devtools = await page.context().newCDPSession(page);
  await devtools.send("Performance.enable", { timeDomain: "threadTicks" });
  await action();
  await page.evaluate(() => new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve))));
  const { metrics } = await devtools.send("Performance.getMetrics");
  await devtools.detach();
  return metrics.find(({ name }) => name === "TaskDuration").value * 1000;
}

function percentile(samples, fraction) {
  const sorted = [...samples].sort((a, b) => a - b);
  return sorted[Math.ceil(sorted.length * fraction) - 1].toFixed(1);
}
