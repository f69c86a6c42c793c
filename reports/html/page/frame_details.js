// What the tooltip says of a cell of the flame graph.

import { rowsOf } from "./cells.js";
import { element } from "./dom.js";
import { ages, change, estimate, sum } from "./figures.js";
import { count, duration, grouped, percent, signedSize, size } from "./format.js";
import { facts } from "./tooltip.js";

/** @import { Cell } from "./cells.js" */
/** @import { DiffView, Frame, FrameKind, SnapshotView } from "./data" */
/** @import { Child } from "./dom.js" */

const AGE_BINS = 32;
const MAX_LINES = 4;
const MAX_NAME_LENGTH = 600;

/** @type {Record<FrameKind, string>} */
export const KIND_NAMES = {
  java: "Java",
  python: "Python",
  generated: "Generated code",
  native: "Native",
  unknown: "Unknown",
  thread: "JVM thread",
};

/** @param {number[]} bins */
function ageChart(bins) {
  const tallest = Math.max(...bins);
  const bars = bins.map((bytes) => {
    const bar = element("span");
    bar.style.height = bytes > 0 ? `${Math.max((100 * bytes) / tallest, 6)}%` : "0";
    return bar;
  });
  const ends = ["process start", "when allocated", "snapshot"].map((t) => element("span", {}, t));
  return element("div", "ages", element("div", "bars", ...bars), element("div", "ends", ...ends));
}

/**
 * @param {SnapshotView} view
 * @param {number[]} rows
 * @returns {Child[]}
 */
function amounts(view, rows) {
  const { bytes, low, high } = estimate(view, rows);
  const age = ages(view, rows, AGE_BINS);
  const about = view.accuracy === "exact" ? "" : "about ";
  const list = facts([
    [view.title, `${size(bytes)}, ${percent(bytes, view.total.bytes)} of the total`],
    ["Bytes", `${grouped(bytes)}${low === high ? ` (${view.accuracy})` : ""}`],
    ["95% interval", low !== high && `${size(low)} to ${size(high)}`],
    ["Objects", view.noun && about + count(sum(view.objects, rows), view.noun)],
    ["Address space", view.mapped_size && size(sum(view.mapped_size, rows))],
    ["Ages", age && `${duration(age.youngest)} to ${duration(age.oldest)}`],
    ["Median age", age && duration(age.median)],
  ]);
  return [list, age && ageChart(age.bins)];
}

/**
 * @param {DiffView} view
 * @param {number[]} rows
 * @returns {Child[]}
 */
function changes(view, rows) {
  const { before, bytes, margin } = change(view, rows);
  const grew = change(
    view,
    rows.filter((row) => view.bytes[row] > view.before[row]),
  );
  const [net, gained] = [bytes - before, grew.bytes - grew.before];
  const mixed = gained !== 0 && gained !== net;
  return [
    facts([
      ["Change", `${signedSize(net)}${margin > 0 ? "" : ` (${view.accuracy})`}`],
      ["95% interval", margin > 0 && `${signedSize(net - margin)} to ${signedSize(net + margin)}`],
      ["Made of", mixed && `${signedSize(gained)} and ${signedSize(net - gained)}`],
      ["Before", size(before)],
      ["After", size(bytes)],
    ]),
  ];
}

/**
 * @param {Cell} cell
 * @param {Frame[]} frames
 * @returns {Child[]}
 */
export function describeCell(cell, frames) {
  const { view } = cell.node.tree;
  let name = cell.name;
  let detail = cell.narrow ? "No room to draw them: zoom in, or search and keep the matches." : "";
  if (!cell.narrow && cell.node.parent) {
    const frame = frames[cell.node.frame];
    name = frame.name;
    detail = [KIND_NAMES[frame.kind], frame.place].filter(Boolean).join(" · ");
  }
  if (name.length > MAX_NAME_LENGTH) name = `${name.slice(0, MAX_NAME_LENGTH)}…`;
  const rows = rowsOf(cell);
  const lines = cell.narrow ? [] : cell.node.lines;
  /** @param {[string, number]} line */
  const lineItem = ([source, width]) =>
    element("li", {}, source, lines.length > 1 && element("span", "faint", ` ${size(width)}`));
  const more = lines.length > MAX_LINES && count(lines.length - MAX_LINES, "more line");
  return [
    element("strong", "name", name),
    detail && element("div", "faint", detail),
    element("ul", "lines", ...lines.slice(0, MAX_LINES).map(lineItem)),
    more && element("div", "faint", more),
    ...(view.before ? changes(view, rows) : amounts(view, rows)),
  ];
}
