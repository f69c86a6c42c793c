// How a chart over time looks: its lines, axes and ticks, as options of uPlot.

import { element } from "./dom.js";

/** @import uPlot from "uplot" */

/**
 * @typedef {object} Line
 * @property {string} label
 * @property {string} paint A class that sets --paint.
 * @property {(number | null | undefined)[]} bytes By time, with gaps where only others were read.
 * @property {number[]} [dash]
 * @property {(() => void) | null} [open] Leads to its stacks.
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
export function sample({ paint, dash }) {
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
 * Puts the cursor's line on the time that is read out.
 * @param {number[]} millis
 * @returns {uPlot.Cursor.MousePosRefiner}
 */
function toNearest(millis) {
  return (plot, left, top) => {
    const nearest = plot.valToPos(millis[plot.posToIdx(left)], "x");
    // A drag goes by the pointer itself.
    const isFree =
      left < 0 || plot.over.matches(":active") || nearest < 0 || nearest > plot.over.clientWidth;
    return [isFree ? left : nearest, top];
  };
}

/**
 * @param {number[]} millis
 * @param {Line[]} lines
 * @param {(number | null | undefined)[][]} heights Of each line.
 * @param {number} width
 * @param {(index: number | null) => void} onCursor
 * @param {(range: [number, number]) => void} onDrag
 * @returns {uPlot.Options}
 */
export function optionsFor(millis, lines, heights, width, onCursor, onDrag) {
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
    points: {
      show: dash !== undefined && paint !== "alarm" && millis.length <= 30,
      fill: colourOf(paint),
    },
  }));
  return {
    width,
    height: HEIGHT,
    legend: { show: false },
    cursor: {
      y: false,
      move: toNearest(millis),
      points: { show: false },
      // The library would swallow a click after the cursor has jumped to a reading.
      drag: { setScale: false, dist: 6, click: () => {} },
      bind: { dblclick: () => null },
    },
    scales: { x: { time: false }, y: { range: [0, tallest * 1.06] } },
    axes: [
      { ...axis, size: 32, space: 70, incrs: TIME_STEPS, values: (_, at) => at.map(timeTick) },
      { ...axis, size: 70, incrs: BYTE_STEPS, values: (_, at) => at.map(sizeTick) },
    ],
    series: [{}, ...series],
    hooks: {
      setCursor: [(plot) => onCursor(plot.cursor.idx ?? null)],
      setSelect: [
        (plot) => {
          const { left, width: dragged } = plot.select;
          plot.setSelect({ left: 0, top: 0, width: 0, height: 0 }, false);
          if (dragged > 0) onDrag([plot.posToVal(left, "x"), plot.posToVal(left + dragged, "x")]);
        },
      ],
    },
  };
}
