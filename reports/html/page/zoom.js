// The stretch of time that a chart shows, which the address keeps.

import { choose, chosenRange, rangeText } from "./address.js";

export class Zoom {
  /**
   * @param {string} key
   * @param {number[]} millis
   */
  constructor(key, millis) {
    this.key = key;
    this.start = millis[0];
    this.end = millis[millis.length - 1];
  }

  /** @returns {[number, number]} */
  get range() {
    const [from, to] = chosenRange(this.key) ?? [this.start, this.end];
    return to > this.start && from < this.end ? [from, to] : [this.start, this.end];
  }

  /**
   * It keeps its length, if it has to be moved to fit.
   * @param {[number, number]} range
   * @param {string} [gesture]
   */
  set([from, to], gesture) {
    const length = Math.max(to - from, 2);
    const first = Math.max(Math.min(from, this.end - length), this.start);
    const isWhole = length >= this.end - this.start;
    choose({ [this.key]: isWhole ? "" : rangeText([first, first + length]) }, gesture);
  }

  /**
   * @param {number} factor
   * @param {number} [around]
   */
  scale(factor, around) {
    const [from, to] = this.range;
    const middle = around ?? (from + to) / 2;
    const half = ((to - from) * factor) / 2;
    this.set([middle - half, middle + half]);
  }
}
