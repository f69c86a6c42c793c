// The page's one tooltip.

import { element, fill } from "./dom.js";

/** @import { Child } from "./dom.js" */

const GAP = 12;

export const tooltip = element("div", { id: "tooltip", role: "status", hidden: "hidden" });

/**
 * Shows it under the stretch from `top` to `bottom` in the window, or above if there is no room.
 * @param {{ left: number, top: number, bottom: number }} anchor
 * @param {Child[]} content
 */
export function showTooltip(anchor, content) {
  fill(tooltip, ...content).hidden = false;
  tooltip.style.left = "0";
  const { clientWidth, clientHeight } = document.documentElement;
  const { width, height } = tooltip.getBoundingClientRect();
  const fits = anchor.bottom + GAP + height <= clientHeight;
  const top = fits ? anchor.bottom + GAP : anchor.top - GAP - height;
  tooltip.style.left = `${Math.max(Math.min(anchor.left + GAP, clientWidth - width - GAP), 0)}px`;
  tooltip.style.top = `${Math.max(top, 0)}px`;
}

export function hideTooltip() {
  tooltip.hidden = true;
}

// A finger never leaves, as a mouse does.
addEventListener("touchstart", hideTooltip, { passive: true });

/** @param {MouseEvent} event */
export function atPointer(event) {
  return { left: event.clientX, top: event.clientY, bottom: event.clientY };
}

/**
 * @param {HTMLElement} target
 * @param {() => Child[]} content
 */
export function addTooltip(target, content) {
  target.addEventListener("mousemove", (event) => showTooltip(atPointer(event), content()));
  target.addEventListener("click", (event) => showTooltip(atPointer(event), content()));
  target.addEventListener("mouseleave", hideTooltip);
  return target;
}

/** @param {[string, Child][]} pairs Those without a value are left out. */
export function facts(pairs) {
  const items = pairs.flatMap(([term, value]) =>
    value ? [element("dt", {}, term), element("dd", {}, value)] : [],
  );
  return element("dl", {}, ...items);
}
