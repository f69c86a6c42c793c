// Figures, written as the text report writes them.

/** @import { Change, Estimate } from "./data" */

const UNITS = ["KiB", "MiB", "GiB", "TiB", "PiB", "EiB"];

/** @param {number} bytes */
export function size(bytes) {
  if (bytes < 1000) return `${Math.round(bytes)} B`;
  let value = bytes / 1024;
  let unit = 0;
  for (; value >= 999.5 && unit + 1 < UNITS.length; unit++) value /= 1024;
  return `${value < 9.95 ? value.toFixed(1) : Math.round(value)} ${UNITS[unit]}`;
}

/** @param {number} bytes */
export function signedSize(bytes) {
  if (bytes === 0) return "0 B";
  return `${bytes > 0 ? "+" : "−"}${size(Math.abs(bytes))}`;
}

/**
 * Never rounds to nothing or to everything.
 * @param {number} part
 * @param {number} whole
 */
export function percent(part, whole) {
  const value = whole > 0 ? (100 * part) / whole : 0;
  if (part > 0 && value < 1) return "<1%";
  return `${Math.round(part < whole ? Math.min(value, 99) : value)}%`;
}

/**
 * Half the interval's width, or its lower side if an exact total cut the upper one short. Empty
 * for an exact figure.
 * @param {Estimate} estimate
 */
export function margin({ bytes, low, high }) {
  if (low === high || bytes === 0) return "";
  const percent = (100 * Math.max((high - low) / 2, bytes - low)) / bytes;
  return `±${Math.round(Math.min(Math.max(percent, 1), 999))}%`;
}

/** @param {Estimate} estimate */
export function sizeWithMargin(estimate) {
  return `${size(estimate.bytes)} ${margin(estimate)}`.trim();
}

/** @param {Change} change */
export function changeMargin({ before, bytes, margin: half }) {
  const moved = Math.abs(bytes - before);
  return margin({ bytes: moved, low: moved - half, high: moved + half });
}

/** @param {number} millis */
export function duration(millis) {
  const seconds = Math.floor(millis / 1000);
  const minutes = Math.floor(seconds / 60);
  const hours = Math.floor(minutes / 60);
  if (seconds === 0) return `${Math.round(millis)}ms`;
  if (seconds < 10) return `${(millis / 1000).toFixed(1)}s`;
  if (minutes === 0) return `${seconds}s`;
  if (hours === 0) return `${minutes}m${seconds % 60}s`;
  if (hours < 24) return `${hours}h${minutes % 60}m`;
  return `${Math.floor(hours / 24)}d${hours % 24}h`;
}

const GROUPED = new Intl.NumberFormat("en-US");

/** @param {number} number */
export function grouped(number) {
  return GROUPED.format(number);
}

/**
 * @param {number} number
 * @param {string} noun
 */
export function count(number, noun) {
  return `${grouped(number)} ${noun}${number === 1 ? "" : "s"}`;
}
