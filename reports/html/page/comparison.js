// `heldmem compare`: the variants side by side, their RSS over time, and how to deploy the best.

import uPlot from "uplot";
import { lineStyle } from "./chart_look.js";
import { element, notes, section, segment } from "./dom.js";
import { table } from "./table.js";
import { timeChart } from "./time_chart.js";

/** @import { Comparison, Listing, Variant } from "./data" */
/** @import { Column } from "./table.js" */

/** @param {Listing} listing */
export function listing({ title, lines }) {
  return element(
    "div",
    "listing",
    element("p", {}, title),
    lines.length > 0 && element("pre", {}, lines.join("\n")),
  );
}

/** @param {Variant} variant */
function variantName({ name, role }) {
  return element("span", {}, element("strong", {}, name), role && element("span", "tag", role));
}

/** @param {Comparison} comparison */
function variantsTable({ headings, measure, variants }) {
  /** @param {Variant} variant */
  const measured = (variant) => variant.figures[measure]?.value ?? 0;
  const largest = Math.max(...variants.map(measured), 1);
  /** @type {Column<Variant>[]} */
  const figures = headings.map((title, i) => ({
    title,
    style: "number",
    key: (variant) => variant.figures[i]?.value ?? null,
    cell: ({ figures: { [i]: figure } }) =>
      element(
        "span",
        {},
        element(i === measure ? "strong" : "span", {}, figure?.text ?? "–"),
        figure?.margin && element("small", "faint", ` ${figure.margin}`),
      ),
  }));
  /** @param {Variant} variant */
  const bar = (variant) => {
    if (variant.problem) return element("span", "problem", variant.problem);
    const { paint } = lineStyle(variants.indexOf(variant));
    return element("span", "bar long", segment(paint, measured(variant) / largest));
  };
  return table(
    "variant-table",
    [
      { title: "Variant", style: "label", cell: variantName, key: (variant) => variant.name },
      { title: headings[measure] ?? "", style: "wide", cell: bar },
      ...figures,
    ],
    variants,
    variants.length,
  );
}

/** @param {Comparison} comparison */
export function variantsSection(comparison) {
  return section(
    "variants",
    "Variants",
    null,
    variantsTable(comparison),
    notes(comparison.notes),
    ...comparison.outputs.map(listing),
  );
}

/** @param {Comparison} comparison */
export function residentSection({ variants }) {
  const watched = variants.filter((variant) => variant.millis.length > 0);
  if (watched.length === 0) return null;
  // Each run was read at times of its own.
  const [millis, ...columns] = uPlot.join(watched.map(({ millis, rss }) => [millis, rss]));
  const lines = watched.map((variant, i) => ({
    label: variant.name,
    bytes: Array.from(columns[i]),
    ...lineStyle(variants.indexOf(variant)),
  }));
  const chart = timeChart("rss", "RSS", Array.from(millis), lines);
  return section("trend", "Over time", "the median run of each variant", chart);
}
