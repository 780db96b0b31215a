// The benchmark's scenario. It measures, and asserts nothing about time.

const RELOADS = 5;
const FRAMES = 1200;
const PIXELS_PER_FRAME = 120;

export async function speed(open) {
  const page = await open();
  const openingTimes = [];
  while (openingTimes.length < RELOADS) {
    await page.reload({ waitUntil: "commit" });
    const time = await page.waitForFunction(timeIfMessageIsShown);
    openingTimes.push(await time.jsonValue());
  }
  const frameTimes = await page.evaluate(scrollBack, { frames: FRAMES, pixelsPerFrame: PIXELS_PER_FRAME });
  const scrolling = `p50 ${percentile(frameTimes, 0.5)}, p99 ${percentile(frameTimes, 0.99)} ms`;
  console.error(`opens in ${percentile(openingTimes, 0.5)} ms; frames while scrolling: ${scrolling}`);
}

/** This function runs in the page. */
function timeIfMessageIsShown() {
  return document.querySelector(".message") && performance.now();
}

/** This function runs in the page, and returns the length of each frame. */
async function scrollBack({ frames, pixelsPerFrame }) {
  const log = document.querySelector("[role=log]");
  const frameTimes = [];
  let previous = await new Promise(requestAnimationFrame);
  while (frameTimes.length < frames) {
    log.scrollTop -= pixelsPerFrame;
    const now = await new Promise(requestAnimationFrame);
    frameTimes.push(now - previous);
    previous = now;
  }
  return frameTimes;
}

function percentile(samples, fraction) {
  const sorted = [...samples].sort((a, b) => a - b);
  return sorted[Math.ceil(sorted.length * fraction) - 1].toFixed(1);
}
