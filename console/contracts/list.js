// Every contract, with its rates of late.
import { h } from "../lib/dom.js";
import { badge, card, codeBlock, emptyState, links, problem, timeAgo } from "../lib/parts.js";
import { plural } from "../lib/text.js";
import { getVersions, note, roles, weakenedBadge } from "./common.js";
import { getFigures, RATES, rateView } from "./figures.js";
import { grid } from "./grid.js";

const DAYS = 30;

/** @param {import("./common.js").Version} contract */
const basics = (contract) => [
  h(
    "span",
    { class: "cluster" },
    h("a", { href: links.contract(contract.name) }, contract.name),
    contract.retired_at ? badge("grey", "ban", "Retired") : null,
  ),
  roles(contract),
  h("span", { class: "cluster" }, `v${contract.version} `, weakenedBadge(contract)),
  timeAgo(contract.published_at),
];

/** @param {import("../lib/page.js").Page} page */
export async function renderList(page) {
  page.setTitle("Contracts");
  const [contracts, { stats, error }] = await Promise.all([
    getVersions("/v1/contracts", page.signal),
    getFigures(page, { by: "contract", since: `${DAYS}d` }),
  ]);
  const head = h("header", { class: "contracts-head" }, h("h1", {}, "Contracts"));
  if (contracts.length === 0) {
    const advice = "A contract says what a successor needs before it can start. Publishing one takes the admin right.";
    const empty = emptyState("No contracts yet", advice, codeBlock("handgate publish FILE", "command"));
    return page.root.append(h("div", { class: "stack" }, head, card(null, empty)));
  }
  const groups = new Map(stats?.groups.map((/** @type {any} */ group) => [group.contract, group]));
  const rates = stats ? RATES : [];
  const rows = [...contracts.filter((one) => !one.retired_at), ...contracts.filter((one) => one.retired_at)].map(
    (contract) => [...basics(contract), ...rates.map(({ field }) => rateView(groups.get(contract.name)?.[field]))],
  );
  head.append(note(plural(contracts.length, "contract"), stats ? `, with the rates of the last ${DAYS} days` : ""));
  const titles = ["Contract", "Roles", "Version", "Published", ...rates.map(({ title }) => title)];
  page.root.append(h("div", { class: "stack" }, head, error ? problem(error) : null, grid("Contracts", titles, rows)));
}
