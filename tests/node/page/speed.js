// The benchmark's part. It measures, and asserts nothing about time.

const FRAMES = 1200;
const PIXELS_A_FRAME = 120;

/** Runs in the page. Gives the length of each frame. */
async function scrollBack([frames, pixels]) {
  const [log, times] = [document.querySelector("[role=log]"), []];
  while (times.push(await new Promise(requestAnimationFrame)) <= frames) log.scrollTop -= pixels;
  return times.slice(1).map((time, place) => time - times[place]);
}

export async function speed(open) {
  const page = await open();
  const painted = () => document.querySelector(".message") && performance.now();
  const opens = [];
  while (opens.length < 5) {
    await page.reload({ waitUntil: "commit" });
    opens.push(await (await page.waitForFunction(painted)).jsonValue());
  }
  const frames = await page.evaluate(scrollBack, [FRAMES, PIXELS_A_FRAME]);
  const at = (samples, share) => samples.sort((a, b) => a - b)[Math.ceil(samples.length * share) - 1].toFixed(1);
  console.error(
    `opens in ${at(opens, 0.5)} ms; frames while scrolling: p50 ${at(frames, 0.5)}, p99 ${at(frames, 0.99)} ms`,
  );
}
