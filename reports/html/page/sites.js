// The table of the places in the program that asked for the memory.

import { changeColumns } from "./changes.js";
import { button, element, notes, prose, segment } from "./dom.js";
import { count, grouped, margin, percent, size } from "./format.js";
import { table } from "./table.js";
import { addTooltip } from "./tooltip.js";

/** @import { Estimate, Site, SiteName, SnapshotView, View } from "./data" */
/** @import { Column } from "./table.js" */

/**
 * "callee < name (file:line) < callers", over its hint.
 * @param {SiteName} site
 * @param {(() => void) | null} find Shows it in the flame graph.
 */
export function siteName({ name, callees = [], place, callers = [], hint }, find) {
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
  const spread = margin(estimate);
  const cell = element(
    "span",
    {},
    element("strong", {}, size(bytes)),
    spread && element("span", "margin", ` ${spread}`),
  );
  return low === high
    ? cell
    : addTooltip(cell, () => [`95% interval: ${size(low)} to ${size(high)}`]);
}

/**
 * @param {SnapshotView} view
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
    style: "number",
    cell: (site) => grouped(site.objects),
    key: (site) => site.objects,
  };
  return [
    { title: "Size", style: "number", cell: sizeCell, key: (site) => site.bytes },
    { title: "Share", style: "number", cell: share },
    ...(noun ? [objects] : []),
  ];
}

/** @param {Site[]} sites Of a view that may have been cut down to a stretch of time. */
function largestFirst(sites) {
  return sites.filter((site) => site.bytes + site.objects > 0).sort((a, b) => b.bytes - a.bytes);
}

/**
 * @param {View} view
 * @param {(name: string) => (() => void) | null} finder
 */
export function sitesTable(view, finder) {
  if (view.sites.length === 0) return null;
  /** @type {Column<SiteName>} */
  const name = {
    title: "Site",
    style: "wide",
    cell: (site) => siteName(site, finder(site.name)),
    key: (site) => site.name,
  };
  const others = `Not listed: ${count(view.other_sites, "smaller site")}.`;
  return element(
    "div",
    {},
    view.before
      ? table("sites", [...changeColumns(view.sites), name], view.sites)
      : table("sites", [...amountColumns(view), name], largestFirst(view.sites)),
    view.other_sites > 0 && notes([others]),
  );
}
