// The answer: each finding with its evidence and next step, and the leak suspects.

import { listing } from "./comparison.js";
import { button, element, prose } from "./dom.js";
import { siteName, sizeCell } from "./sites.js";
import { table } from "./table.js";

/** @import { Page, Suspect, Verdict } from "./data" */
/** @import { Finder } from "./explorer.js" */

/**
 * @param {Suspect[]} suspects
 * @param {Finder} finder
 */
function suspectsTable(suspects, finder) {
  return table(
    "suspects",
    [
      { title: "Holds", style: "number", cell: sizeCell, key: (suspect) => suspect.bytes },
      {
        title: "Growth",
        style: "number label",
        cell: (suspect) => suspect.growth,
        key: (suspect) => suspect.bytes_per_milli,
      },
      {
        title: "Confidence",
        cell: (suspect) => suspect.confidence,
        key: (suspect) => ["low", "medium", "high"].indexOf(suspect.confidence),
      },
      {
        title: "Leak suspect",
        style: "wide",
        cell: (suspect) =>
          siteName(suspect, finder([suspect.name, ...(suspect.callers ?? [])].join(" < "), "held")),
        key: (suspect) => suspect.name,
      },
    ],
    suspects,
    3,
  );
}

/**
 * Where its code is, and the ways to its stacks.
 * @param {Verdict} finding
 * @param {Finder} finder
 */
function leads({ name = "", source, frames = [], view }, finder) {
  const find = view && finder(name, view);
  if (!name && !find) return null;
  const stack = element("ol", "stack", ...frames.map((frame) => element("li", {}, frame)));
  return element(
    "div",
    "leads",
    name &&
      element(
        "p",
        "where",
        element("strong", {}, "Where"),
        " ",
        name,
        source && ", ",
        source && element("code", "source", source),
      ),
    find && button("Show its stacks", find, { class: "show-stacks" }),
    frames.length > 0 && element("details", {}, element("summary", {}, "Its main stack"), stack),
  );
}

/**
 * @param {Verdict} finding
 * @param {Finder} finder
 */
function findingCard(finding, finder) {
  const evidence = (finding.evidence ?? []).map((line) => element("li", {}, prose(line)));
  const next = prose(finding.next_step ?? "");
  return element(
    "div",
    { class: "finding", "data-kind": finding.kind },
    element("p", "headline", prose(finding.text)),
    evidence.length > 0 && element("ul", "evidence", ...evidence),
    finding.next_step && element("p", "next", element("strong", {}, "Next"), " ", next),
    leads(finding, finder),
    ...(finding.listings ?? []).map(listing),
  );
}

/**
 * @param {Page} page
 * @param {Finder} finder
 */
export function verdictSection(
  { verdict, other_findings = [], warnings = [], suspects = [] },
  finder,
) {
  return element(
    "section",
    { id: "verdict", "aria-label": "Findings", "data-kind": verdict.kind },
    ...[verdict, ...other_findings].map((finding) => findingCard(finding, finder)),
    ...warnings.map((text) => element("p", "warning", element("strong", {}, "Warning"), " ", text)),
    suspects.length > 0 && suspectsTable(suspects, finder),
  );
}
