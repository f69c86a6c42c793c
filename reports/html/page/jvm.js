// A JVM's budget, and its own counters over time.

import { lineStyle } from "./chart_look.js";
import { element, legend, notes, section, segment } from "./dom.js";
import { size } from "./format.js";
import { ledgerBar } from "./ledger.js";
import { table } from "./table.js";
import { timeChart } from "./time_chart.js";

/** @import { BudgetRow, Jvm } from "./data" */
/** @import { Column } from "./table.js" */

/**
 * What each part takes now, and then how much more its flag allows.
 * @param {BudgetRow[]} rows
 * @param {number | null} limit
 * @returns {Column<BudgetRow>}
 */
function roomColumn(rows, limit) {
  const largest = Math.max(
    ...rows.map(({ bytes, most }) => Math.max(bytes, Math.min(most ?? 0, limit ?? Infinity))),
    1,
  );
  /** @param {BudgetRow} row */
  const cell = ({ key, bytes, most }) =>
    element(
      "span",
      "bar long",
      segment(key, bytes / largest),
      segment("returned", Math.max(Math.min(most ?? 0, largest) - bytes, 0) / largest),
    );
  return { title: "", style: "wide", cell };
}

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
  { title: "Set by", cell: ({ bound }) => element("span", "faint", bound) },
];

/** @param {Jvm} jvm */
export function jvmSection({ rows, limit, fit, millis, lines }) {
  const used = rows.reduce((sum, row) => sum + row.bytes, 0);
  const total = size(used);
  const drawn = lines
    .map((line, i) => ({ ...line, ...lineStyle(i) }))
    .filter(({ bytes }) => bytes.some((each) => each !== null));
  return section(
    "jvm",
    "The JVM's budget",
    limit === null ? `${total}, with no limit` : `${total} of the limit's ${size(limit)}`,
    ledgerBar({ total: used, limit, parts: rows.map((row) => ({ ...row, note: row.bound })) }),
    table("budget-table", [...COLUMNS, roomColumn(rows, limit)], rows, rows.length),
    legend([["returned", "What its flag still allows"]]),
    notes([fit]),
    millis.length > 1 &&
      drawn.length > 0 &&
      element("div", "spaced", timeChart("time", "By the JVM's own count", millis, drawn)),
  );
}
