// What goes on the canvases: the video, the plots and the map.

const MAX_CLEARANCE_M = 4;
const WALL = 100;

const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);

// The nearest of eight arrows. Up is zero, and angles grow to the left.
export const arrow = (angle) => "↑↖←↙↓↘→↗".at(Math.round(4 * angle / Math.PI) % 8);

export function drawVideo(canvas, frame, saliency, { bars, boxes }) {
  const height = Math.round(canvas.width * frame.height / frame.width);
  if (canvas.height !== height) canvas.height = height;
  const pen = canvas.getContext("2d");
  pen.drawImage(frame, 0, 0, canvas.width, height);
  if (saliency) {
    pen.fillStyle = "#0006";
    pen.fillRect(0, 0, canvas.width, height);
    pen.globalCompositeOperation = "lighter";
    pen.drawImage(saliency, 0, 0, canvas.width, height);
    pen.globalCompositeOperation = "source-over";
  }
  pen.font = "600 19px system-ui";
  pen.textAlign = "center";
  for (const found of boxes) drawBox(pen, canvas, found);
  pen.fillStyle = "#0009";
  if (bars.length) pen.fillRect(0, height - 28, canvas.width, 28);
  for (const [share, chance, clearance] of bars) {
    const x = share * canvas.width;
    const tall = 4 + 90 * clearance / MAX_CLEARANCE_M;
    pen.fillStyle = `hsl(${130 * (1 - chance)} 80% 48% / 80%)`;
    pen.fillRect(x - 17, height - 28 - tall, 34, tall);
    pen.fillStyle = "#fff";
    pen.fillText(clearance.toFixed(1), x, height - 7);
  }
}

// One with no label is what the pilot has chosen. An arrow shows a person's facing: up is away.
function drawBox(pen, { width, height }, { box, label, range_m: range, cut, facing_rad: facing, bearing_rad: bearing }) {
  const [left, top, right, bottom] = box.map((share, index) => share * (index % 2 ? height : width));
  pen.setLineDash(cut ? [6, 6] : []);
  Object.assign(pen, { strokeStyle: label ? "#fff" : "#3ddc84", lineWidth: label ? 2 : 6 });
  pen.strokeRect(left, top, right - left, bottom - top);
  pen.setLineDash([]);
  if (!label) return;
  const text = `${label} ${range.toFixed(1)} m${facing == null ? "" : ` ${arrow(facing - bearing)}`}`;
  const half = pen.measureText(text).width / 2 + 4;
  const [x, y] = [Math.min(Math.max((left + right) / 2, half), width - half), Math.max(top, 26)];
  pen.fillStyle = "#000a";
  pen.fillRect(x - half, y - 26, 2 * half, 24);
  pen.fillStyle = "#fff";
  pen.fillText(text, x, y - 8);
}

// A cleared canvas, as sharp as the screen, whose units are CSS pixels.
function fresh(canvas) {
  const { clientWidth: width, clientHeight: height } = canvas;
  canvas.width = width * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  return { pen, width, height };
}

// A null breaks the line.
function line(pen, points, style, width) {
  pen.beginPath();
  points.forEach((point, index) => point && pen[points[index - 1] ? "lineTo" : "moveTo"](...point));
  Object.assign(pen, { strokeStyle: style, lineWidth: width, lineJoin: "round" }).stroke();
}

export function drawPlot(canvas, loop, history, seconds) {
  const { pen, width, height } = fresh(canvas);
  const [low, high] = loop.range;
  const y = (value) => height - 6 - (height - 28) * (value - low) / (high - low);
  pen.font = "12px system-ui";
  pen.fillStyle = colour("soft");
  pen.fillText(loop.title, 0, 11);
  for (const value of new Set([low, 0, high])) {
    line(pen, [[28, y(value)], [width, y(value)]], colour("line"), 1);
    pen.fillText(value, 0, y(value) + 4);
  }
  const x = (at) => width - (width - 28) * (history.at(-1).at - at) / seconds;
  for (const name of ["commanded", "achieved"]) {
    const points = history.map((news) => news[name] && [x(news.at), y(news[name][loop.index])]);
    line(pen, points, colour(name), 2);
  }
}

export function readPlan({ cells, columns, ...plan }) {
  const values = Uint8Array.from(atob(cells), (letter) => letter.charCodeAt(0));
  const pixels = new ImageData(columns, values.length / columns);
  values.forEach((value, index) => pixels.data.set([125, 135, 148, 255 * value / WALL], 4 * index));
  const picture = Object.assign(document.createElement("canvas"), { width: columns, height: pixels.height });
  picture.getContext("2d").putImageData(pixels, 0, 0);
  return { ...plan, picture };
}

export function drawMap(canvas, plan, [x, y, yaw]) {
  const { pen, width, height } = fresh(canvas);
  const [across, along] = [plan.picture.width * plan.cell_m, plan.picture.height * plan.cell_m];
  const scale = Math.min(width / across, height / along);
  pen.translate(width / 2, height / 2);
  pen.scale(scale, -scale);
  pen.translate(-plan.x_m - across / 2, -plan.y_m - along / 2);
  pen.drawImage(plan.picture, plan.x_m, plan.y_m, across, along);
  line(pen, plan.path, colour("accent"), 2 / scale);
  pen.beginPath();
  pen.arc(x, y, 0.38, 0, 2 * Math.PI);
  pen.fillStyle = colour("commanded");
  pen.fill();
  line(pen, [[x, y], [x + 0.7 * Math.cos(yaw), y + 0.7 * Math.sin(yaw)]], colour("ink"), 2 / scale);
}
