// A folder of snapshots: the parts of resident memory and the top sites over time.

import { lineStyle } from "./chart_look.js";
import { element, section } from "./dom.js";
import { count, duration } from "./format.js";
import { timeChart } from "./time_chart.js";

/** @import { Trend } from "./data" */

/** @import { Finder } from "./explorer.js" */

/**
 * @param {Trend} trend
 * @param {Finder} finder
 */
export function trendSection({ millis, parts, sites }, finder) {
  const areas = parts.map(({ key, label, bytes }) => ({ label, bytes, paint: key }));
  const lines = sites.map((site, i) => ({
    ...site,
    ...lineStyle(i),
    open: finder(site.label, "held"),
  }));
  const span = duration(millis[millis.length - 1] - millis[0]);
  return section(
    "trend",
    "Over time",
    `${count(millis.length, "snapshot")} in ${span}, by time since the process started`,
    element(
      "div",
      "side-by-side",
      areas.length > 0 && timeChart("trend", "Resident memory", millis, areas),
      lines.length > 0 && timeChart("trend", "Held by the top sites", millis, lines),
    ),
  );
}
