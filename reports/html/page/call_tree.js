// The stacks of a view as a tree. A node finds its children only when they are asked for, so the
// work follows what is drawn and not the size of the profile.

/** @import { Frame, View } from "./data" */

/**
 * Undoes the packing of the page's data.
 * @param {number[][]} packed Each says how many frames it shares with the last, then the rest.
 * @returns {number[][]} Outermost first.
 */
export function unpackStacks(packed) {
  /** @type {number[]} */
  let stack = [];
  return packed.map((entry) => {
    stack = stack.slice(0, entry[0]).concat(entry.slice(1));
    return stack;
  });
}

/** A view as it is to be drawn. */
export class CallTree {
  /**
   * @param {View} view
   * @param {{ frames: Frame[], stacks: number[][] }} page
   * @param {boolean} inverted Whether the innermost frames come first.
   * @param {number[]} rows Those of the view to include.
   */
  constructor(view, { frames, stacks }, inverted, rows) {
    this.view = view;
    this.frames = frames;
    this.stacks = stacks;
    this.inverted = inverted;
    const { before, bytes } = view;
    // In a diff, what vanished needs a width as much as what appeared.
    this.widths = before ? bytes.map((after, row) => Math.abs(after - before[row])) : bytes;
    this.root = new CallNode(this, null, -1);
    for (const row of rows) this.root.add(row);
  }

  /**
   * The function, whatever its line; -1 past the end of the stack.
   * @param {number} row
   * @param {number} depth
   */
  frameAt(row, depth) {
    return this.frames[this.lineAt(row, depth)]?.function ?? -1;
  }

  /**
   * The node that CallNode.address gave, or as near to it as this tree goes.
   * @param {string} address
   */
  nodeAt(address) {
    const [stack, depth] = address.split(".").map(Number);
    const row = this.view.stack.indexOf(stack);
    let node = this.root;
    while (row >= 0 && node.depth < depth) {
      const frame = this.frameAt(row, node.depth);
      const child = node.children.find((each) => each.frame === frame);
      if (!child) break;
      node = child;
    }
    return node;
  }

  /**
   * The frame itself, with its line; -1 past the end of the stack.
   * @param {number} row
   * @param {number} depth
   */
  lineAt(row, depth) {
    const stack = this.stacks[this.view.stack[row]];
    if (depth >= stack.length) return -1;
    return stack[this.inverted ? stack.length - 1 - depth : depth];
  }

  /**
   * How many frames the stacks have in common.
   * @param {number[]} rows
   * @param {number} known They have at least so many.
   */
  commonDepth(rows, known) {
    const [first] = rows;
    let common = this.stacks[this.view.stack[first]].length;
    for (let i = 1; i < rows.length && common > known; i++) {
      let depth = known;
      while (depth < common && this.frameAt(rows[i], depth) === this.frameAt(first, depth)) depth++;
      common = depth;
    }
    return common;
  }
}

export class CallNode {
  /** @type {CallNode[] | undefined} */
  #children;
  /** @type {number | undefined} To where all its stacks are the same. */
  #commonDepth;

  /**
   * @param {CallTree} tree
   * @param {CallNode | null} parent
   * @param {number} frame -1 for the root.
   */
  constructor(tree, parent, frame) {
    this.tree = tree;
    this.parent = parent;
    this.frame = frame;
    /** @type {number} */
    this.depth = parent ? parent.depth + 1 : 0;
    /** @type {number[]} The rows of the view whose stacks pass through here. */
    this.rows = [];
    this.width = 0;
  }

  /** @param {number} row */
  add(row) {
    this.rows.push(row);
    this.width += this.tree.widths[row];
  }

  /** Empty for the root. */
  get address() {
    return this.parent ? `${this.tree.view.stack[this.rows[0]]}.${this.depth}` : "";
  }

  /**
   * The lines of its function that its stacks pass through, each with its width, widest first.
   * @returns {[string, number][]}
   */
  get lines() {
    const { frames, widths } = this.tree;
    /** @type {Map<string, number>} */
    const sums = new Map();
    for (const row of this.parent ? this.rows : []) {
      const { source } = frames[this.tree.lineAt(row, this.depth - 1)];
      if (source) sums.set(source, (sums.get(source) ?? 0) + widths[row]);
    }
    return [...sums].sort((a, b) => b[1] - a[1]);
  }

  /** Widest first. */
  get children() {
    this.#children ??= this.#onlyChild() ?? this.#fork();
    return this.#children;
  }

  /** Most nodes have one child with all their rows, which need not be gone through again. */
  #onlyChild() {
    if (this.rows.length === 0) return undefined;
    this.#commonDepth ??= this.tree.commonDepth(this.rows, this.depth);
    if (this.depth >= this.#commonDepth) return undefined;
    const child = new CallNode(this.tree, this, this.tree.frameAt(this.rows[0], this.depth));
    child.rows = this.rows;
    child.width = this.width;
    child.#commonDepth = this.#commonDepth;
    return [child];
  }

  #fork() {
    /** @type {Map<number, CallNode>} */
    const byFrame = new Map();
    for (const row of this.rows) {
      const frame = this.tree.frameAt(row, this.depth);
      if (frame < 0) continue;
      let child = byFrame.get(frame);
      if (!child) {
        child = new CallNode(this.tree, this, frame);
        byFrame.set(frame, child);
      }
      child.add(row);
    }
    return [...byFrame.values()].sort((a, b) => b.width - a.width);
  }
}
