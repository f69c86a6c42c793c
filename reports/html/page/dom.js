// Builds elements. Strings only ever become text nodes, so no name can turn into markup.

import { choice, choose, onChoice } from "./address.js";

/** @typedef {Node | string | null | undefined | false} Child */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string | Record<string, string>} attributes Or just the class.
 * @param {...Child} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function element(tag, attributes = {}, ...children) {
  const made = document.createElement(tag);
  const pairs = typeof attributes === "string" ? { class: attributes } : attributes;
  for (const [name, value] of Object.entries(pairs)) {
    if (value !== "") made.setAttribute(name, value);
  }
  return fill(made, ...children);
}

/**
 * @template {Element} Parent
 * @param {Parent} parent
 * @param {...Child} children
 */
export function fill(parent, ...children) {
  parent.replaceChildren();
  for (const child of children) {
    if (child) parent.append(child);
  }
  return parent;
}

/**
 * @param {string} id
 * @param {string} title
 * @param {Child} summary Goes beside the title.
 * @param {...Child} children
 */
export function section(id, title, summary, ...children) {
  const heading = element("h2", { id: `${id}-title` }, title);
  return element(
    "section",
    { id, "aria-labelledby": heading.id },
    element("header", {}, heading, summary && element("span", "faint", summary)),
    ...children,
  );
}

/**
 * @param {Child} label
 * @param {() => void} action
 * @param {Record<string, string>} attributes
 */
export function button(label, action, attributes = {}) {
  const made = element("button", { type: "button", ...attributes }, label);
  made.addEventListener("click", action);
  return made;
}

/**
 * A button that stays down while the address has `key`.
 * @param {string} id
 * @param {string} label
 * @param {string} help
 * @param {string} key
 * @param {Record<string, string>} also What else pressing it chooses.
 */
export function toggle(id, label, help, key, also = {}) {
  const press = () => choose({ [key]: choice(key) ? "" : "1", ...also });
  const made = button(label, press, { id, title: help });
  const follow = () => {
    made.ariaPressed = String(choice(key) !== "");
  };
  onChoice(follow);
  follow();
  return made;
}

/**
 * A sentence of the analysis, which marks commands with backticks.
 * @param {string} text
 */
export function prose(text) {
  const parts = text.split(/(?<![^\s(])`([^`]+)`(?![^\s.,;:)])/);
  return element("span", {}, ...parts.map((part, i) => (i % 2 ? element("code", {}, part) : part)));
}

/** @param {string[]} sentences Small print under a chart or a table. */
export function notes(sentences) {
  return element("div", "notes", ...sentences.map((text) => element("p", {}, prose(text))));
}

/** @param {string} paint A class that sets --paint. */
export function swatch(paint) {
  return element("span", `swatch paint ${paint}`);
}

/** @param {[string, string][]} entries Each a paint and its meaning. */
export function legend(entries) {
  const items = entries.map(([paint, label]) => element("li", {}, swatch(paint), label));
  return element("ul", "legend", ...items);
}

/**
 * A piece of a bar.
 * @param {string} paint
 * @param {number} share Of the bar's length.
 * @param {...Child} children
 */
export function segment(paint, share, ...children) {
  const made = element("span", `segment paint ${paint}`, ...children);
  made.style.width = `${100 * share}%`;
  return made;
}

/**
 * Calls `draw` once `target` has a width, and whenever that changes.
 * @param {HTMLElement} target
 * @param {(width: number) => void} draw
 */
export function onWidth(target, draw) {
  let drawn = 0;
  const check = () => {
    if (target.offsetWidth === drawn || target.offsetWidth === 0) return;
    drawn = target.offsetWidth;
    draw(drawn);
  };
  // The first drawing comes before the first paint. Later ones change the height, which must not
  // happen inside the observer.
  queueMicrotask(check);
  new ResizeObserver(() => requestAnimationFrame(check)).observe(target);
}
