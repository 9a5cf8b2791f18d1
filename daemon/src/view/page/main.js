// Puts the page together. It holds no rule and no geometry: it asks the server, and shows the answers.

import { showBrushes } from "./brushes.js";
import { make, part } from "./dom.js";
import { showFilters } from "./filters.js";
import { Findings } from "./findings.js";
import { connect } from "./gate.js";
import { showHeader } from "./header.js";
import { inspect } from "./inspector.js";
import { listenToKeys } from "./keys.js";
import { Level } from "./level.js";
import { showLook } from "./look.js";
import { Merge } from "./merge.js";
import { navigate } from "./navigation.js";
import { ask, complain } from "./notices.js";
import { Picture } from "./picture.js";
import { showPins } from "./pins.js";
import { offerRepairs } from "./repairs.js";
import { showHints, showStatus } from "./status.js";
import { Strokes } from "./stroke.js";
import { Timeline } from "./timeline.js";

const tabs = [...part("tabs").querySelectorAll("button")];
const panelOf = (/** @type {Element} */ tab) => part(tab.getAttribute("aria-controls") ?? "");

/** @param {string} id */
function showPanel(id) {
  for (const tab of tabs) {
    panelOf(tab).hidden = panelOf(tab).id !== id;
    tab.ariaSelected = `${!panelOf(tab).hidden}`;
  }
}

function mourn() {
  const advice = "Run “levelwright view” again to go on. If it is still running, reload this page.";
  ask("The viewer has stopped", [make("p", {}, advice)], {});
}

async function start() {
  const connection = await connect();
  connection.closed.then(mourn);
  const level = await Level.open(connection);
  // Only a world with tile terrain has this.
  const map = await level.call("terrain/info").catch(() => null);
  const picture = new Picture(level);
  const findings = new Findings(level, picture);
  navigate(level, picture, (id) => findings.reveal(id));
  showFilters(level, findings, () => showPanel("findings"));
  offerRepairs(level, findings, !map);
  inspect(level);
  showHeader(level);
  showPins(picture);
  showStatus(level, picture);
  showLook(level, picture, () => showPanel("look"));
  showHints(false);
  new Timeline(picture);
  if (map) {
    const brush = showBrushes(level);
    new Strokes(level, picture, brush, map.tile_size);
    brush.watch(({ tool }) => showHints(tool !== "select"));
    tabs[1].hidden = true;
  } else {
    new Merge(level, picture);
  }
  listenToKeys();
}

// Whatever the user started and the server refused ends up here.
addEventListener("unhandledrejection", (event) => {
  event.preventDefault();
  complain(event.reason);
});
for (const tab of tabs) tab.onclick = () => showPanel(panelOf(tab).id);
showPanel("findings");
start();
