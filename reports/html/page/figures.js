// Sums over the stacks that the reader picks: a frame's, or those that a search matches.

/** @import { Change, DiffView, Estimate, SnapshotView } from "./data" */

const Z = 1.96;

/**
 * @param {ArrayLike<number>} column
 * @param {number[]} rows
 */
export function sum(column, rows) {
  let total = 0;
  for (const row of rows) total += column[row];
  return total;
}

/**
 * The most that a part can hold: what the allocator counts, less the least that the rest holds.
 * @param {SnapshotView} view
 * @param {{ bytes: number, variance: number, certain: number }} part
 * @param {boolean} thinned
 */
function roomFor(view, part, thinned) {
  const counted = view.sampling.most_bytes;
  if (counted === null || (!thinned && part.bytes < Math.floor(counted / 20))) return counted;
  /** @param {number[]} column */
  const total = (column) => column.reduce((all, value) => all + value, 0);
  const chance = 3 * Math.sqrt(Math.max(total(view.variance) - part.variance, 0));
  const rest = Math.max(
    total(view.observed) - part.certain,
    Math.ceil(total(view.bytes) - part.bytes - chance),
  );
  return Math.max(counted - rest, 0);
}

/**
 * The 95% interval of reports/analysis/interval.cc, which gives the reasons. There are too many
 * sets of stacks to work them all out beforehand.
 * @param {SnapshotView} view
 * @param {number[]} rows
 * @returns {Estimate}
 */
export function estimate(view, rows) {
  const bytes = sum(view.bytes, rows);
  const variance = sum(view.variance, rows);
  let below = 0;
  if (bytes > 0 && variance >= 0.1) {
    const samples = (bytes * bytes) / variance;
    const shape = samples + 1 / 3;
    const root = 1 - 1 / (9 * shape) - Z / (3 * Math.sqrt(shape));
    below = Math.max(bytes * (1 - (shape / samples) * root ** 3), 0);
  }
  const certain = Math.min(sum(view.observed, rows), bytes);
  const low = Math.max(bytes - Math.ceil(below), certain);
  /** @param {number} interval */
  const highAt = (interval) => {
    const shift = (Z * Z * interval) / 2;
    return bytes + Math.ceil(shift + Z * Math.sqrt(variance + (shift * interval) / 2));
  };
  const coarsest = rows.reduce((most, row) => Math.max(most, view.coarsest[row]), 0);
  const high = Math.max(highAt(view.sampling.interval), highAt(coarsest));
  const room = roomFor(view, { bytes, variance, certain }, coarsest > 0);
  if (high === bytes || room === null || room < certain || (room < low && coarsest === 0)) {
    return { bytes, low, high };
  }
  const slack = Math.min(Math.floor((bytes - low) / 4), room - certain);
  return { bytes, low: Math.min(low, room - slack), high: Math.max(bytes, Math.min(high, room)) };
}

/**
 * @param {DiffView} view
 * @param {number[]} rows
 * @returns {Change}
 */
export function change(view, rows) {
  const margin = Math.floor(Z * Math.sqrt(sum(view.variance, rows)));
  return { before: sum(view.before, rows), bytes: sum(view.bytes, rows), margin };
}

/**
 * How long ago the bytes were allocated, in milliseconds. `bins` divides the time from the start
 * of the process to the snapshot, and says how many of the bytes date from each part.
 * @param {SnapshotView} view
 * @param {number[]} rows
 * @param {number} binCount
 */
export function ages(view, rows, binCount) {
  if (!view.ages) return null;
  /** @type {Map<number, number>} */
  const bytesByAge = new Map();
  let total = 0;
  for (const row of rows) {
    const list = view.ages.cohorts[row];
    for (let i = 0; i < list.length; i += 2) {
      const [age, bytes] = [list[i], list[i + 1]];
      bytesByAge.set(age, (bytesByAge.get(age) ?? 0) + bytes);
      total += bytes;
    }
  }
  if (total === 0) return null;
  const cohorts = [...bytesByAge].sort((a, b) => a[0] - b[0]);
  const oldest = cohorts[cohorts.length - 1][0];
  const span = Math.max(view.ages.uptime_millis, oldest, 1);
  /** @type {number[]} */
  const bins = new Array(binCount).fill(0);
  let younger = 0;
  let median = 0;
  for (const [age, bytes] of cohorts) {
    if (younger < total / 2) median = age;
    younger += bytes;
    bins[Math.min(Math.floor((1 - age / span) * binCount), binCount - 1)] += bytes;
  }
  return { youngest: cohorts[0][0], median, oldest, bins };
}
