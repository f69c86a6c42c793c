// Finds the stacks of a view that pass through a function.

/** @import { Frame, View } from "./data" */

/**
 * @typedef {object} Matches
 * @property {boolean[]} frames By frame.
 * @property {boolean[]} isMatch By row.
 * @property {number[]} rows Each once, however many of its frames match.
 */

/**
 * Text in any case, or a /regular expression/.
 * @param {string} query
 * @returns {(name: string) => boolean}
 * @throws {SyntaxError}
 */
function matcherFor(query) {
  if (/^\/.+\/$/.test(query)) {
    const pattern = new RegExp(query.slice(1, -1), "i");
    return (name) => pattern.test(name);
  }
  const lower = query.toLowerCase();
  return (name) => name.toLowerCase().includes(lower);
}

/**
 * A query for one name, and not for those that merely contain it.
 * @param {string} name
 */
export function exactQuery(name) {
  return `/^${name.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")}$/`;
}

/**
 * @param {string} query
 * @param {Frame[]} allFrames
 * @param {number[][]} stacks
 * @param {View} view
 * @returns {Matches}
 * @throws {SyntaxError}
 */
export function search(query, allFrames, stacks, view) {
  const matches = matcherFor(query);
  const frames = allFrames.map(({ name, label, place }) => [name, label, place].some(matches));
  const isMatch = view.stack.map((stack) => stacks[stack].some((frame) => frames[frame]));
  return { frames, isMatch, rows: [...isMatch.keys()].filter((row) => isMatch[row]) };
}
