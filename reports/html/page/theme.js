// Light or dark: the system's choice, until the reader makes their own.

import { button } from "./dom.js";

const system = matchMedia("(prefers-color-scheme: dark)");
/** @type {(() => void)[]} */
const listeners = [];

/** @param {boolean} dark */
function apply(dark) {
  document.documentElement.dataset.theme = dark ? "dark" : "light";
  for (const listener of listeners) listener();
}

/** @param {() => void} listener For what is drawn on a canvas, where styles do not reach. */
export function onTheme(listener) {
  listeners.push(listener);
}

export function themeButton() {
  const isDark = () => document.documentElement.dataset.theme === "dark";
  const made = button("", () => apply(!isDark()), { id: "theme" });
  onTheme(() => {
    made.textContent = isDark() ? "Light" : "Dark";
    made.ariaLabel = `${made.textContent} theme`;
  });
  system.addEventListener("change", () => apply(system.matches));
  apply(system.matches);
  return made;
}
