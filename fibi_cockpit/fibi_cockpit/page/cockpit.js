// Ties the page to the feeds. Text from outside is only ever set as text.

import { drawMap, drawPlot, drawVideo, readPlan } from "./draw.js";
import { letGo, listen, setClock } from "./drive.js";
import { connect, send } from "./socket.js";

const PLOT_S = 20;
const BLIND_AFTER_MS = 1000;
const PATH_STEP_M = 0.1;
const PATH_POINTS = 5000;
const LOOPS = [
  { name: "forward", title: "Forward, m/s", range: [-0.3, 0.5] },
  { name: "turn", title: "Turn, rad/s", range: [-0.8, 0.8] },
  { name: "height", title: "Height, m", range: [0, 2] },
].map((loop, index) => ({ ...loop, index }));

const $ = (id) => document.getElementById(id);
const pressed = (id) => $(id).ariaPressed === "true";
const figure = (value, digits, unit) => value == null ? "–" : `${value.toFixed(digits)} ${unit}`;
const photoUrl = (name) => `photo?${new URLSearchParams({ name })}`;

let news = { bars: [], boxes: [] };
let recent = [];
let plan = null;
let saliency = null;
let frameAt = -Infinity;

function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

// Writing the same text again would make a screen reader repeat it.
function write(id, text) {
  if ($(id).textContent !== text) $(id).textContent = text;
}

function ask(...request) {
  if (!send(...request)) write("reply", "Not sent: there is no link.");
}

function emergencyStop() {
  ask("estop", true);
  letGo();
}

function showLink(trouble) {
  document.body.classList.toggle("lost", Boolean(trouble));
  const delay = news.video_delay_s && !trouble ? `, ${Math.round(1000 * news.video_delay_s)} ms` : "";
  write("link", trouble || `Linked${delay}`);
  $("blind").hidden = !trouble && performance.now() - frameAt < BLIND_AFTER_MS;
}

function showNews(latest) {
  const { flight, achieved, truth, score } = latest;
  if (flight && !news.flight) send("gains");
  if (news.flight?.mode === "teleop" && flight?.mode !== "teleop") letGo();
  news = latest;
  setClock(news.at);
  showLink(flight ? "" : "The blimp is silent");
  write("height", figure(achieved?.[2], 2, "m"));
  write("speed", figure(achieved?.[0], 2, "m/s"));
  write("ahead", figure(news.ahead_m, 2, "m"));
  write("battery", figure(news.battery_v, 2, "V"));
  write("reason", [flight?.reason, flight?.notice].filter(Boolean).join(" "));
  $("reason").hidden = !$("reason").textContent;
  write("doing", `${news.doing} ${flight?.mode === "follow" ? "Tap a person to follow them." : ""}`.trim());
  $("doing").hidden = !$("doing").textContent;
  $("clear").hidden = flight?.failsafe !== "estop";
  $("record").ariaPressed = Boolean(news.recording_to);
  for (const button of $("modes").children) button.ariaPressed = button.textContent === flight?.mode;
  for (const [name, value] of Object.entries(news.gains)) {
    if ($(name) !== document.activeElement) $(name).value = value;
  }
  $("health").replaceChildren(...Object.entries(news.health).map(([part, fault]) =>
    make("li", { className: fault && "fault" }, fault ? `${part}: ${fault}` : part)));

  recent = [...recent.filter(({ at }) => at > news.at - PLOT_S && at < news.at), news];
  for (const loop of LOOPS) drawPlot(loop.canvas, loop, recent, PLOT_S);
  $("map-card").hidden = !(plan && truth);
  if (plan && truth) {
    const [x, y] = plan.path.at(-1) ?? [Infinity, 0];
    if (Math.hypot(truth[0] - x, truth[1] - y) > PATH_STEP_M) plan.path.push(truth.slice(0, 2));
    if (plan.path.length > PATH_POINTS) plan.path.shift();
    drawMap($("map"), plan, truth);
  }
  if (score) write("score", `${figure(score[0], 0, "m")}, ${score[1]} contacts, ${figure(100 * score[2], 0, "%")} seen`);
}

function openPicture(name) {
  const [image, field] = ["img", "input"].map((tag) => $("picture").querySelector(tag));
  Object.assign(image, { src: photoUrl(name), alt: name });
  field.value = name;
  $("picture").open = true;
}

function showGallery({ names, show }) {
  $("gallery").replaceChildren(...names.map((name) => make("li", {}, make(
    "button", { onclick: () => openPicture(name), title: name },
    make("img", { loading: "lazy", src: photoUrl(name), alt: "" }), make("span", {}, name)))));
  if (show) openPicture(show);
}

function showReply({ modes, text }) {
  if (!modes) return write("reply", text);
  const choose = (mode) => () => {
    letGo();
    ask("mode", mode);
  };
  $("modes").replaceChildren(...modes.map((mode) => make("button", { onclick: choose(mode) }, mode)));
  send("saliency", pressed("saliency"));
}

function gainField(name) {
  const field = make("input", { id: name, type: "number", step: "any", min: 0, ariaLabel: name });
  field.onchange = () => Number.isFinite(field.valueAsNumber) && ask("gain", name, field.valueAsNumber);
  return make("label", {}, name.split(".")[1], field);
}

for (const loop of LOOPS) {
  loop.canvas = make("canvas", { role: "img", ariaLabel: loop.title });
  const gains = ["kp", "ki", "kd"].map((term) => gainField(`${loop.name}.${term}`));
  $("loops").append(make("div", { className: "loop" }, loop.canvas, make("div", {}, ...gains)));
}

// A second finger's tap makes no click while the first is on a stick.
$("estop").onpointerdown = $("estop").onclick = emergencyStop;
$("clear").onclick = () => ask("estop", false);
// The picture is fitted inside the canvas's box, and may leave bands at its sides.
$("video").onclick = ({ offsetX, offsetY, target: { width, height, clientWidth, clientHeight } }) => {
  const scale = Math.min(clientWidth / width, clientHeight / height);
  const x = 0.5 + (offsetX - clientWidth / 2) / (scale * width);
  const y = 0.5 + (offsetY - clientHeight / 2) / (scale * height);
  if (news.flight?.mode === "follow" && Math.max(Math.abs(x - 0.5), Math.abs(y - 0.5)) <= 0.5) ask("pick", x, y);
};
$("take").onclick = () => ask("take");
$("record").onclick = () => ask("record", !pressed("record"));
$("saliency").onclick = () => {
  saliency = null;
  $("saliency").ariaPressed = !pressed("saliency");
  ask("saliency", pressed("saliency"));
};
$("command").onsubmit = (event) => {
  event.preventDefault();
  write("reply", "…");
  ask("say", $("words").value);
  $("words").value = "";
};
$("picture").querySelector("[type=button]").onclick = () => $("picture").close();
$("picture").querySelector("form").onsubmit = (event) => {
  event.preventDefault();
  ask("rename", $("picture").querySelector("img").alt, $("picture").querySelector("input").value);
  $("picture").close();
};

history.replaceState(null, "", location.pathname); // The token is in a cookie by now.
listen($("stick"), $("lever"), emergencyStop);
connect({
  news: showNews,
  gallery: showGallery,
  reply: showReply,
  plan: (message) => { plan = readPlan(message); },
  saliency: async ({ jpeg }) => { saliency = await createImageBitmap(jpeg); },
  video: async ({ jpeg }) => {
    const frame = await createImageBitmap(jpeg);
    drawVideo($("video"), frame, pressed("saliency") && saliency, news);
    frame.close();
    frameAt = performance.now();
  },
}, () => {
  news = { bars: [], boxes: [] };
  setClock(null);
  letGo();
  showLink("No link. Reconnecting…");
});
