// Sizes over time, drawn with uPlot, to be read and zoomed with any pointer or the keyboard.

import uPlot from "uplot";
import { choose, onChoice } from "./address.js";
import { optionsFor, sample } from "./chart_look.js";
import { button, element, onWidth } from "./dom.js";
import { duration, size } from "./format.js";
import { onTheme } from "./theme.js";
import { Zoom } from "./zoom.js";

/** @import { Line } from "./chart_look.js" */

/**
 * The height of the line as it is drawn, which is straight from one reading to the next.
 * @param {number[]} millis
 * @param {Line["bytes"]} bytes
 * @param {number | null} index Null for where the line ends.
 */
function readingAt(millis, bytes, index) {
  const before = bytes.findLastIndex((each, i) => each != null && i <= (index ?? i));
  if (index === null || before === index) return bytes[before];
  const after = bytes.findIndex((each, i) => each != null && i > index);
  const [from, to] = [bytes[before], bytes[after]];
  if (from == null || to == null) return undefined;
  return from + ((to - from) * (millis[index] - millis[before])) / (millis[after] - millis[before]);
}

class TimeChart {
  /** @type {uPlot | undefined} */
  #plot;
  /** @type {number | null} What is read out. */
  #index = null;
  #when = element("span", "faint");

  /**
   * @param {string} key In the address, for its zoom.
   * @param {string} title
   * @param {number[]} millis
   * @param {Line[]} lines
   */
  constructor(key, title, millis, lines) {
    this.millis = millis;
    this.lines = lines;
    this.zoom = new Zoom(key, millis);
    let floor = millis.map(() => 0);
    this.heights = lines.map(({ bytes, dash }) => {
      if (dash) return bytes;
      floor = floor.map((below, i) => below + (bytes[i] ?? 0));
      return floor;
    });
    this.readings = lines.map(() => element("strong"));
    this.canvas = element("div", {
      class: "plot",
      tabindex: "0",
      role: "application",
      "aria-label": `${title}. The left and right arrows move through time; + and − zoom.`,
    });
    this.reset = button("Reset", () => choose({ [key]: "" }), { class: "zoom-reset" });
    const controls = element(
      "div",
      { class: "zoom", role: "group", "aria-label": `Zoom of ${title}` },
      element("span", "faint", "Drag to zoom"),
      button("+", () => this.#scale(0.5), { class: "zoom-in", "aria-label": "Zoom in" }),
      button("−", () => this.#scale(2), { class: "zoom-out", "aria-label": "Zoom out" }),
      this.reset,
    );
    const items = lines.map((line, i) => {
      const label = line.open
        ? button(line.label, line.open, { class: "label link", title: "Show its stacks" })
        : element("span", "label", line.label);
      return element("li", {}, sample(line), label, this.readings[i]);
    });
    this.element = element(
      "figure",
      {},
      element("figcaption", {}, element("h3", {}, title), this.#when, controls),
      this.canvas,
      element("ul", "legend readings", ...items),
    );
    this.canvas.addEventListener("keydown", (event) => this.#press(event));
    onWidth(this.canvas, () => this.#draw());
    onTheme(() => this.#draw());
    onChoice(() => this.#follow());
  }

  #draw() {
    const { lines, heights, millis, canvas } = this;
    this.#plot?.destroy();
    // Each area is filled down to zero, so the tallest must be painted first.
    const order = [...lines.keys()].sort(
      (a, b) => Number(!!lines[a].dash) - Number(!!lines[b].dash) || b - a,
    );
    const options = optionsFor(
      millis,
      order.map((i) => lines[i]),
      heights,
      canvas.clientWidth,
      (index) => this.#read(index),
      (range) => this.zoom.set(range),
    );
    const plot = new uPlot(options, [millis, ...order.map((i) => heights[i])], canvas);
    this.#plot = plot;
    plot.over.addEventListener("dblclick", () => this.reset.click());
    plot.over.addEventListener("click", (event) => this.#click(plot, event));
    plot.over.addEventListener("pointermove", ({ pointerType, offsetX }) => {
      if (pointerType === "touch") plot.setCursor({ left: offsetX, top: 1 });
    });
    plot.over.addEventListener("pointerdown", (event) => {
      this.pressed = event;
    });
    this.#follow();
    this.#read(null);
  }

  #follow() {
    const [min, max] = this.zoom.range;
    this.reset.disabled = max - min >= this.zoom.end - this.zoom.start;
    const { x } = this.#plot?.scales ?? {};
    if (x && (x.min !== min || x.max !== max)) {
      this.#plot?.batch((/** @type {uPlot} */ plot) => plot.setScale("x", { min, max }));
    }
  }

  /** @param {number | null} index Null for where each line ends. */
  #read(index) {
    this.#index = index;
    this.#when.textContent = index === null ? "at the end" : `at ${duration(this.millis[index])}`;
    this.lines.forEach(({ bytes }, i) => {
      const value = readingAt(this.millis, bytes, index);
      this.readings[i].textContent = value == null ? "–" : size(value);
    });
  }

  /** @param {number} factor */
  #scale(factor) {
    this.zoom.scale(factor, this.#index === null ? undefined : this.millis[this.#index]);
  }

  /**
   * A click on an area opens it. A tap only reads.
   * @param {uPlot} plot
   * @param {MouseEvent} event
   */
  #click(plot, { offsetX, offsetY, clientX }) {
    if (
      this.pressed?.pointerType === "touch" ||
      Math.abs(clientX - (this.pressed?.clientX ?? 0)) > 5
    )
      return;
    const [time, bytes] = [plot.posToVal(offsetX, "x"), plot.posToVal(offsetY, "y")];
    const after = Math.max(
      this.millis.findIndex((each) => each >= time),
      1,
    );
    const times = [this.millis[after - 1], time, this.millis[after]];
    /** @param {Line["bytes"]} height */
    const heightThen = (height) =>
      readingAt(times, [height[after - 1], null, height[after]], 1) ?? 0;
    this.lines.find(({ dash }, i) => !dash && heightThen(this.heights[i]) >= bytes)?.open?.();
  }

  /** @param {KeyboardEvent} event */
  #press(event) {
    /** @type {Record<string, () => void>} */
    const actions = {
      ArrowLeft: () => this.#step(-1),
      ArrowRight: () => this.#step(1),
      "+": () => this.#scale(0.5),
      "=": () => this.#scale(0.5),
      "-": () => this.#scale(2),
      Escape: () => this.reset.click(),
    };
    if (!Object.hasOwn(actions, event.key) || event.altKey || event.ctrlKey || event.metaKey)
      return;
    event.preventDefault();
    actions[event.key]();
  }

  /**
   * Moves among the times that are in sight, and then takes the zoom along.
   * @param {number} step
   */
  #step(step) {
    const { millis } = this;
    const [from, to] = this.zoom.range;
    const now = this.#index;
    const last = Math.max(
      millis.findLastIndex((each) => each <= to),
      0,
    );
    const isInSight = now !== null && from <= millis[now] && millis[now] <= to;
    // With no cursor, the readout is of the end, and that counts as a position if it is in sight.
    const start = isInSight ? now : last + (last === millis.length - 1 ? 0 : -step);
    const index = Math.min(Math.max(start + step, 0), millis.length - 1);
    const beyond = Math.min(millis[index] - from, 0) + Math.max(millis[index] - to, 0);
    if (beyond !== 0) this.zoom.set([from + beyond, to + beyond], "panning");
    this.#plot?.setCursor({ left: this.#plot.valToPos(millis[index], "x"), top: 1 });
    this.#read(index);
  }
}

/**
 * Lines without a `dash` are areas, stacked with the first at the bottom.
 * @param {string} key In the address, for its zoom.
 * @param {string} title
 * @param {number[]} millis Since the start, ascending.
 * @param {Line[]} lines
 */
export function timeChart(key, title, millis, lines) {
  return new TimeChart(key, title, millis, lines).element;
}
