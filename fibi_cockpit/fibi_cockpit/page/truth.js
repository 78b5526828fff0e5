// Shows the simulated home, the true path and the score. A real blimp has none of these.

import { Chart, readTrueGrid } from "./chart.js";
import { $, write } from "./dom.js";

const PATH_STEP_M = 0.1;
const PATH_POINTS = 5000;

let walls = null;

export function onWalls(message) {
  walls = readTrueGrid(message);
}

export function showTruth({ truth, score }) {
  const [distance, contacts, coverage] = score ?? [];
  write($("score"), score ? `${distance.toFixed(0)} m, ${contacts} contacts, ${(100 * coverage).toFixed(0)}% coverage` : "");
  if (!(walls && truth)) return;
  $("truth-card").hidden = false;
  const [x, y] = truth;
  const [lastX, lastY] = walls.path.at(-1) ?? [Infinity, 0];
  if (Math.hypot(x - lastX, y - lastY) > PATH_STEP_M) walls.path.push([x, y]);
  if (walls.path.length > PATH_POINTS) walls.path.shift();
  const chart = new Chart($("truth"), walls, [truth]);
  chart.path(walls.path, "accent");
  chart.blimp(truth);
}
