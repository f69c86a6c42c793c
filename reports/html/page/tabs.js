// A row of tabs, with the keys that people expect of one.

import { button, element } from "./dom.js";

/**
 * @param {{ id: string, label: Node }[]} entries
 * @param {HTMLElement} panel What they control.
 * @param {(index: number) => void} choose Hears the reader's wish, and calls `select`.
 */
export function tabs(entries, panel, choose) {
  let current = 0;
  /** @param {number} index */
  const select = (index) => {
    current = index;
    buttons.forEach((tab, i) => {
      tab.ariaSelected = String(i === index);
      tab.tabIndex = i === index ? 0 : -1;
    });
    panel.setAttribute("aria-labelledby", entries[index].id);
  };
  const buttons = entries.map(({ id, label }, i) =>
    button(label, () => choose(i), { id, role: "tab", "aria-controls": panel.id }),
  );
  const list = element("div", { role: "tablist", "aria-label": "View" }, ...buttons);
  list.addEventListener("keydown", (event) => {
    /** @type {Record<string, number>} */
    const targets = { ArrowLeft: current - 1, ArrowRight: current + 1, Home: 0, End: -1 };
    if (!Object.hasOwn(targets, event.key) || event.altKey) return;
    event.preventDefault();
    choose((targets[event.key] + entries.length) % entries.length);
    buttons[current].focus();
  });
  panel.setAttribute("role", "tabpanel");
  return { list, select };
}
