// Starts `levelwright view`, and works its page in headless Chromium as a user would.
// @ts-nocheck: tests have no annotations, but bench/viewer.mjs imports this.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { createRequire } from "node:module";
import { delimiter, join, resolve } from "node:path";
import process from "node:process";
import { createInterface } from "node:readline";
import { pathToFileURL } from "node:url";

const peers = process.env.LEVELWRIGHT_PEERS ?? "target/peers";
const { chromium } = createRequire(resolve(peers, "browser/index.js"))("playwright-core");

export const commandLine = process.argv.slice(2);

/** Only so that a test that hangs fails. */
const HANG_MS = 60_000;

export function startBrowser() {
  const executablePath = process.env.PATH.split(delimiter)
    .map((folder) => join(folder, "chromium"))
    .find(existsSync);
  return chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic", "--no-proxy-server"] });
}

export class Viewer {
  page;
  started;
  /** The page's errors, its breaches of the content security policy among them. */
  errors = [];
  /** The method of each request that it has sent. */
  sent = [];

  static async open(
    browser,
    program,
    args,
    { env = {}, size = [1000, 640], density = 1, watches = true, prepare = (page) => page } = {},
  ) {
    const viewer = new Viewer();
    const context = await browser.newContext({
      viewport: { width: size[0], height: size[1] },
      deviceScaleFactor: density,
      permissions: ["clipboard-read", "clipboard-write"],
    });
    const page = (viewer.page = await context.newPage());
    page.setDefaultTimeout(HANG_MS);
    page.on("pageerror", (error) => viewer.errors.push(error.stack));
    page.on("console", (message) => message.type() === "error" && viewer.errors.push(message.text()));
    if (watches)
      page.on("websocket", (socket) =>
        socket.on("framesent", ({ payload }) => viewer.sent.push(JSON.parse(payload).method)),
      );
    await prepare(page);

    viewer.started = Date.now();
    const options = { env: { ...process.env, ...env }, stdio: ["ignore", "pipe", "inherit"] };
    viewer.server = spawn(program, ["view", ...args, "--no-open", "--format", "json"], options);
    viewer.ended = once(viewer.server, "exit");
    process.once("exit", () => viewer.server.kill("SIGKILL"));
    const { value: line } = await createInterface(viewer.server.stdout)[Symbol.asyncIterator]().next();
    viewer.greeting = JSON.parse(line);
    await page.goto(pathToFileURL(viewer.greeting.launcher).href, { waitUntil: "commit" });
    await page.waitForSelector("#picture[aria-busy]");
    return viewer;
  }

  /** Waits until the picture is finished, and nothing else is under way. */
  async settle() {
    for (let count = -1; count !== this.sent.length;) {
      count = this.sent.length;
      await this.page.waitForSelector("#picture[aria-busy=false]");
      await this.page.waitForSelector("#busy[hidden]", { state: "attached" });
      await this.page.waitForTimeout(120);
    }
  }

  /** A point of the picture, by its share of the width and the height. */
  async point([across, down]) {
    const { x, y, width, height } = await this.page.locator("#picture").boundingBox();
    return [x + across * width, y + down * height];
  }

  async drag(from, to, { button = "left", steps = 6, beforeRelease } = {}) {
    const { mouse } = this.page;
    await mouse.move(...(await this.point(from)));
    await mouse.down({ button });
    await mouse.move(...(await this.point(to)), { steps });
    await beforeRelease?.();
    await mouse.up({ button });
    await this.settle();
  }

  async press(key) {
    await this.page.keyboard.press(key);
    await this.settle();
  }

  async click(name) {
    await this.page.getByRole("button", { name, exact: typeof name === "string" }).click();
    await this.settle();
  }

  /** Waits until the list has so many findings. */
  async expectCount(count) {
    const shown = count
      ? this.page.locator("#count", { hasText: new RegExp(`^${count}$`) })
      : this.page.locator("#no-findings");
    await shown.waitFor();
  }

  /** A digest of a layer's pixels, and how many of them are not transparent. */
  layer(name) {
    return this.page.evaluate(async (id) => {
      const { width, height } = document.getElementById(id);
      if (!width) return { covered: 0 };
      const copy = new OffscreenCanvas(width, height).getContext("2d");
      copy.drawImage(document.getElementById(id), 0, 0);
      const { data } = copy.getImageData(0, 0, width, height);
      const digest = new Uint32Array(await crypto.subtle.digest("SHA-1", data)).join();
      return { digest, covered: new Uint32Array(data.buffer).filter(Boolean).length };
    }, `layer-${name}`);
  }

  async timesDrawn(name) {
    return Number((await this.page.locator(`#drawn-${name}`).textContent()).replaceAll(",", ""));
  }

  /** Insists, since there may be unsaved edits. */
  async close() {
    await this.page.context().close();
    const insisting = setInterval(() => this.server.kill(), 50);
    await this.ended;
    clearInterval(insisting);
  }
}
