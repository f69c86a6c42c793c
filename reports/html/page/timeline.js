// One snapshot's own record of its memory since the start, against the limit.

import { choice, onChoice } from "./address.js";
import { button, element, notes, section } from "./dom.js";
import { duration, size } from "./format.js";
import { timeChart } from "./time_chart.js";

/** @import { Line } from "./chart_look.js" */
/** @import { Timeline } from "./data" */
/** @import { Finder } from "./explorer.js" */

// Under a limit further off than this, the bands would be too thin to see.
const FURTHEST_LIMIT = 4;

/**
 * @param {Timeline} timeline
 * @param {Finder} finder
 */
export function timelineSection({ millis, bands, limit, container }, finder) {
  /** @param {string} view */
  const opener = (view) =>
    finder("", view) && (() => finder("", view, view === "held" ? choice("time") : "")?.());
  /** @type {Line[]} */
  const lines = bands.map(({ key, label, view, bytes }) => ({
    label,
    bytes,
    paint: key,
    open: opener(view),
  }));
  if (container.some((bytes) => bytes !== null)) {
    lines.push({
      label: "container, against the limit",
      bytes: container,
      paint: "axis",
      dash: [2, 3],
    });
  }
  const totals = millis.map((_, i) => bands.reduce((total, { bytes }) => total + bytes[i], 0));
  const highest = Math.max(...totals, ...container.map((bytes) => bytes ?? 0));
  const isDrawn = limit !== null && limit <= FURTHEST_LIMIT * highest;
  if (isDrawn)
    lines.push({ label: "limit", bytes: millis.map(() => limit), paint: "alarm", dash: [9, 4] });

  const showBorn = opener("held");
  const born =
    showBorn &&
    button("Show what is still held from this time", showBorn, { id: "show-born", class: "more" });
  const follow = () => born?.toggleAttribute("hidden", choice("time") === "");
  onChoice(follow);
  follow();
  const against = limit === null ? "with no limit" : `against a limit of ${size(limit)}`;
  return section(
    "timeline",
    "Timeline",
    `${duration(millis[millis.length - 1] - millis[0])}, ${against}${limit === null || isDrawn ? "" : ", far above"}`,
    timeChart("time", "Memory of the process", millis, lines),
    element("div", {}, born),
    notes([
      "Click a band for its stacks. The top is exact, and malloc's share of it is estimated.",
    ]),
  );
}
