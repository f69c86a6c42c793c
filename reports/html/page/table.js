// A table that sorts by any of its columns, and starts with its first rows only.

import { button, element, fill } from "./dom.js";
import { grouped } from "./format.js";

/** @import { Child } from "./dom.js" */

/**
 * @template Row
 * @typedef {object} Column
 * @property {string} title
 * @property {(row: Row) => Child} cell
 * @property {(row: Row) => number | string | null} [key] Null sorts last.
 * @property {string} [style] Classes: "number", "label" or "wide".
 */

/**
 * @template Row
 * @param {string} id
 * @param {Column<Row>[]} columns
 * @param {Row[]} rows In the order to start with.
 * @param {number} first How many to start with.
 */
export function table(id, columns, rows, first = 10) {
  const body = element("tbody");
  let sorted = rows;
  // A button is not worth it for a row or two.
  let shown = rows.length <= first + 2 ? rows.length : first;
  const showAll = () => {
    shown = rows.length;
    draw();
  };
  const more = button(`Show all ${grouped(rows.length)}`, showAll, { class: "more" });

  function draw() {
    /** @param {Row} row */
    const cells = (row) =>
      columns.map(({ title, cell, style = "" }) =>
        element("td", { class: style, "data-title": title }, cell(row)),
      );
    fill(body, ...sorted.slice(0, shown).map((row) => element("tr", {}, ...cells(row))));
    more.hidden = shown === rows.length;
  }

  /**
   * @param {HTMLElement} heading
   * @param {(row: Row) => number | string | null} key
   */
  function sortBy(heading, key) {
    const isText = rows.some((row) => typeof key(row) === "string");
    const ascending = heading.ariaSort ? heading.ariaSort === "descending" : isText;
    for (const other of headings) other.ariaSort = null;
    heading.ariaSort = ascending ? "ascending" : "descending";
    sorted = [...rows].sort((one, other) => {
      const [a, b] = [key(one), key(other)];
      if (a === null || b === null) return Number(a === null) - Number(b === null);
      const order = isText ? String(a).localeCompare(String(b)) : Number(a) - Number(b);
      return ascending ? order : -order;
    });
    draw();
  }

  const headings = columns.map(({ title, key, style }) => {
    if (title === "") return element("td", style);
    const heading = element("th", { scope: "col", class: style ?? "" });
    return fill(heading, key ? button(title, () => sortBy(heading, key)) : title);
  });
  draw();
  const head = element("thead", {}, element("tr", {}, ...headings));
  return element("div", { id, class: "table" }, element("table", {}, head, body), more);
}
