// Shows the blimp's own map and its places, and sends it where a tap or a key says.

import { Chart, readOwnGrid } from "./chart.js";
import { $, DOUBLE_TAP_MS, make, onToggle, write } from "./dom.js";
import { releaseControls } from "./drive.js";
import { Note } from "./notes.js";

const TAP_RADIUS_PX = 20;
const CURSOR_STEP_M = 0.25;
const CURSOR_KEYS = { ArrowRight: [1, 0], ArrowLeft: [-1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };
const NO_NAVIGATION = { places: [], plan: [], journey: "" };
const MOTORS_OFF = { ok: false, text: "The motors are off. Choose a mode that flies, such as Hold." };

const canvas = $("map");
export const mapNote = new Note($("map-note"));
let grid = null;
let chart = null;
let flight = null;
let navigation = NO_NAVIGATION;
let listed = "";
let newsCount = null;
let cursor = null;
let tappedAt = -Infinity;

// While the blimp is lost, the places of its saved map have no position.
const located = () => navigation.places.filter(([, x, y]) => x != null && y != null);

export function onGrid(message) {
  grid = readOwnGrid(message);
}

// The words with which a journey ends go to the map, and to the `reply` note too.
export function showPlaces(status, reply) {
  ({ flight, navigation = NO_NAVIGATION } = status);
  const { pose, lost, error_m: error, journey, news: [count, news] = [null] } = navigation;
  if (newsCount !== null && count > newsCount) [mapNote, reply].forEach((note) => note.show({ ok: true, text: news }));
  newsCount = count ?? newsCount; // So that an arrival during a lost link is told afterwards.
  write($("fix"), pose && !lost && error != null ? `±${error.toFixed(1)} m` : "");
  write($("map-banner"), lost ? "Lost: the blimp has not yet found its position on the saved map." : pose ? "" : "No map");
  $("map-banner").classList.toggle("warning", Boolean(lost));
  write($("journey"), journey);
  $("patrol-pictures").ariaPressed = Boolean(navigation.takes_pictures);
  showList();
  draw();
}

function showList() {
  const names = navigation.places.map(([name]) => name);
  if (listed !== names.join()) { // No name holds a comma.
    listed = names.join();
    const button = (name) => make("button", { title: `Fly to ${name}`, onclick: () => fly("goto", name) }, name);
    $("places").replaceChildren(...names.map(button));
    $("place-names").replaceChildren(...names.filter((name) => name !== "home").map((value) => make("option", { value })));
  }
  for (const button of $("places").children) button.ariaPressed = isDestination(button.textContent);
}

const isDestination = (name) => flight?.mode === "home" ? name === "home" : Boolean(flight?.places.includes(name));

function draw() {
  const { pose, plan, error_m: error } = navigation;
  chart = null;
  if (!pose) return;
  chart = new Chart(canvas, grid, [pose, ...located().map(([, ...point]) => point)]);
  chart.ruler();
  chart.path(plan, "good");
  chart.blimp(pose, error ?? 0);
  for (const [name, ...point] of located()) chart.place(name, point, isDestination(name));
  if (flight?.goal.length) chart.cross(flight.goal, "good");
  if (cursor) chart.cross(cursor, "accent");
}

function fly(...command) {
  releaseControls();
  mapNote.ask(...command);
}

// Unlike a button, a picture is easily tapped by mistake. So it never starts the motors.
function flyToPixel([x, y]) {
  if (flight?.mode === "idle") return mapNote.show(MOTORS_OFF);
  const gap = ([, ...point]) => Math.hypot(...chart.toPixels(point).map((value, axis) => value - [x, y][axis]));
  const [nearest] = located().filter((place) => gap(place) < TAP_RADIUS_PX).sort((a, b) => gap(a) - gap(b));
  if (nearest) fly("goto", nearest[0]);
  else fly("goal", ...chart.toMetres([x, y]));
}

export function askWhere() {
  mapNote.show({ ok: true, text: "Tap a place, or a spot on the map, to fly there." });
  $("map-card").scrollIntoView({ block: "nearest" });
}

// A click gives it no focus, so that the arrows still drive afterwards.
canvas.onmousedown = (event) => {
  event.preventDefault();
  document.activeElement.blur();
};
canvas.onclick = ({ offsetX, offsetY, timeStamp }) => {
  if (chart && timeStamp - tappedAt > DOUBLE_TAP_MS) flyToPixel([offsetX, offsetY]);
  tappedAt = timeStamp;
};
canvas.onfocus = () => {
  cursor = navigation.pose?.slice(0, 2);
  mapNote.show({ ok: true, text: "The arrows move the cross, and Enter flies there. Esc leaves the map." });
};
canvas.onblur = () => { cursor = null; };
canvas.onkeydown = (event) => {
  if (event.key === "Escape") return canvas.blur();
  if (!(chart && (event.key === "Enter" || event.key in CURSOR_KEYS))) return;
  event.preventDefault();
  event.stopPropagation();
  cursor ??= navigation.pose.slice(0, 2);
  if (event.key === "Enter") return flyToPixel(chart.toPixels(cursor));
  const next = cursor.map((value, axis) => value + CURSOR_STEP_M * CURSOR_KEYS[event.key][axis]);
  const [x, y] = chart.toPixels(next);
  if (x >= 0 && x <= chart.width && y >= 0 && y <= chart.height) cursor = next;
};

$("place-form").onsubmit = async (event) => {
  event.preventDefault();
  const box = $("place-name");
  const name = box.value;
  if (!name.trim()) return mapNote.show({ ok: false, text: "Type the place's name first." });
  mapNote.show({ ok: true, text: `${name} …` });
  const { ok } = await mapNote.ask(event.submitter === $("forget") ? "forget place" : "name place", name);
  if (ok && box.value === name) box.value = "";
};
onToggle($("patrol-pictures"), (wanted) => mapNote.ask("patrol pictures", wanted));
