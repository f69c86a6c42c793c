// The processes of a service, the instances of a sum, or the other processes in a folder.

import { element, legend, section, segment } from "./dom.js";
import { duration, size } from "./format.js";
import { ledgerBar } from "./ledger.js";
import { table } from "./table.js";

/** @import { Ledger, Process, Processes } from "./data" */
/** @import { Column } from "./table.js" */

const MOST_IN_BAR = 24;

/** @param {Process} process */
function describe({ program, pid, path, remark }) {
  return element(
    "div",
    {},
    element("strong", {}, `${program} (pid ${pid})`),
    element("span", "faint", ` ${path}`),
    remark && element("div", "problem", remark),
  );
}

/**
 * The whole service as one bar, with the largest processes apart.
 * @param {Process[]} rows
 */
function serviceBar(rows) {
  const sorted = [...rows].sort((a, b) => (b.pss ?? 0) - (a.pss ?? 0));
  /** @param {Process[]} some */
  const pssOf = (some) => some.reduce((total, { pss = 0 }) => total + pss, 0);
  /** @type {(key: string, label: string, some: Process[]) => Ledger["parts"][number]} */
  const part = (key, label, some) => ({
    key,
    label,
    bytes: pssOf(some),
    estimated: some.some((row) => row.estimated),
    note: some[0]?.remark ?? "",
  });
  const parts = sorted
    .slice(0, MOST_IN_BAR)
    .map((row) =>
      part(row.remark ? "profiler" : "malloc_in_use", `${row.program} ${row.pid}`, [row]),
    );
  const rest = { ...part("unexplained", "the others", sorted.slice(MOST_IN_BAR)), note: "" };
  return ledgerBar({ total: pssOf(rows), limit: null, parts: [...parts, rest] });
}

/** @param {Processes} processes */
export function processesSection({ title, rows }) {
  const remarkableFirst = [...rows].sort((a, b) => Number(!a.remark) - Number(!b.remark));
  /** @type {Column<Process>} */
  const pss = {
    title: "PSS",
    style: "number",
    cell: (row) => size(row.pss ?? 0),
    key: (row) => row.pss ?? null,
  };
  const largest = Math.max(...rows.map((row) => row.pss ?? 0), 1);
  /** @param {Process} row */
  const bar = ({ pss: all = 0, private: own = 0 }) =>
    element(
      "span",
      "bar change",
      segment("malloc_in_use", own / largest),
      segment("malloc_free", (all - own) / largest),
    );
  const isService = rows.some((row) => row.pss !== undefined);
  const list = table(
    "process-table",
    [
      ...(isService ? [pss, { title: "", cell: bar }] : []),
      { title: "Held", style: "number", cell: (row) => size(row.held), key: (row) => row.held },
      {
        title: "Up",
        style: "number",
        cell: (row) => duration(row.uptime_millis),
        key: (row) => row.uptime_millis,
      },
      { title: "Process", style: "wide", cell: describe, key: (row) => row.program },
    ],
    remarkableFirst,
    4,
  );
  const key = legend([
    ["malloc_in_use", "Its own pages"],
    ["malloc_free", "Its share of pages that several have"],
  ]);
  return section("processes", title, null, isService && serviceBar(rows), list, isService && key);
}
