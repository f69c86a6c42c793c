// Puts the page together from the parts that its data has.

import "uplot/dist/uPlot.min.css";
import "./theme.css";
import "./layout.css";
import "./table.css";
import "./charts.css";
import "./flame.css";
import { arenasSection } from "./arenas.js";
import { residentSection, variantsSection } from "./comparison.js";
import { element, fill, notes } from "./dom.js";
import { Explorer } from "./explorer.js";
import { ledgerSection } from "./ledger.js";
import { themeButton } from "./theme.js";
import { tooltip } from "./tooltip.js";
import { trendSection } from "./trend.js";
import { verdictSection } from "./verdict.js";

/** @import { Page } from "./data" */

/** @type {Page} */
const page = JSON.parse(document.getElementById("data")?.textContent ?? "");
const explorer = page.profile && new Explorer(page.profile);

document.title = `${page.title} · heldmem`;
fill(
  document.body,
  element(
    "header",
    { id: "top" },
    element("span", "brand", "heldmem"),
    element("h1", {}, page.title),
    element("ul", "facts", ...page.facts.map((fact) => element("li", {}, fact))),
    themeButton(),
  ),
  element(
    "main",
    {},
    verdictSection(page, (name) => explorer?.finder(name, "held") ?? null),
    page.comparison && variantsSection(page.comparison),
    page.comparison && residentSection(page.comparison),
    page.ledger && ledgerSection(page.ledger),
    page.trend && trendSection(page.trend),
    explorer?.element,
    page.arenas && arenasSection(page.arenas),
  ),
  element("footer", {}, notes(page.footer ?? [])),
  tooltip,
);
