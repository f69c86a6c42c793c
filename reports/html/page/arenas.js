// The allocator's arenas, each as a bar of what is in use, free and returned.

import { element, legend, notes, section, segment } from "./dom.js";
import { count, grouped, size } from "./format.js";
import { table } from "./table.js";

/** @import { Arena, Arenas } from "./data" */
/** @import { Column } from "./table.js" */

/**
 * @param {string} title
 * @param {"in_use" | "free" | "returned" | "threads"} key
 * @param {(value: number) => string} format
 * @param {string} style
 * @returns {Column<Arena>}
 */
function column(title, key, format, style) {
  return {
    title,
    style,
    cell: (arena) => (arena[key] === null ? "–" : format(arena[key])),
    key: (arena) => arena[key],
  };
}

/** @param {Arenas} arenas */
export function arenasSection(arenas) {
  const { rows, total } = arenas;
  /** @param {Arena} arena */
  const whole = (arena) => arena.in_use + arena.free + (arena.returned ?? 0);
  const largest = rows.reduce((most, arena) => Math.max(most, whole(arena)), 1);
  /** @param {Arena} arena */
  const bar = (arena) =>
    element(
      "span",
      "bar long",
      segment("malloc_in_use", arena.in_use / largest),
      segment("malloc_free", arena.free / largest),
      segment("returned", (arena.returned ?? 0) / largest),
    );
  /** @type {Column<Arena>[]} */
  const columns = [
    { title: "Arena", style: "number", cell: ({ id }) => String(id), key: ({ id }) => id },
    { title: "", style: "wide", cell: bar },
    column("In use", "in_use", size, "number"),
    column("Free", "free", size, "number"),
  ];
  /** @type {[string, string][]} */
  const parts = [
    ["malloc_in_use", `In use, ${size(total.in_use)}`],
    ["malloc_free", `Free but kept, ${size(total.free)}`],
  ];
  if (total.returned !== null) {
    columns.push(column("Returned", "returned", size, "number"));
    parts.push(["returned", `Returned or never touched, ${size(total.returned)}`]);
  }
  if (rows.some((arena) => arena.threads !== null)) {
    columns.push(column("Threads", "threads", grouped, "number"));
  }
  return section(
    "arenas",
    "Arenas",
    `${count(rows.length, "arena")}, largest first`,
    legend(parts),
    table(
      "arena-table",
      columns,
      [...rows].sort((a, b) => whole(b) - whole(a)),
    ),
    notes(arenas.notes),
  );
}
