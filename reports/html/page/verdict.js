// The answer: the verdict, its evidence, the next step and the leak suspects.

import { listing } from "./comparison.js";
import { element, prose } from "./dom.js";
import { siteName, sizeCell } from "./sites.js";
import { table } from "./table.js";

/** @import { Page, Suspect } from "./data" */

/**
 * @param {Suspect[]} suspects
 * @param {(name: string) => (() => void) | null} finder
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
        style: "optional",
        cell: (suspect) => suspect.confidence,
        key: (suspect) => ["low", "medium", "high"].indexOf(suspect.confidence),
      },
      {
        title: "Leak suspect",
        style: "wide",
        cell: (suspect) => siteName(suspect, finder(suspect.name)),
        key: (suspect) => suspect.name,
      },
    ],
    suspects,
    3,
  );
}

/**
 * @param {Page} page
 * @param {(name: string) => (() => void) | null} finder
 */
export function verdictSection({ verdict, warnings = [], suspects = [] }, finder) {
  const evidence = (verdict.evidence ?? []).map((line) => element("li", {}, prose(line)));
  const next = prose(verdict.next_step ?? "");
  return element(
    "section",
    { id: "verdict", "aria-label": "Verdict", "data-kind": verdict.kind },
    element("p", "headline", prose(verdict.text)),
    evidence.length > 0 && element("ul", "evidence", ...evidence),
    verdict.next_step && element("p", "next", element("strong", {}, "Next"), " ", next),
    ...(verdict.listings ?? []).map(listing),
    ...warnings.map((text) => element("p", "warning", element("strong", {}, "Warning"), " ", text)),
    suspects.length > 0 && suspectsTable(suspects, finder),
  );
}
