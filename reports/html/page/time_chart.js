// Sizes over time, drawn with uPlot.

import uPlot from "uplot";
import { element, onWidth } from "./dom.js";
import { duration, size } from "./format.js";
import { onTheme } from "./theme.js";

/**
 * @typedef {object} Line
 * @property {string} label
 * @property {string} paint A class that sets --paint.
 * @property {(number | null | undefined)[]} bytes By time, with gaps where only others were read.
 * @property {number[]} [dash]
 */

const HEIGHT = 260;
const BYTE_STEPS = Array.from({ length: 60 }, (_, power) => 2 ** power);
const SECONDS = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800];
const HOURS = [1, 2, 3, 6, 12, 24, 48, 168, 720, 8760];
const TIME_STEPS = [1, 2, 5, 10, 20, 50, 100, 200, 500].concat(
  SECONDS.map((seconds) => seconds * 1000),
  HOURS.map((hours) => hours * 3600_000),
);
// So that colour is never all that tells two lines apart.
const DASHES = [[], [9, 4], [2, 3], [12, 3, 2, 3], [5, 5], [16, 5], [7, 3, 2, 3, 2, 3], [1, 6]];

/**
 * The look of the Nth of several lines.
 * @param {number} index
 */
export function lineStyle(index) {
  const { length } = DASHES;
  const dash = DASHES[(index + Math.floor(index / length)) % length];
  return { paint: `line-${index % length}`, dash };
}

/** @param {string} paint */
function colourOf(paint) {
  const probe = document.body.appendChild(element("span", paint));
  const colour = getComputedStyle(probe).getPropertyValue("--paint");
  probe.remove();
  return colour;
}

/**
 * A tick's label, which unlike a rounded size is never the same as the next.
 * @param {number} bytes
 */
function sizeTick(bytes) {
  const power = Math.min(Math.floor(Math.log2(Math.max(bytes, 1)) / 10), 4);
  const unit = ["B", "KiB", "MiB", "GiB", "TiB"][power];
  return bytes === 0 ? "0" : `${Number((bytes / 1024 ** power).toFixed(2))} ${unit}`;
}

/** @param {number} millis */
function timeTick(millis) {
  if (millis < 60_000) return `${Number((millis / 1000).toFixed(3))}s`;
  /** @type {[number, string][]} */
  const parts = [
    [Math.floor(millis / 86_400_000), "d"],
    [Math.floor(millis / 3_600_000) % 24, "h"],
    [Math.floor(millis / 60_000) % 60, "m"],
    [(millis % 60_000) / 1000, "s"],
  ];
  return parts.map(([number, unit]) => (number > 0 ? number + unit : "")).join("");
}

/** @param {Line} line */
function sample({ paint, dash }) {
  if (!dash) return element("span", `swatch paint ${paint}`);
  const stroke = element("span", `stroke ${paint}`);
  let at = 0;
  const stops = dash.map((length, i) => {
    at += length;
    return `${i % 2 ? "transparent" : "var(--paint)"} ${at - length}px ${at}px`;
  });
  if (at > 0) stroke.style.background = `repeating-linear-gradient(90deg, ${stops.join()})`;
  return stroke;
}

/**
 * @param {number[]} millis
 * @param {Line[]} lines
 * @param {(number | null | undefined)[][]} heights Of each line.
 * @param {number} width
 * @param {(index: number | null) => void} onCursor
 * @returns {uPlot.Options}
 */
function optionsFor(millis, lines, heights, width, onCursor) {
  const grid = { stroke: colourOf("grid"), width: 1 };
  const font = `12px ${getComputedStyle(document.body).fontFamily}`;
  const axis = { stroke: colourOf("axis"), grid, ticks: grid, font };
  const tallest = heights.flat().reduce((/** @type {number} */ a, b) => Math.max(a, b ?? 0), 1024);
  const series = lines.map(({ paint, dash }) => ({
    stroke: dash ? colourOf(paint) : colourOf("surface"),
    fill: dash ? undefined : colourOf(paint),
    width: dash ? 2 : 1,
    dash: dash?.map((length) => length * devicePixelRatio),
    spanGaps: true,
    points: { show: dash !== undefined && millis.length <= 30, fill: colourOf(paint) },
  }));
  return {
    width,
    height: HEIGHT,
    legend: { show: false },
    cursor: { y: false, points: { show: false } },
    scales: { x: { time: false }, y: { range: [0, tallest * 1.06] } },
    axes: [
      { ...axis, size: 32, space: 70, incrs: TIME_STEPS, values: (_, at) => at.map(timeTick) },
      { ...axis, size: 70, incrs: BYTE_STEPS, values: (_, at) => at.map(sizeTick) },
    ],
    series: [{}, ...series],
    hooks: { setCursor: [(plot) => onCursor(plot.cursor.idx ?? null)] },
  };
}

/**
 * The latest reading, unless the line has ended by then.
 * @param {Line["bytes"]} bytes
 * @param {number | null} index Null for where the line ends.
 */
function readingAt(bytes, index) {
  const last = bytes.findLastIndex((each) => each != null);
  if (index !== null && index > last) return undefined;
  return bytes.findLast((each, i) => each != null && i <= (index ?? last));
}

/**
 * Lines without a `dash` are areas, stacked with the first at the bottom.
 * @param {string} title
 * @param {number[]} millis Since the start, ascending.
 * @param {Line[]} lines
 */
export function timeChart(title, millis, lines) {
  let floor = millis.map(() => 0);
  const heights = lines.map(({ bytes, dash }) => {
    if (dash) return bytes;
    floor = floor.map((below, i) => below + (bytes[i] ?? 0));
    return floor;
  });
  const when = element("span", "faint");
  const readings = lines.map(() => element("strong"));
  /** @param {number | null} index Null for where each line ends. */
  const read = (index) => {
    when.textContent = index === null ? "at the end" : `at ${duration(millis[index])}`;
    lines.forEach(({ bytes }, i) => {
      const value = readingAt(bytes, index);
      readings[i].textContent = value == null ? "–" : size(value);
    });
  };

  const canvas = element("div", {
    class: "plot",
    tabindex: "0",
    role: "application",
    "aria-label": `${title}. The left and right arrows move through time.`,
  });
  /** @type {uPlot | undefined} */
  let plot;
  const draw = () => {
    plot?.destroy();
    // Each area is filled down to zero, so the tallest must be painted first.
    const order = [...lines.keys()].sort(
      (a, b) => Number(!!lines[a].dash) - Number(!!lines[b].dash) || b - a,
    );
    const painted = order.map((i) => lines[i]);
    const options = optionsFor(millis, painted, heights, canvas.clientWidth, read);
    plot = new uPlot(options, [millis, ...order.map((i) => heights[i])], canvas);
    read(null);
  };
  onWidth(canvas, draw);
  onTheme(draw);
  canvas.addEventListener("keydown", (event) => {
    const step = Number(event.key === "ArrowRight") - Number(event.key === "ArrowLeft");
    if (step === 0 || event.altKey || !plot) return;
    event.preventDefault();
    const last = millis.length - 1;
    const index = Math.min(Math.max((plot.cursor.idx ?? last) + step, 0), last);
    plot.setCursor({ left: plot.valToPos(millis[index], "x"), top: 1 });
    read(index);
  });

  const items = lines.map((line, i) =>
    element("li", {}, sample(line), element("span", "label", line.label), readings[i]),
  );
  return element(
    "figure",
    {},
    element("figcaption", {}, element("h3", {}, title), when),
    canvas,
    element("ul", "legend readings", ...items),
  );
}
