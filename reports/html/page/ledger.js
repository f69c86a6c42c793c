// The parts of resident memory, or of a container's, as one bar against the limit.

import { element, prose, section, segment, swatch } from "./dom.js";
import { grouped, percent, size } from "./format.js";
import { addTooltip, facts } from "./tooltip.js";

/** @import { Ledger } from "./data" */

// Against a limit further off than this, the parts would be too thin to see.
const FURTHEST_LIMIT = 4;
const SHARE_BEFORE_BREAK = 0.85;

/**
 * @param {Ledger} ledger
 * @param {Ledger["parts"][number]} part
 * @param {number} scale The bytes of the whole bar.
 */
function partOfBar({ total, limit }, { key, label, bytes, estimated, note }, scale) {
  return addTooltip(segment(key, bytes / scale, element("span", {}, label)), () => [
    element("strong", {}, label),
    facts([
      ["Size", `${size(bytes)}, ${percent(bytes, total)} of the total`],
      ["Bytes", `${grouped(bytes)} (${estimated ? "estimated" : "exact"})`],
      ["Of the limit", limit !== null && percent(bytes, limit)],
    ]),
    note && element("div", "faint", prose(note)),
  ]);
}

/** @param {Ledger} ledger */
export function ledgerBar(ledger) {
  const { total, limit, parts } = ledger;
  const broken = limit !== null && limit > FURTHEST_LIMIT * total;
  const scale = broken ? total / SHARE_BEFORE_BREAK : Math.max(total, limit ?? 0, 1);
  const whole = element(
    "div",
    { class: "ledger-bar", "aria-hidden": "true" },
    ...parts.filter((part) => part.bytes > 0).map((part) => partOfBar(ledger, part, scale)),
    broken && element("span", "break", "not to scale"),
  );
  if (limit !== null) {
    const mark = whole.appendChild(element("span", "limit", `limit ${size(limit)}`));
    mark.style.right = `${100 * Math.max(1 - limit / scale, 0)}%`;
  }
  return whole;
}

/**
 * @param {string} id
 * @param {string} title
 * @param {Ledger} ledger
 */
export function ledgerSection(id, title, ledger) {
  const { total, limit, parts } = ledger;
  const against = limit === null ? "" : `, ${percent(total, limit)} of the limit`;
  const items = parts.map(({ key, label, bytes, estimated, note }) =>
    element(
      "li",
      {},
      swatch(key),
      element("span", "label", label),
      element("strong", {}, estimated && "≈", size(bytes)),
      note && element("span", "note", prose(note)),
    ),
  );
  return section(
    id,
    title,
    size(total) + against,
    ledgerBar(ledger),
    element("ul", "legend readings", ...items),
  );
}
