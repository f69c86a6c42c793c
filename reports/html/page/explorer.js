// The views of a profile: their tabs, the flame graph with its controls, and the sites.

import { choice, choose, chosenRange, onChoice } from "./address.js";
import { bornWithin } from "./born.js";
import { CallTree, unpackStacks } from "./call_tree.js";
import { button, element, fill, legend, notes, prose, toggle } from "./dom.js";
import { change, estimate } from "./figures.js";
import { FlameGraph } from "./flame_graph.js";
import {
  changeMargin,
  count,
  duration,
  percent,
  signedSize,
  size,
  sizeWithMargin,
} from "./format.js";
import { KIND_NAMES } from "./frame_details.js";
import { CALLED_BY, exactQuery, search } from "./search.js";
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

/**
 * What leads the reader to some stacks; null if there are none.
 * @typedef {(name: string, view: string, born?: string) => (() => void) | null} Finder
 */

// The keys of the address that this follows.
const CHOICES = ["view", "born", "search", "only", "invert", "zoom"];

export class Explorer {
  /** @type {Matches | null} */
  #matches = null;
  /** @type {CallTree | undefined} */
  #tree;
  /** @type {Record<string, string>} The choices that are shown. */
  #shown = {};

  #born = element("p", { id: "born" });
  #meaning = element("p", { id: "meaning" });
  #matched = element("output", { id: "matched", for: "search" });
  #key = element("div", "key");
  #sites = element("div");
  #search = element("input", {
    id: "search",
    type: "search",
    placeholder: "Function, file:line or /regex/",
    "aria-label": "Search the stacks",
    "aria-keyshortcuts": "/",
    spellcheck: "false",
  });

  /** @param {Profile} profile */
  constructor({ frames, stacks, views, first_view }) {
    this.frames = frames;
    this.labels = new Set(frames.map((frame) => frame.label));
    this.stacks = unpackStacks(stacks);
    this.views = views;
    this.firstView = this.view = views[first_view];
    this.reset = button("Reset zoom", () => choose({ zoom: "" }), { id: "reset" });
    this.graph = new FlameGraph(frames, (focus) => choose({ zoom: focus.address }));
    const toggles = [
      toggle("only-matches", "Only matches", "Leave out the other stacks", "only"),
      toggle("invert", "Inverted", "Start from the functions that allocate", "invert", {
        zoom: "",
      }),
    ];
    const panel = element(
      "div",
      { id: "view" },
      this.#meaning,
      this.#born,
      element("div", "toolbar", this.#search, this.#matched, ...toggles, this.reset),
      this.graph.element,
      this.graph.deeper,
      this.#key,
      this.#sites,
    );
    this.tabs = tabs(views.map(tabFor), panel, (index) =>
      choose({ view: views[index].name, born: "", zoom: "" }),
    );
    this.element = element(
      "section",
      { id: "stacks", "aria-label": "Stacks" },
      this.tabs.list,
      panel,
    );
    this.#search.addEventListener("input", () => choose({ search: this.#search.value }, "typing"));
    document.addEventListener("keydown", (event) => {
      if (event.key !== "/" || event.target === this.#search) return;
      event.preventDefault();
      this.#search.focus();
    });
    onChoice(() => this.#follow());
    this.#follow();
  }

  /** Whether the address points into the stacks. */
  get isChosen() {
    return CHOICES.some((key) => choice(key) !== "");
  }

  /**
   * `name` is a site's, or several with " < " between, or empty for the whole view. If that view
   * has no such stack, another may.
   * @type {Finder}
   */
  finder = (name, viewName, born = "") => {
    const query = name
      .split(CALLED_BY)
      .map((label) => this.#queryFor(label))
      .join(" < ");
    const wanted = this.views.filter((view) => view.name === viewName);
    /** @param {View} view */
    const hasIt = (view) =>
      name === ""
        ? view.stack.length > 0
        : view.sites.some((site) => site.name === name) ||
          search(query, this.frames, this.stacks, view).rows.length > 0;
    const view = (name === "" ? wanted : [...wanted, ...this.views]).find(hasIt);
    if (!view) return null;
    return () => {
      choose({ view: view.name, search: query, born, zoom: "" });
      this.element.scrollIntoView();
      this.graph.reveal();
    };
  };

  /** @param {string} label */
  #queryFor(label) {
    const lower = label.toLowerCase();
    /** @param {string} each */
    const holdsIt = (each) => each !== label && each.toLowerCase().includes(lower);
    const isPlain =
      !label.startsWith("/") && !(this.labels.has(label) && [...this.labels].some(holdsIt));
    return isPlain ? label : exactQuery(label);
  }

  /** Redoes what depends on the choices that have changed. */
  #follow() {
    const before = this.#shown;
    this.#shown = Object.fromEntries(CHOICES.map((key) => [key, choice(key)]));
    /** @param {...string} keys */
    const changed = (...keys) => keys.some((key) => before[key] !== this.#shown[key]);
    const { only, invert, zoom } = this.#shown;
    if (changed("view", "born")) this.#showView();
    const searches = changed("view", "born", "search");
    if (searches) this.#runSearch();
    if (!this.#tree || changed("view", "born", "only", "invert") || (only && searches)) {
      const rows = (only && this.#matches?.rows) || [...this.view.stack.keys()];
      this.graph.highlight(null);
      this.#tree = new CallTree(this.view, this, invert !== "", rows);
      const order = invert ? "Callers are below" : "Callers are above";
      const help = `${order} what they call. Zoom with a click, two taps, or the arrows, Enter and Esc.`;
      fill(this.#key, this.#legend(), element("span", "faint", help));
    }
    const focus = this.#tree.nodeAt(zoom);
    this.reset.disabled = focus.parent === null;
    this.graph.show(focus);
    if (changed(...CHOICES)) this.graph.highlight(this.#matches);
  }

  #showView() {
    const whole = this.views.find((view) => view.name === choice("view")) ?? this.firstView;
    const range = chosenRange("born");
    const view = range && !whole.before ? bornWithin(whole, range) : whole;
    this.view = view;
    this.tabs.select(this.views.indexOf(whole));
    fill(this.#meaning, prose(view.meaning));
    fill(this.#born);
    if (range && view !== whole) {
      const when = `from about ${duration(range[0])} to ${duration(range[1])}`;
      const all = button("Show all times", () => choose({ born: "" }), { class: "link" });
      fill(this.#born, `Only the ${size(view.total.bytes)} that was allocated ${when}. `, all);
    }
    fill(
      this.#sites,
      sitesTable(view, (name) => this.finder(name, view.name, choice("born"))),
      notes(view.notes),
    );
  }

  #runSearch() {
    if (this.#search.value !== choice("search")) this.#search.value = choice("search");
    const query = choice("search").trim();
    this.#matches = null;
    this.#matched.value = "";
    if (query === "") return;
    try {
      this.#matches = search(query, this.frames, this.stacks, this.view);
      this.#matched.value = describeMatches(this.view, this.#matches.rows);
      if (this.#matches.rows.length > 0) return;
      const other = this.views.find(
        (view) => search(query, this.frames, this.stacks, view).rows.length > 0,
      );
      if (other) this.#matched.value += `, but there is one under ${other.title}`;
    } catch (error) {
      if (!(error instanceof SyntaxError)) throw error;
      // Chromium repeats the pattern before the reason.
      const reason = error.message.replace(/^.*\/i: /, "").toLowerCase();
      this.#matched.value = `Not a valid regular expression: ${reason}`;
    }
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
    const kinds = new Set(this.frames.map((frame) => frame.kind));
    return legend(Object.entries(KIND_NAMES).filter(([kind]) => kinds.has(kind)));
  }
}
