// The held view, cut down to the blocks that were allocated in a stretch of time.

import { estimate, sum } from "./figures.js";

/** @import { SnapshotView } from "./data" */

/**
 * A stack's samples are not kept one by one, so its other figures go by its share of the bytes.
 * @param {SnapshotView} view
 * @param {[number, number]} range Milliseconds since the start.
 * @returns {SnapshotView}
 */
export function bornWithin(view, [from, to]) {
  if (!view.ages) return view;
  const { uptime_millis } = view.ages;
  /** @type {number[]} */
  const shares = [];
  const cohorts = view.ages.cohorts.map((list) => {
    const kept = [];
    let [all, within] = [0, 0];
    for (let i = 0; i < list.length; i += 2) {
      const born = Math.max(uptime_millis - list[i], 0);
      all += list[i + 1];
      if (born < from || born > to) continue;
      within += list[i + 1];
      kept.push(list[i], list[i + 1]);
    }
    shares.push(all > 0 ? within / all : 0);
    return kept;
  });
  /** @param {number[]} column */
  const cut = (column) => column.map((value, row) => Math.round(value * shares[row]));
  const part = {
    ...view,
    accuracy: /** @type {const} */ ("estimated"),
    sampling: { ...view.sampling, most_bytes: null },
    bytes: cut(view.bytes),
    objects: cut(view.objects),
    variance: cut(view.variance),
    observed: cut(view.observed),
    ages: { uptime_millis, cohorts },
    other_sites: 0,
  };
  /** @type {number[][]} */
  const rowsOfSite = view.sites.map(() => []);
  view.site.forEach((site, row) => void rowsOfSite[site]?.push(row));
  const sites = view.sites.map((site, i) => ({
    ...site,
    ...estimate(part, rowsOfSite[i]),
    objects: sum(part.objects, rowsOfSite[i]),
  }));
  return { ...part, sites, total: estimate(part, [...view.stack.keys()]) };
}
