// The table of the places in the program that asked for the memory.

import { button, element, notes, prose, segment } from "./dom.js";
import { count, grouped, margin, percent, signedSize, size } from "./format.js";
import { table } from "./table.js";

/** @import { Estimate, Site, SiteName, View } from "./data" */
/** @import { Column } from "./table.js" */

/**
 * "callee < name (file:line) < callers", over its hint.
 * @param {SiteName} site
 * @param {(() => void) | null} find Shows it in the flame graph.
 */
export function siteName({ name, callees, place, callers, hint }, find) {
  const attributes = { class: "link", title: "Find in the flame graph" };
  return element(
    "div",
    "site",
    element(
      "div",
      "name",
      element("span", "faint", callees.map((callee) => `${callee} ‹ `).join("")),
      find ? button(name, find, attributes) : element("strong", {}, name),
      element("span", "faint", place && ` (${place})`, callers.map((c) => ` ‹ ${c}`).join("")),
    ),
    hint && element("div", "hint", prose(hint)),
  );
}

/** @param {Estimate} estimate */
export function sizeCell(estimate) {
  const { bytes, low, high } = estimate;
  const title = low === high ? "" : `95% interval: ${size(low)} to ${size(high)}`;
  const spread = margin(estimate);
  return element(
    "span",
    { title },
    element("strong", {}, size(bytes)),
    spread && element("span", "margin", ` ${spread}`),
  );
}

/**
 * A bar that goes left of the middle for a loss, and right for a gain.
 * @param {number} change
 * @param {number} largest
 */
export function changeBar(change, largest) {
  const share = Math.abs(change) / Math.max(largest, 1) / 2;
  const bar = segment(change < 0 ? "shrank" : "grew", share);
  bar.style.marginLeft = `${100 * (change < 0 ? 0.5 - share : 0.5)}%`;
  return element("span", "bar change", bar);
}

/**
 * @template {{ before?: number, bytes: number }} Row
 * @param {Row[]} rows
 * @returns {Column<Row>[]}
 */
export function changeColumns(rows) {
  /** @param {Row} row */
  const change = (row) => row.bytes - (row.before ?? 0);
  const largest = Math.max(...rows.map((row) => Math.abs(change(row))));
  return [
    {
      title: "Change",
      style: "number",
      cell: (row) => element("strong", {}, signedSize(change(row))),
      key: change,
    },
    { title: "", style: "optional", cell: (row) => changeBar(change(row), largest) },
    {
      title: "Before",
      style: "number optional",
      cell: (row) => size(row.before ?? 0),
      key: (row) => row.before ?? 0,
    },
    { title: "After", style: "number", cell: (row) => size(row.bytes), key: (row) => row.bytes },
  ];
}

/**
 * @param {View} view
 * @returns {Column<Site>[]}
 */
function amountColumns({ noun, total }) {
  /** @param {Site} site */
  const share = ({ bytes }) =>
    element(
      "span",
      "share",
      element("span", "bar", segment("accent", bytes / Math.max(total.bytes, 1))),
      element("span", {}, percent(bytes, total.bytes)),
    );
  /** @type {Column<Site>} */
  const objects = {
    title: "Objects",
    style: "number optional",
    cell: (site) => grouped(site.objects),
    key: (site) => site.objects,
  };
  return [
    { title: "Size", style: "number", cell: sizeCell, key: (site) => site.bytes },
    { title: "Share", style: "number optional", cell: share },
    ...(noun ? [objects] : []),
  ];
}

/**
 * @param {View} view
 * @param {(name: string) => (() => void) | null} finder
 */
export function sitesTable(view, finder) {
  if (view.sites.length === 0) return null;
  /** @type {Column<Site>} */
  const name = {
    title: "Site",
    style: "wide",
    cell: (site) => siteName(site, finder(site.name)),
    key: (site) => site.name,
  };
  const figures = view.before ? changeColumns(view.sites) : amountColumns(view);
  const others = `Not listed: ${count(view.other_sites, "smaller site")}.`;
  return element(
    "div",
    {},
    table("sites", [...figures, name], view.sites),
    view.other_sites > 0 && notes([others]),
  );
}
