// Times what a user of the viewer feels, in headless Chromium. It saves nothing.
// Usage: node bench/viewer.mjs LEVELWRIGHT LEVEL...

import { Viewer, commandLine, startBrowser } from "../daemon/tests/view/driver.mjs";

/** @typedef {{ end: number, duration: number, layers: { layer: string, size: number[] }[] }} Shown */
/** @typedef {Promise<Record<string, number | string>>} Figures */

const [program, ...levels] = commandLine;
/** @param {number[]} values */
const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

/** Records, in the page, when the user last did something and when each frame was shown. */
function observe() {
  const observed = Object.assign(window, { shown: /** @type {Shown[]} */ ([]), acted: 0 });
  for (const kind of ["pointermove", "click"]) {
    addEventListener(kind, ({ timeStamp }) => (observed.acted = timeStamp), { capture: true });
  }
  new PerformanceObserver((list) => {
    for (const { startTime, duration, detail } of /** @type {PerformanceMeasure[]} */ (list.getEntries())) {
      observed.shown.push({ end: startTime + duration, duration, layers: detail });
    }
  }).observe({ type: "measure" });
}

/**
 * The frames that are shown during `work`.
 * @param {Viewer} viewer
 * @param {() => Promise<unknown>} work
 * @returns {Promise<Shown[]>}
 */
async function framesOf({ page }, work) {
  await page.evaluate("shown = []");
  await work();
  return page.evaluate("shown");
}

/**
 * Milliseconds from the input that `act` makes until the scene shows its effect.
 * @param {Viewer} viewer
 * @param {() => Promise<unknown>} act
 * @returns {Promise<number>}
 */
async function latency(viewer, act) {
  const shown = `shown.find(({ layers, end, duration }) => layers[0].layer === "scene" && end - duration >= acted)?.end - acted`;
  await framesOf(viewer, act);
  for (;;) {
    const waited = await viewer.page.evaluate(shown);
    if (waited) return waited;
    await viewer.page.waitForTimeout(20);
  }
}

/** @param {Shown[]} frames */
const period = (frames) => median(frames.slice(1).map(({ end }, at) => end - frames[at].end));

/** @type {(viewer: Viewer) => Figures} */
async function opening(viewer) {
  const [frames, origin] = await viewer.page.evaluate("[shown, performance.timeOrigin]");
  const [first, fine] = [frames[0], frames.at(-1)].map(({ end }) => origin + end - viewer.started);
  const idle = await framesOf(viewer, () => viewer.page.waitForTimeout(1000));
  return { "first frame": first, "first fine frame": fine, "frames in an idle second": idle.length };
}

/** @type {(viewer: Viewer) => Figures} */
async function dragging(viewer) {
  const [{ mouse }, [x, y]] = [viewer.page, await viewer.point([0.5, 0.5])];
  await mouse.move(x, y);
  await mouse.down();
  const frames = await framesOf(viewer, async () => {
    for (let step = 1, end = Date.now() + 3000; Date.now() < end; step++) await mouse.move(x + 60 * Math.sin(step / 9), y);
  });
  await mouse.move(x, y);
  const last = await framesOf(viewer, () => mouse.up().then(() => viewer.settle()));
  return {
    "a frame of a drag": period(frames),
    "its width in pixels": median(frames.map(({ layers }) => layers[0].size[0])),
    "a fine frame": last[last.length - 1].duration,
  };
}

/** @type {(viewer: Viewer) => Figures} */
async function listing(viewer) {
  const { page } = viewer;
  if (!(await page.locator("#repairs").isVisible())) return {};
  const jumps = await page.evaluate(async () => {
    const list = /** @type {HTMLElement} */ (document.getElementById("list"));
    const times = [];
    for (let jump = 1; jump <= 15; jump++) {
      const start = performance.now();
      list.scrollTop = ((jump * 0.618) % 1) * list.scrollHeight;
      list.dispatchEvent(new Event("scroll"));
      while (list.querySelector(".waiting")) await new Promise((resolve) => setTimeout(resolve));
      times.push(performance.now() - start);
      await new Promise(requestAnimationFrame);
    }
    list.scrollTop = 0;
    return times;
  });
  const rows = await page.locator("#count").textContent();
  await page.locator(".row:not(.waiting)").first().click();
  await viewer.settle();
  const one = await latency(viewer, () => page.locator("#repairs button").first().click());
  await viewer.press("a");
  const all = await latency(viewer, () => page.locator("#repairs .primary").click());
  return { findings: rows, "a jump in the list": median(jumps), "fixing one": one, "fixing all": all };
}

/** @type {(viewer: Viewer) => Figures} */
async function stroking(viewer) {
  const { page } = viewer;
  /** @type {Awaited<Figures>} */
  const figures = {};
  if (!(await page.locator("#tools").isVisible())) return {};
  for (const [tool, down] of [["Paint", 0.4], ["Raise", 0.6]]) {
    await viewer.click(tool);
    if (tool === "Paint") await page.getByRole("radio").last().click();
    const [x, y] = await viewer.point([0.3, down]);
    /** @type {number[]} */
    const times = [];
    await page.mouse.move(x, y);
    await latency(viewer, () => page.mouse.down());
    const frames = await framesOf(viewer, async () => {
      for (let step = 1; step <= 15; step++) times.push(await latency(viewer, () => page.mouse.move(x + 24 * step, y)));
      if (tool === "Raise") await page.waitForTimeout(1000);
    });
    await page.mouse.up();
    await viewer.settle();
    // Raising goes on while the pointer rests, so no frame belongs to one move.
    figures[tool === "Paint" ? "a paint stroke to pixels" : "a frame of sculpting"] =
      tool === "Paint" ? median(times) : median(frames.map(({ duration }) => duration));
  }
  return figures;
}

/** @type {(viewer: Viewer) => Figures} */
async function playing(viewer) {
  if (!(await viewer.page.locator("#timeline").isVisible())) return {};
  await viewer.page.keyboard.press("Space");
  const frames = await framesOf(viewer, () => viewer.page.waitForTimeout(3000));
  await viewer.press("Space");
  return { "a frame of animation": period(frames) };
}

const browser = await startBrowser();
for (const level of levels) {
  /** @param {Viewer["page"]} page */
  const prepare = (page) => page.addInitScript(observe);
  const viewer = await Viewer.open(browser, program, [level], { size: [1440, 860], watches: false, prepare });
  console.log(`${level}, in milliseconds`);
  for (const part of [opening, dragging, playing, stroking, listing]) {
    await viewer.settle();
    for (const [name, figure] of Object.entries(await part(viewer))) {
      console.log(`  ${name.padEnd(28)}${typeof figure === "number" ? Math.round(figure) : figure}`);
    }
  }
  await viewer.close();
}
await browser.close();
