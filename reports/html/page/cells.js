// Chooses the boxes to draw of a call tree: the widest, and no more than a browser draws at once.

/** @import { CallNode } from "./call_tree.js" */

/**
 * `name`, `value` and `children` are what d3-flame-graph reads.
 * @typedef {object} Cell
 * @property {string} name
 * @property {number} value
 * @property {Cell[]} children
 * @property {Cell | null} parent
 * @property {CallNode} node
 * @property {CallNode[]} [narrow] Set if it stands for these children of `node`.
 */

const MAX_CELLS = 1500;
const MAX_LEVELS = 300;
const MAX_ANCESTORS = 100;
// Each is tried in turn, until one would give too many cells.
const LEAST_PIXELS = [Number.POSITIVE_INFINITY, 256, 64, 32, 16, 8, 4, 2];

/**
 * @param {CallNode} focus
 * @param {number} leastWidth
 * @returns {Cell | null} Null if there would be too many.
 */
function expand(focus, leastWidth) {
  /** @type {Cell[]} */
  const cells = [];
  /** @type {(node: CallNode, parent: Cell | null, narrow?: CallNode[]) => void} */
  const add = (node, parent, narrow) => {
    const value = narrow ? narrow.reduce((total, each) => total + each.width, 0) : node.width;
    if (narrow && value < Math.min(leastWidth, focus.width / MAX_CELLS)) return;
    const cell = { name: "", value, children: [], parent, node, narrow };
    parent?.children.push(cell);
    cells.push(cell);
  };
  add(focus, null);
  for (const cell of cells) {
    if (cell.narrow) continue;
    if (cells.length > MAX_CELLS) return null;
    const { children, depth } = cell.node;
    const wide = depth - focus.depth < MAX_LEVELS ? children : [];
    const shown = wide.filter((child) => child.width >= leastWidth);
    for (const child of shown) add(child, cell);
    if (shown.length < children.length) add(cell.node, cell, children.slice(shown.length));
  }
  return cells[0];
}

/**
 * @param {CallNode} focus Takes the whole width, under its ancestors.
 * @param {number} pixels
 * @returns {{ top: Cell, focus: Cell }}
 */
export function chooseCells(focus, pixels) {
  /** @type {Cell} */
  let chosen = { name: "", value: focus.width, children: [], parent: null, node: focus };
  for (const least of LEAST_PIXELS) {
    const finer = expand(focus, (focus.width * least) / pixels);
    if (!finer) break;
    chosen = finer;
  }
  let top = chosen;
  for (let node = focus.parent; node; node = node.parent) {
    if (node.parent && focus.depth - node.depth > MAX_ANCESTORS) continue;
    top.parent = { name: "", value: focus.width, children: [top], parent: null, node };
    top = top.parent;
  }
  return { top, focus: chosen };
}

/** @param {Cell} cell */
export function rowsOf(cell) {
  return cell.narrow ? cell.narrow.flatMap((node) => node.rows) : cell.node.rows;
}

/**
 * The cells by level, each level from left to right.
 * @param {Cell} top
 */
export function levelsOf(top) {
  const levels = [];
  for (let level = [top]; level.length > 0; level = level.flatMap((cell) => cell.children)) {
    levels.push(level);
  }
  return levels;
}
