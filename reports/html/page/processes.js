// The processes of a service, the instances of a sum, or the other processes in a folder.

import { element, section } from "./dom.js";
import { duration, size } from "./format.js";
import { table } from "./table.js";

/** @import { Process, Processes } from "./data" */
/** @import { Column } from "./table.js" */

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
  const list = table(
    "process-table",
    [
      ...(rows.some((row) => row.pss !== undefined) ? [pss] : []),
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
  return section("processes", title, null, list);
}
