// The views of a profile: their tabs, the flame graph with its controls, and the sites.

import { CallTree, unpackStacks } from "./call_tree.js";
import { button, element, fill, legend, notes, prose, toggle } from "./dom.js";
import { change, estimate } from "./figures.js";
import { FlameGraph } from "./flame_graph.js";
import { changeMargin, count, percent, signedSize, size, sizeWithMargin } from "./format.js";
import { KIND_NAMES } from "./frame_details.js";
import { exactQuery, search } from "./search.js";
import { sitesTable } from "./sites.js";
import { tabs } from "./tabs.js";

/** @import { Profile, View } from "./data" */
/** @import { Matches } from "./search.js" */

/** @param {View} view */
function tabFor({ name, title, total }) {
  const amount = "before" in total ? signedSize(total.bytes - total.before) : size(total.bytes);
  const label = element("span", {}, title, " ", element("span", "amount", amount));
  return { id: `view-${name}`, label };
}

/**
 * @param {View} view
 * @param {number[]} rows
 */
function describeMatches(view, rows) {
  if (rows.length === 0) return "No match";
  const stacks = count(rows.length, "stack");
  if (view.before) {
    const moved = change(view, rows);
    const amount = `${signedSize(moved.bytes - moved.before)} ${changeMargin(moved)}`;
    return `Matched ${amount.trim()} in ${stacks}`;
  }
  const matched = estimate(view, rows);
  const share = percent(matched.bytes, view.total.bytes);
  return `Matched ${sizeWithMargin(matched)} (${share}) in ${stacks}`;
}

export class Explorer {
  #inverted = false;
  #onlyMatches = false;
  /** @type {Matches | null} */
  #matches = null;

  #meaning = element("p", { id: "meaning" });
  #matched = element("output", { id: "matched", for: "search" });
  #key = element("div", "key");
  #sites = element("div");
  #search = element("input", {
    id: "search",
    type: "search",
    placeholder: "Search: text or /regex/",
    "aria-label": "Search functions",
    "aria-keyshortcuts": "/",
    spellcheck: "false",
  });

  /** @param {Profile} profile */
  constructor({ frames, stacks, views, first_view }) {
    this.frames = frames;
    this.labels = new Set(frames.map((frame) => frame.label));
    this.stacks = unpackStacks(stacks);
    this.view = views[first_view];
    const reset = button("Reset zoom", () => this.graph.zoomOut(), { id: "reset" });
    this.graph = new FlameGraph(frames, (focus) => {
      reset.disabled = focus.parent === null;
    });
    const panel = element(
      "div",
      { id: "view" },
      this.#meaning,
      element("div", "toolbar", this.#search, this.#matched, ...this.#toggles(), reset),
      this.graph.element,
      this.#key,
      this.#sites,
    );
    const list = tabs(views.map(tabFor), panel, first_view, (index) => this.#show(views[index]));
    this.element = element("section", { id: "stacks", "aria-label": "Stacks" }, list, panel);
    this.#search.addEventListener("input", () => this.#searchAgain());
    document.addEventListener("keydown", (event) => {
      if (event.key !== "/" || event.target === this.#search) return;
      event.preventDefault();
      this.#search.focus();
    });
  }

  /**
   * What shows a function in the graph of a view; null if no frame has that label.
   * @param {string} label
   * @param {string} viewName
   */
  finder(label, viewName) {
    return this.labels.has(label) ? () => this.#find(label, viewName) : null;
  }

  /**
   * @param {string} label
   * @param {string} viewName
   */
  #find(label, viewName) {
    if (viewName !== this.view.name) document.getElementById(`view-${viewName}`)?.click();
    const isPartOfOthers = [...this.labels].some((each) => each !== label && each.includes(label));
    this.#search.value = isPartOfOthers ? exactQuery(label) : label;
    this.#runSearch();
    this.#plant();
    this.element.scrollIntoView();
    this.graph.element.querySelector("[data-match]")?.scrollIntoView({ block: "nearest" });
    this.graph.element.focus({ preventScroll: true });
  }

  #toggles() {
    return [
      toggle("only-matches", "Only matches", "Leave out the other stacks", (pressed) => {
        this.#onlyMatches = pressed;
        this.#plant();
      }),
      toggle("invert", "Inverted", "Start from the functions that allocate", (pressed) => {
        this.#inverted = pressed;
        this.#plant();
      }),
    ];
  }

  /** @param {View} view */
  #show(view) {
    this.view = view;
    fill(this.#meaning, prose(view.meaning));
    fill(
      this.#sites,
      sitesTable(view, (label) => this.finder(label, view.name)),
      notes(view.notes),
    );
    this.#runSearch();
    this.#plant();
  }

  #searchAgain() {
    this.#runSearch();
    if (this.#onlyMatches) this.#plant();
    else this.graph.highlight(this.#matches);
  }

  #runSearch() {
    const query = this.#search.value.trim();
    this.#matches = null;
    this.#matched.value = "";
    if (query === "") return;
    try {
      this.#matches = search(query, this.frames, this.stacks, this.view);
      this.#matched.value = describeMatches(this.view, this.#matches.rows);
    } catch (error) {
      if (!(error instanceof SyntaxError)) throw error;
      this.#matched.value = "Not a valid regular expression";
    }
  }

  /** Gives the graph a new tree. */
  #plant() {
    const kept = this.#onlyMatches ? this.#matches?.rows : undefined;
    const rows = kept ?? [...this.view.stack.keys()];
    this.graph.highlight(null);
    this.graph.zoomTo(new CallTree(this.view, this.stacks, this.#inverted, rows).root);
    this.graph.highlight(this.#matches);
    const order = this.#inverted ? "Callers are below" : "Callers are above";
    const help = `${order} what they call. Click to zoom, or use the arrows, Enter and Esc.`;
    fill(this.#key, this.#legend(), element("span", "faint", help));
  }

  #legend() {
    if (this.view.before) {
      return legend([
        ["grew", "Grew (+)"],
        ["shrank", "Shrank (−)"],
        ["root", "Cancels out, or within sampling error"],
      ]);
    }
    /** @type {Set<string>} */
    /** @type {Set<string>} */
    const kinds = new Set(this.frames.map((frame) => frame.kind));
    return legend(Object.entries(KIND_NAMES).filter(([kind]) => kinds.has(kind)));
  }
}
