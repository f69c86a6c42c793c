// A folder of snapshots: the parts of resident memory and the top sites over time.

import { element, section } from "./dom.js";
import { count, duration } from "./format.js";
import { lineStyle, timeChart } from "./time_chart.js";

/** @import { Trend } from "./data" */

/** @param {Trend} trend */
export function trendSection({ millis, parts, sites }) {
  const areas = parts.map(({ key, label, bytes }) => ({ label, bytes, paint: key }));
  const lines = sites.map((site, i) => ({ ...site, ...lineStyle(i) }));
  const span = duration(millis[millis.length - 1] - millis[0]);
  return section(
    "trend",
    "Over time",
    `${count(millis.length, "snapshot")} in ${span}, by time since the process started`,
    element(
      "div",
      "side-by-side",
      areas.length > 0 && timeChart("Resident memory", millis, areas),
      lines.length > 0 && timeChart("Held by the top sites", millis, lines),
    ),
  );
}
