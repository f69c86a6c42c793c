// Tables of what grew and shrank between two snapshots.

import { element, section, segment, swatch } from "./dom.js";
import { changeMargin, signedSize, size } from "./format.js";
import { table } from "./table.js";

/** @import { Change, PartChange } from "./data" */
/** @import { Column } from "./table.js" */

/** @param {Change} change */
const delta = ({ before, bytes }) => bytes - before;

/**
 * Goes left of the middle for a loss, and right for a gain.
 * @param {number} bytes
 * @param {number} largest
 */
function changeBar(bytes, largest) {
  const share = Math.abs(bytes) / largest / 2;
  const bar = segment(bytes < 0 ? "shrank" : "grew", share);
  bar.style.marginLeft = `${100 * (bytes < 0 ? 0.5 - share : 0.5)}%`;
  return element("span", "bar change", bar);
}

/**
 * @param {Change[]} rows
 * @returns {Column<Change>[]}
 */
export function changeColumns(rows) {
  const largest = Math.max(...rows.map((row) => Math.abs(delta(row))), 1);
  const sampled = rows.some((row) => row.margin > 0);
  /** @param {Change} row */
  const amount = (row) =>
    element(
      "span",
      {},
      element("strong", {}, signedSize(delta(row))),
      sampled && element("span", "margin", ` ${changeMargin(row)}`),
    );
  return [
    { title: "Change", style: "number", cell: amount, key: delta },
    { title: "", cell: (row) => changeBar(delta(row), largest) },
    {
      title: "Before",
      style: "number",
      cell: (row) => size(row.before),
      key: (row) => row.before,
    },
    { title: "After", style: "number", cell: (row) => size(row.bytes), key: (row) => row.bytes },
  ];
}

/** @param {PartChange[]} parts */
export function partChangesSection(parts) {
  const before = parts.reduce((total, part) => total + part.before, 0);
  const after = parts.reduce((total, part) => total + part.bytes, 0);
  /** @type {Column<PartChange>} */
  const name = {
    title: "Part",
    style: "wide",
    cell: ({ key, label }) => element("span", "part", swatch(key), label),
    key: ({ label }) => label,
  };
  const sorted = [...parts].sort((a, b) => Math.abs(delta(b)) - Math.abs(delta(a)));
  return section(
    "ledger",
    "Resident memory",
    `${signedSize(after - before)}, from ${size(before)} to ${size(after)}`,
    table("parts", [...changeColumns(parts), name], sorted, 3),
  );
}
