// What a scan found to hold each site's blocks: a chain from a root, or nothing at all.

import { button, element, prose, section, segment } from "./dom.js";
import { sizeCell } from "./sites.js";
import { table } from "./table.js";

/** @import { Holder } from "./data" */
/** @import { Finder } from "./explorer.js" */

/**
 * @param {Holder} holder
 * @param {Finder} finder
 */
function chainOf({ name, class_name, view, root, root_share = 1, chain = [] }, finder) {
  const find = finder(name, view);
  const share = root_share > 0.9 ? "" : root_share > 0.5 ? "mostly " : "partly ";
  return element(
    "ol",
    root === undefined ? "chain lost" : "chain",
    element(
      "li",
      {},
      element("div", "origin", root === undefined ? "nothing" : prose(share + root)),
    ),
    ...chain.map((link) => element("li", {}, element("div", {}, link))),
    element(
      "li",
      {},
      element(
        "div",
        {},
        find ? button(name, find, { class: "link" }) : element("strong", {}, name),
        class_name && element("span", "faint", ` (class ${class_name})`),
      ),
    ),
  );
}

/**
 * @param {Holder[]} holders
 * @param {Finder} finder
 */
export function holdersSection(holders, finder) {
  if (holders.length === 0) return null;
  const rows = [...holders].sort((a, b) => b.bytes - a.bytes);
  /** @param {Holder} holder */
  const bar = ({ root, bytes }) =>
    element(
      "span",
      "bar change",
      segment(root === undefined ? "alarm" : "accent", bytes / rows[0].bytes),
    );
  return section(
    "holders",
    "What holds this",
    "from the scan: each arrow is a pointer",
    table(
      "holder-table",
      [
        { title: "Size", style: "number", cell: sizeCell, key: (row) => row.bytes },
        { title: "", cell: bar },
        {
          title: "From the root to the blocks",
          style: "wide",
          cell: (row) => chainOf(row, finder),
        },
      ],
      rows,
    ),
  );
}
