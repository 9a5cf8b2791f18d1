// Usage: node stories.mjs STORY LEVELWRIGHT LEVEL. browser.rs makes the levels, and checks what was saved.

import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { Viewer, commandLine, startBrowser } from "./driver.mjs";

const [story, program, level] = commandLine;

async function terrain(viewer) {
  const { page } = viewer;
  await viewer.expectCount(0);
  await viewer.settle();
  const flat = await viewer.layer("scene");
  const idle = viewer.sent.length;
  await page.waitForTimeout(400);
  assert.deepEqual(viewer.sent.slice(idle), [], "an idle page asks for nothing");

  // Lower the ground from under the middle row of oaks, which stay behind.
  await viewer.click("Lower");
  await page.getByRole("switch", { name: "Plants follow" }).uncheck();
  await viewer.drag([0.35, 0.42], [0.65, 0.42]);
  await page.locator("#unsaved").waitFor();
  const count = await page.locator("#count").textContent();
  assert.match(await page.locator(".row").first().textContent(), /^Oak #\d+floats .* above the ground/);
  const [lowered, marks] = [await viewer.layer("scene"), await viewer.layer("findings")];
  assert.ok(count >= 2 && marks.covered > 0 && lowered.digest !== flat.digest);

  await viewer.click(`Fix all ${count}`);
  await viewer.expectCount(0);
  assert.equal((await viewer.layer("findings")).covered, 0);
  await viewer.click("Undo");
  await viewer.expectCount(count);
  assert.deepEqual([await viewer.layer("scene"), await viewer.layer("findings")], [lowered, marks]);
  await viewer.press("Control+z");
  await viewer.expectCount(0);
  assert.deepEqual(await viewer.layer("scene"), flat, "a whole drag is one step");

  await viewer.drag([0.4, 0.6], [0.5, 0.6], { beforeRelease: () => page.keyboard.press("Escape") });
  assert.deepEqual(await viewer.layer("scene"), flat, "a stroke that is dropped leaves nothing");
  await page.getByRole("switch", { name: "Plants follow" }).check();
  await viewer.drag([0.35, 0.42], [0.65, 0.42]);
  await viewer.expectCount(0);
  await page.keyboard.press("b");
  await page.getByRole("radio", { name: "rock" }).click();
  await viewer.drag([0.5, 0.6], [0.7, 0.7]);

  const warning = page.waitForEvent("dialog");
  page.evaluate(() => location.reload());
  assert.equal((await warning).type(), "beforeunload");
  await (await warning).dismiss();
  await page.keyboard.press("Control+s");
  await page.getByText("Saved isle.lwmap.").waitFor();
  await page.locator("#unsaved").waitFor({ state: "hidden" });
}

async function findings(viewer) {
  const { page } = viewer;
  await viewer.expectCount(4);
  assert.ok(!page.url().includes("#"), "the token is taken out of the address");
  const fir = page.getByRole("option", { name: "Fir <img src=x onerror=alert(1)>" });
  await fir.click();
  await viewer.settle();
  await page.keyboard.press("Escape");
  await page.mouse.click(...(await viewer.point([0.5, 0.5])));
  await fir.and(page.locator("[aria-selected=true]")).waitFor();
  assert.equal(await page.locator("aside img").count(), 0);

  await viewer.drag([0.1, 0.5], [0.9, 0.5], { button: "right" });
  await page.locator(".arrow").click();
  await page.locator(".pin").waitFor();
  await viewer.click("Accept");
  await viewer.expectCount(3);
  await viewer.click(/^buried/i);
  await viewer.expectCount(1);
  await page.locator(".row").hover();
  await page.locator(".row").getByRole("button", { name: "Fix" }).click();
  await page.getByText("Nothing matches").waitFor();
  await viewer.click(/^buried/i);
  await page.locator(".row").first().click();
  await page
    .locator(".row")
    .last()
    .click({ modifiers: ["Shift"] });
  await page.getByText("2 selected").waitFor();
  await page.keyboard.press("x");
  await viewer.expectCount(0);

  await viewer.press("a");
  for (const gesture of [() => viewer.drag([0.3, 0.3], [0.4, 0.35]), () => page.mouse.wheel(0, -100)]) {
    const before = await viewer.layer("scene");
    await gesture();
    await viewer.settle();
    assert.notDeepEqual(await viewer.layer("scene"), before);
  }
  await page.mouse.click(...(await viewer.point([0.7, 0.6])));
  await page.locator("#inspector").getByText("Terrain").waitFor();
  await page.getByLabel("Y", { exact: true }).fill("-5");
  await page.keyboard.press("Enter");
  await viewer.expectCount(9);
  await viewer.click("Undo");
}

async function merging(viewer) {
  const { page } = viewer;
  await page.getByRole("tab", { name: "Merge" }).click();
  const plain = await viewer.layer("scene");
  await viewer.click("Preview a merge");
  assert.match(await page.locator(".figures").textContent(), /^5draws before3draws after$/);
  assert.notDeepEqual(await viewer.layer("scene"), plain);
  await viewer.press("Escape");
  assert.deepEqual(await viewer.layer("scene"), plain);
  await viewer.click("Preview a merge");
  await viewer.click("Keep the merge");
  await viewer.click("Save");
}

async function character(viewer) {
  const { page } = viewer;
  await page.keyboard.press("Space");
  const drawn = (times) =>
    page.waitForFunction((least) => document.getElementById("drawn-motion").value >= least, times);
  await drawn(2);
  const [scenes, motions] = [await viewer.timesDrawn("scene"), await viewer.timesDrawn("motion")];
  await drawn(motions + 4);
  await viewer.press("Space");
  assert.equal(await viewer.timesDrawn("scene"), scenes, "playing leaves the scene alone");

  await page.getByRole("tab", { name: "Look" }).click();
  const bare = await viewer.layer("motion");
  await viewer.click("Outline");
  assert.ok((await viewer.layer("motion")).covered > bare.covered);
  await viewer.click("Shader");
  await page.getByLabel("Shader", { exact: true }).last().fill("fn shade(");
  await page.keyboard.press("Escape");
  await page.getByRole("alert").getByText("not valid").waitFor();
  await page.getByRole("button", { name: "Remove" }).last().click();
  await page.getByRole("alert").waitFor({ state: "hidden" });
  await viewer.click("Copy for levelwright.toml");
  writeFileSync("levelwright.toml", await page.evaluate(() => navigator.clipboard.readText()));
}

async function blind(viewer) {
  const { page } = viewer;
  await page.getByText("No graphics adapter was found").waitFor();
  await viewer.expectCount("100,004");
  await page.locator("#list").hover();
  await page.mouse.wheel(0, 1e7);
  await page.getByRole("option", { name: "Aspens #2 is buried" }).waitFor();
  assert.ok((await page.locator(".row").count()) < 30);
  await page.keyboard.press("/");
  await page.keyboard.type("spen");
  await viewer.click("Fix all 3");
  await page.getByText("Fixed 3 findings.").waitFor();
  await viewer.click("Save");
  await page.getByText("Saved level.glb.").waitFor();

  // A tab that did not come by the link is asked for the token.
  const other = await page.context().newPage();
  await other.goto(page.url());
  await other.getByLabel("Token").fill(readFileSync(viewer.greeting.tokenFile, "utf8"));
  await other.keyboard.press("Enter");
  await other.getByText("100,001").first().waitFor();
  viewer.server.kill();
  await page.getByText("The viewer has stopped").waitFor();
}

const stories = { terrain: [terrain], level: [findings, merging, character], blind: [blind] };
const browser = await startBrowser();
const viewer = await Viewer.open(browser, program, [level], {
  env: story === "blind" ? { WGPU_BACKEND: "gl" } : {},
});
try {
  for (const part of stories[story]) await part(viewer);
  assert.equal(await viewer.page.locator(".notice.bad").count(), 0);
} finally {
  assert.deepEqual(viewer.errors, []);
  await viewer.close();
  await browser.close();
}
