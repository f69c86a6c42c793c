// A JVM's budget, and its own counters over time.

import { element, notes, section } from "./dom.js";
import { size } from "./format.js";
import { table } from "./table.js";
import { lineStyle, timeChart } from "./time_chart.js";

/** @import { BudgetRow, Jvm } from "./data" */
/** @import { Column } from "./table.js" */

/** @type {Column<BudgetRow>[]} */
const COLUMNS = [
  { title: "Part", cell: ({ label }) => label },
  {
    title: "Now",
    style: "number",
    cell: ({ bytes, estimated }) => (estimated ? "≈" : "") + size(bytes),
    key: ({ bytes }) => bytes,
  },
  {
    title: "At most",
    style: "number",
    cell: ({ most, bound }) => (most === null ? bound && "no bound" : size(most)),
    key: ({ most }) => most,
  },
  { title: "Set by", style: "wide", cell: ({ bound }) => element("span", "faint", bound) },
];

/** @param {Jvm} jvm */
export function jvmSection({ rows, limit, fit, millis, lines }) {
  const total = size(rows.reduce((sum, row) => sum + row.bytes, 0));
  const drawn = lines
    .map((line, i) => ({ ...line, ...lineStyle(i) }))
    .filter(({ bytes }) => bytes.some((each) => each !== null));
  return section(
    "jvm",
    "The JVM's budget",
    limit === null ? `${total}, with no limit` : `${total} of the limit's ${size(limit)}`,
    table("budget-table", COLUMNS, rows, rows.length),
    notes([fit]),
    millis.length > 1 &&
      drawn.length > 0 &&
      element("div", "spaced", timeChart("By the JVM's own count", millis, drawn)),
  );
}
