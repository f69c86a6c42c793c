// Draws a call tree with d3-flame-graph, and lets the reader move about in it.

import flamegraph from "d3-flame-graph";
import { select } from "d3-selection";
import { chooseCells, levelsOf, rowsOf } from "./cells.js";
import { button, element, fill, onWidth } from "./dom.js";
import { sum } from "./figures.js";
import { count, signedSize, size } from "./format.js";
import { describeCell } from "./frame_details.js";
import { atPointer, hideTooltip, showTooltip } from "./tooltip.js";

/** @import { Placed } from "d3-flame-graph" */
/** @import { Selection } from "d3-selection" */
/** @import { CallNode } from "./call_tree.js" */
/** @import { Cell } from "./cells.js" */
/** @import { Frame } from "./data" */
/** @import { Matches } from "./search.js" */

const CELL_HEIGHT = 22;
const LEAST_LEVELS_IN_SIGHT = 12.5;
const PIXELS_FOR_LABEL = 35;
const PIXELS_PER_LETTER = 7;
const PIXELS_FOR_SIZE = 75;
const MAX_LABEL_LENGTH = 300;

/**
 * From 0 to 1, and always the same for a name: it sets neighbours of one kind apart.
 * @param {string} name
 */
function shadeOf(name) {
  let hash = 0;
  for (const character of name) hash = (hash * 31 + character.charCodeAt(0)) % 9973;
  return (hash % 16) / 15;
}

export class FlameGraph {
  /** @type {CallNode | null} */
  #focus = null;
  /** @type {Matches | null} */
  #matches = null;
  /** @type {Cell[][]} */
  #levels = [];
  /** @type {Map<Cell, SVGElement>} */
  #boxes = new Map();
  /** @type {Cell | undefined} Where the keyboard is. */
  #cursor;
  #byTouch = false;
  #isWhole = false;
  /** Slivers alone do not make the graph taller, until this is pressed. */
  deeper = button("", () => this.#showWhole(true), {
    id: "deeper",
    class: "more",
    hidden: "hidden",
  });

  /**
   * @param {Frame[]} frames
   * @param {(focus: CallNode) => void} onZoom Hears the reader's wish, and calls `show`.
   */
  constructor(frames, onZoom) {
    this.frames = frames;
    this.onZoom = onZoom;
    this.element = element("div", {
      id: "flame",
      tabindex: "0",
      role: "application",
      "aria-label": "Flame graph. Arrow keys move, Enter zooms in and Escape zooms out.",
    });
    this.element.addEventListener("keydown", (event) => this.#press(event));
    this.element.addEventListener("blur", hideTooltip);
    this.element.addEventListener("pointerdown", ({ pointerType }) => {
      this.#byTouch = pointerType === "touch";
    });
    onWidth(this.element, () => this.#draw());
  }

  /** @param {CallNode} focus */
  show(focus) {
    if (focus === this.#focus) return;
    this.#focus = focus;
    this.#isWhole = false;
    this.#draw();
  }

  /** Brings the first match into the window, or else the graph. */
  reveal() {
    const match = this.element.querySelector("[data-match]");
    if (match) this.#bringIntoSight(match);
    this.element.focus({ preventScroll: true });
  }

  /** @param {Matches | null} matches */
  highlight(matches) {
    this.#matches = matches;
    this.element.classList.toggle("searching", matches !== null);
    for (const [cell, box] of this.#boxes) {
      const leads = matches !== null && rowsOf(cell).some((row) => matches.isMatch[row]);
      /** @param {CallNode} node */
      const isMatch = ({ tree, rows, depth }) =>
        rows.some((row) => matches?.isMatch[row] && matches.frames[tree.lineAt(row, depth - 1)]);
      box.toggleAttribute("data-match", leads && (cell.narrow ?? [cell.node]).some(isMatch));
      box.toggleAttribute("data-leads", leads);
    }
  }

  #draw() {
    const width = this.element.offsetWidth;
    if (!this.#focus || width === 0) return;
    hideTooltip();
    this.#boxes.clear();
    this.#cursor = undefined;
    this.deeper.hidden = true;
    if (this.#focus.width === 0) {
      fill(this.element, element("p", "empty", "Nothing to show here."));
      return;
    }
    const { top, focus } = chooseCells(this.#focus, width);
    this.#levels = levelsOf(top);
    for (const cell of this.#levels.flat()) cell.name = this.#labelOf(cell);

    const tooltip = Object.assign(() => {}, {
      /** @type {(event: MouseEvent, placed: Placed<Cell>) => void} */
      show: (event, { data }) => showTooltip(atPointer(event), describeCell(data, this.frames)),
      hide: hideTooltip,
    });
    const height = this.#levels.length * CELL_HEIGHT;
    const chart = flamegraph()
      .width(width)
      .height(height)
      .cellHeight(CELL_HEIGHT)
      .inverted(true)
      .transitionDuration(0)
      .tooltip(tooltip);
    const canvas = element("div");
    /** @type {Selection<Placed<Cell>>} */
    const boxes = select(canvas).datum(top).call(chart).selectAll("g");
    const graph = this;
    let lowest = 0;
    boxes.each(function ({ data, depth, x0, x1 }) {
      if ((x1 - x0) * width >= PIXELS_FOR_LABEL) lowest = Math.max(lowest, depth);
      graph.#decorate(this, data, (x1 - x0) * width, focus);
    });
    const tall = Math.max(lowest + 3.5, LEAST_LEVELS_IN_SIGHT) * CELL_HEIGHT;
    this.element.style.setProperty("--in-sight", `${tall}px`);
    this.deeper.textContent = `Show all ${count(this.#levels.length, "level")}`;
    this.#showWhole(this.#isWhole || height <= tall + 2 * CELL_HEIGHT);
    // In place of the library's zoom, which would only stretch the cells that are already there.
    boxes.on("click", (_, { data }) => {
      // A finger cannot hover, so its first tap reads a frame, and its second zooms.
      if (this.#byTouch && (data !== this.#cursor || data === focus)) this.#moveTo(data);
      else this.onZoom(data.node);
    });
    // It gives way to a scroll bar without being drawn again.
    canvas.firstElementChild?.setAttribute("viewBox", `0 0 ${width} ${height}`);
    canvas.firstElementChild?.setAttribute("preserveAspectRatio", "none");
    fill(this.element, canvas);
    this.#cursor = focus;
    this.#boxes.get(focus)?.toggleAttribute("data-cursor", true);
    this.highlight(this.#matches);
  }

  /** @param {boolean} whole */
  #showWhole(whole) {
    this.#isWhole = whole;
    this.element.classList.toggle("whole", whole);
    this.deeper.hidden = whole;
  }

  /** @param {Element} box */
  #bringIntoSight(box) {
    if (box.getBoundingClientRect().bottom > this.element.getBoundingClientRect().bottom) {
      this.#showWhole(true);
    }
    box.scrollIntoView({ block: "nearest" });
  }

  /** @param {Cell} cell */
  #labelOf({ narrow, node }) {
    if (narrow) return count(narrow.length, "more function");
    return node.parent ? this.frames[node.frame].label.slice(0, MAX_LABEL_LENGTH) : "all";
  }

  /**
   * @param {SVGElement} box
   * @param {Cell} cell
   * @param {number} pixels
   * @param {Cell} focus
   */
  #decorate(box, cell, pixels, focus) {
    this.#boxes.set(cell, box);
    const { node } = cell;
    const { view } = node.tree;
    const { bytes, before } = view;
    const whole = cell.narrow ? cell.value : node.width;
    const amount = before ? sum(bytes, rowsOf(cell)) - sum(before, rowsOf(cell)) : whole;
    if (view.before) {
      const found = sum(view.found, rowsOf(cell));
      box.dataset.kind = found >= 0 ? "grew" : "shrank";
      box.style.setProperty("--shade", String(Math.min(Math.abs(found) / whole, 1)));
    } else {
      const kind = node.parent ? this.frames[node.frame].kind : "root";
      box.dataset.kind = cell.narrow ? "narrow" : kind;
      box.style.setProperty("--shade", String(shadeOf(cell.name)));
    }
    box.toggleAttribute("data-ancestor", node.depth < focus.node.depth);
    // The library would set these two a moment later, and the graph would flicker.
    box.querySelector("rect")?.setAttribute("width", String(pixels));
    const label = box.querySelector("div");
    if (!label) return;
    label.textContent = cell.name;
    const spare = pixels - PIXELS_PER_LETTER * cell.name.length - PIXELS_FOR_SIZE;
    if (spare < 0) return;
    label.dataset.size = before ? signedSize(amount) : size(amount);
    const lines = cell.narrow ? [] : node.lines;
    const line = lines.length > 1 ? `${lines[0][0]} +${lines.length - 1}` : lines[0]?.[0];
    if (line && spare >= PIXELS_PER_LETTER * line.length) label.dataset.line = line;
  }

  /** @param {KeyboardEvent} event */
  #press(event) {
    const cursor = this.#cursor;
    if (!cursor || event.altKey || event.ctrlKey || event.metaKey) return;
    const level = this.#levels.find((cells) => cells.includes(cursor)) ?? [];
    /** @type {Record<string, () => void>} */
    const actions = {
      ArrowUp: () => this.#moveTo(cursor.parent),
      ArrowDown: () => this.#moveTo(cursor.children[0]),
      ArrowLeft: () => this.#moveTo(level[level.indexOf(cursor) - 1]),
      ArrowRight: () => this.#moveTo(level[level.indexOf(cursor) + 1]),
      Enter: () => this.onZoom(cursor.node),
      Escape: () => this.onZoom(cursor.node.tree.root),
    };
    if (!Object.hasOwn(actions, event.key)) return;
    event.preventDefault();
    actions[event.key]();
  }

  /** @param {Cell | null | undefined} cell */
  #moveTo(cell) {
    const box = cell && this.#boxes.get(cell);
    if (!box) return;
    this.element.querySelector("[data-cursor]")?.removeAttribute("data-cursor");
    this.#cursor = cell;
    box.toggleAttribute("data-cursor", true);
    this.#bringIntoSight(box);
    showTooltip(box.getBoundingClientRect(), describeCell(cell, this.frames));
  }
}
