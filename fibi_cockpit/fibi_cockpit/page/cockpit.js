// Ties the page to the feeds.

import { $, make, onToggle, write } from "./dom.js";
import { arrow, drawMap, drawVideo, readPlan } from "./draw.js";
import { letGo, listen } from "./drive.js";
import { askForGallery, showGallery } from "./gallery.js";
import { Note } from "./notes.js";
import { connect, send } from "./socket.js";
import { emergencyStop, showStop } from "./stop.js";
import { showTuning } from "./tuning.js";

const BLIND_AFTER_MS = 1000;
const MOVING_MPS = 0.03;
const PATH_STEP_M = 0.1;
const PATH_POINTS = 5000;
const NO_NEWS = { bars: [], boxes: [], doing: "", gains: {}, health: {} };

const figure = (value, digits, unit) => value == null ? "–" : `${value.toFixed(digits)} ${unit}`;
const wantsSaliency = () => $("saliency").ariaPressed === "true";

const reply = new Note($("reply"));
const modeNote = new Note($("mode-note"));
let news = NO_NEWS;
let situation = "";
let plan = null;
let saliency = null;
let frameAt = -Infinity;

// With no link this is given NO_NEWS, so that nothing old passes for current.
function showNews(latest) {
  if (news.flight?.mode === "teleop" && latest.flight?.mode !== "teleop") letGo();
  outdateAnswers(latest);
  news = latest;
  showLink();
  showStop(news.flight);
  showGauges();
  showFlight();
  showTuning(news);
  showMap();
  $("record").ariaPressed = Boolean(news.recording_to);
  $("health").replaceChildren(...Object.entries(news.health).map(([part, fault]) =>
    make("li", { className: fault && "fault" }, fault ? `${part}: ${fault}` : part)));
}

// An answer such as "I am exploring." goes once that has changed, or can no longer be known.
function outdateAnswers({ at, flight, recording_to: bag }) {
  const lost = (news.at && !at) || (news.flight && !flight);
  const latest = at ? [flight?.mode, flight?.failsafe === "estop", bag].join() : situation;
  for (const note of [reply, modeNote]) {
    if (lost) note.clear();
    else if (latest !== situation) note.outdate();
  }
  situation = latest;
}

function showLink() {
  const delay = news.video_delay_s ? `, ${Math.round(1000 * news.video_delay_s)}\u00a0ms` : "";
  const trouble = news === NO_NEWS ? "No link" : "The blimp is silent";
  write($("link"), news.flight ? `Linked${delay}` : trouble);
  document.body.classList.toggle("lost", !news.flight);
  $("blind").hidden = news !== NO_NEWS && performance.now() - frameAt < BLIND_AFTER_MS;
}

function showGauges() {
  write($("height"), figure(news.achieved?.[2], 2, "m"));
  write($("speed"), figure(news.speed_mps, 2, "m/s"));
  write($("course"), news.speed_mps > MOVING_MPS ? arrow(news.course_rad) : "");
  write($("ahead"), figure(news.ahead_m, 2, "m"));
  write($("battery"), figure(news.battery_v, 2, "V"));
}

function showFlight() {
  const { flight, modes, doing } = news;
  write($("reason"), [flight?.reason, flight?.notice].filter(Boolean).join(" "));
  write($("doing"), `${doing} ${flight?.mode === "follow" ? "Tap a person to follow them." : ""}`.trim());
  if (modes && $("modes").textContent !== modes.join("")) $("modes").replaceChildren(...modes.map(modeButton));
  for (const button of $("modes").children) button.ariaPressed = button.textContent === flight?.mode;
}

function showMap() {
  const { truth, score } = news;
  write($("score"), score ? `${figure(score[0], 0, "m")}, ${score[1]} contacts, ${figure(100 * score[2], 0, "%")} seen` : "");
  if (!(plan && truth)) return;
  $("map-card").hidden = false;
  const [x, y] = plan.path.at(-1) ?? [Infinity, 0];
  if (Math.hypot(truth[0] - x, truth[1] - y) > PATH_STEP_M) plan.path.push(truth.slice(0, 2));
  if (plan.path.length > PATH_POINTS) plan.path.shift();
  drawMap($("map"), plan, truth);
}

async function showVideo({ jpeg }) {
  const frame = await createImageBitmap(jpeg);
  drawVideo($("video"), frame, wantsSaliency() && saliency, news);
  frame.close();
  frameAt = performance.now();
}

function modeButton(mode) {
  const onclick = () => {
    letGo();
    modeNote.ask("mode", mode);
  };
  return make("button", { onclick }, mode);
}

// The picture is fitted inside the canvas's box, and may leave bands at its sides.
$("video").onclick = ({ offsetX, offsetY, target: { width, height, clientWidth, clientHeight } }) => {
  const scale = Math.min(clientWidth / width, clientHeight / height);
  const x = 0.5 + (offsetX - clientWidth / 2) / (scale * width);
  const y = 0.5 + (offsetY - clientHeight / 2) / (scale * height);
  const inside = Math.max(Math.abs(x - 0.5), Math.abs(y - 0.5)) <= 0.5;
  if (inside && news.flight?.mode === "follow") modeNote.ask("pick", x, y);
};
$("take").onclick = () => reply.ask("take");
onToggle($("record"), (wanted) => reply.ask("record", wanted));
onToggle($("saliency"), (wanted) => {
  saliency = null;
  $("saliency").ariaPressed = wanted;
  send("saliency", wanted);
});
// The box is emptied at once, for the "stop" that may follow. Refused words come back to it.
$("command").onsubmit = async (event) => {
  event.preventDefault();
  const box = $("words");
  const words = box.value;
  box.focus({ preventScroll: true });
  if (!words.trim()) return;
  box.value = "";
  reply.show({ ok: true, text: `${words} …` });
  const { ok } = await reply.ask("say", words);
  if (!ok && !box.value) box.value = words;
};

function onLinked() {
  write($("link-note"), "");
  send("saliency", wantsSaliency());
  askForGallery();
}

function onLost(cause) {
  write($("link-note"), cause);
  letGo();
  showNews(NO_NEWS);
}

history.replaceState(null, "", location.pathname); // The token is in a cookie by now.
listen($("stick"), $("lever"), emergencyStop);
connect({
  news: showNews,
  video: showVideo,
  gallery: showGallery,
  plan: (message) => { plan = readPlan(message); },
  saliency: async ({ jpeg }) => { saliency = await createImageBitmap(jpeg); },
}, onLinked, onLost);
