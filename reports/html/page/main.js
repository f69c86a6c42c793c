// Puts the page together from the parts that its data has.

import "uplot/dist/uPlot.min.css";
import "./theme.css";
import "./layout.css";
import "./table.css";
import "./charts.css";
import "./flame.css";
import { arenasSection } from "./arenas.js";
import { partChangesSection } from "./changes.js";
import { residentSection, variantsSection } from "./comparison.js";
import { element, fill } from "./dom.js";
import { Explorer } from "./explorer.js";
import { holdersSection } from "./holders.js";
import { jvmSection } from "./jvm.js";
import { ledgerSection } from "./ledger.js";
import { processesSection } from "./processes.js";
import { copyButton } from "./summary.js";
import { themeButton } from "./theme.js";
import { timelineSection } from "./timeline.js";
import { tooltip } from "./tooltip.js";
import { trendSection } from "./trend.js";
import { verdictSection } from "./verdict.js";

/** @import { Page } from "./data" */

/** @type {Page} */
const page = JSON.parse(document.getElementById("data")?.textContent ?? "");
const explorer = page.profile && new Explorer(page.profile);
const finder = explorer?.finder ?? (() => null);
const time = page.time_millis ? new Date(page.time_millis).toISOString() : "";
const facts = time ? [...page.facts, `${time.slice(0, 10)} ${time.slice(11, 19)} UTC`] : page.facts;

document.title = `${page.title} · heldmem`;
fill(
  document.body,
  element(
    "header",
    { id: "top" },
    element("span", "brand", "heldmem"),
    element("h1", {}, page.title),
    element("ul", "facts", ...facts.map((fact) => element("li", {}, fact))),
    element("div", "actions", page.summary && copyButton(page.summary), themeButton()),
  ),
  element(
    "main",
    {},
    verdictSection(page, finder),
    page.timeline && timelineSection(page.timeline, finder),
    page.holders && holdersSection(page.holders, finder),
    page.comparison && variantsSection(page.comparison),
    page.comparison && residentSection(page.comparison),
    page.ledger && ledgerSection("ledger", "Resident memory", page.ledger),
    page.container && ledgerSection("container", "Container", page.container),
    page.jvm && jvmSection(page.jvm),
    page.part_changes && partChangesSection(page.part_changes),
    page.processes && processesSection(page.processes),
    page.trend && trendSection(page.trend, finder),
    explorer?.element,
    page.arenas && arenasSection(page.arenas),
  ),
  tooltip,
);
// After the charts above have been drawn, and have their height.
if (explorer?.isChosen) requestAnimationFrame(() => explorer.element.scrollIntoView());
