// Finds the stacks of a view by anything that the page shows of them.

/** @import { Frame, SiteName, View } from "./data" */

/**
 * @typedef {object} Matches
 * @property {boolean[]} frames By frame.
 * @property {boolean[]} isMatch By row.
 * @property {number[]} rows Each once, however many of its frames match.
 */

/** @typedef {(text: string) => boolean} Matcher */

export const CALLED_BY = / [<‹] /;

/**
 * Text in any case, or a /regular expression/.
 * @param {string} query
 * @returns {Matcher}
 * @throws {SyntaxError}
 */
function matcherFor(query) {
  const source = /^\/(.+)\/i?$/.exec(query)?.[1];
  if (source) {
    const pattern = new RegExp(source, "i");
    return (text) => pattern.test(text);
  }
  const lower = query.toLowerCase();
  return (text) => text.toLowerCase().includes(lower);
}

/**
 * A query for one name, and not for those that merely contain it.
 * @param {string} name
 */
export function exactQuery(name) {
  return `/^${name.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")}$/`;
}

/** @param {Frame} frame */
function textsOfFrame({ name, label, place, source }) {
  const texts = [name, label, place];
  return source ? [...texts, source, `${label} (${source})`, `${label} ${source}`] : texts;
}

/** @param {SiteName} site */
function textsOfSite({ name, place }) {
  const own = place ? `${name} (${place})` : name;
  return [name, own];
}

/**
 * Whether the stack has a frame for each term, each called by the next, however indirectly.
 * @param {number[]} stack Outermost first.
 * @param {boolean[][]} terms Innermost first, and each by frame.
 */
function passesThrough(stack, terms) {
  let found = 0;
  for (let i = stack.length - 1; i >= 0 && found < terms.length; i--) {
    if (terms[found][stack[i]]) found++;
  }
  return found === terms.length;
}

/**
 * A query may be several, as in "inflate < decode".
 * @param {string} query
 * @param {Frame[]} allFrames
 * @param {number[][]} stacks
 * @param {View} view
 * @returns {Matches}
 * @throws {SyntaxError}
 */
export function search(query, allFrames, stacks, view) {
  const texts = allFrames.map(textsOfFrame);
  /** @param {string} term */
  const framesFor = (term) => {
    const matches = matcherFor(term.trim());
    return texts.map((each) => each.some(matches));
  };
  // A site's list of callers may end in how many more there are.
  const parts = query.replace(/ [<‹] (…|[\d,]+ callers)$/, "").split(CALLED_BY);
  const isOnePattern = /^\/.+\/i?$/.test(query) && !parts.every((part) => part.startsWith("/"));
  const whole = parts.length === 1 || !query.startsWith("/") || isOnePattern;
  const terms = whole && framesFor(query).includes(true) ? [framesFor(query)] : [];
  if (terms.length === 0 && !isOnePattern) terms.push(...parts.map(framesFor));
  let isMatch = view.stack.map((stack) => terms.length > 0 && passesThrough(stacks[stack], terms));
  // Some sites are named after no frame: the JVM's own memory is by its purpose.
  if (whole && !view.before) {
    const matches = matcherFor(query);
    const sites = view.sites.map((site) => textsOfSite(site).some(matches));
    isMatch = isMatch.map((is, row) => is || sites[view.site[row]] === true);
  }
  const frames = allFrames.map((_, frame) => terms.some((term) => term[frame]));
  return { frames, isMatch, rows: [...isMatch.keys()].filter((row) => isMatch[row]) };
}
