// One contract: its heading and its tabs.
import { contractPath, get } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { links, problem, timeAgo } from "../lib/parts.js";
import { briefTab } from "./brief.js";
import { filler, note, retiredBadge, roles, tag, weakenedBadge } from "./common.js";
import { definitionTab } from "./definition.js";
import { playgroundTab } from "./playground.js";
import { versionsTab } from "./versions.js";

/** @typedef {import("../lib/page.js").Page} Page */
/** @typedef {import("./common.js").Version} Version */
/**
 * What a tab is made from. `query` is its own part of the link, which it changes with `remember`.
 * @typedef {{page: Page, current: Version, query: URLSearchParams, remember: (query: Record<string, number>) => void}} Context
 */

/** @type {{id: string, title: string, make: (context: Context) => Promise<Node[]>}[]} */
const TABS = [
  { id: "definition", title: "Definition", make: definitionTab },
  { id: "versions", title: "Versions", make: versionsTab },
  { id: "brief", title: "Brief", make: briefTab },
  { id: "playground", title: "Playground", make: playgroundTab },
];

/** @param {Version} current */
const identity = (current) =>
  h(
    "div",
    { class: "contracts-head" },
    h(
      "div",
      { class: "cluster" },
      h("h1", {}, current.name),
      tag(`v${current.version}`),
      weakenedBadge(current),
      retiredBadge(current),
    ),
    current.contract.description ? h("p", { class: "contracts-prose" }, current.contract.description) : null,
    note(roles(current), " · published ", timeAgo(current.published_at), " by ", h("bdi", {}, current.published_by)),
    current.retired_at
      ? note(
          "Retired ",
          timeAgo(current.retired_at),
          ". Rounds that have begun go on; new ones are refused until a new version is published.",
        )
      : null,
  );

/** @param {Version} current */
const heading = (current) =>
  h(
    "header",
    { class: "page-header contracts-top" },
    identity(current),
    h("a", { class: "button", href: links.handoffs({ contract: current.name }) }, "Show handoffs"),
  );

/** A tab is made when first shown and then kept, so that pasted evidence outlasts a look at the brief.
 * @param {Page} page @param {Version} current @param {(typeof TABS)[number]} kind @param {URLSearchParams} query */
function makeTab(page, current, { id, title, make }, query) {
  const button = h(
    "button",
    { type: "button", role: "tab", id: `contracts-tab-${id}`, "aria-controls": `contracts-panel-${id}` },
    title,
  );
  const panel = h("div", {
    role: "tabpanel",
    id: `contracts-panel-${id}`,
    "aria-labelledby": button.id,
    class: "stack",
  });
  /** @type {Record<string, string | number>} */
  let kept = Object.fromEntries(query);
  let isMade = false;
  const writeLink = () =>
    page.setQuery({ version: null, from: null, to: null, ...kept, tab: id === TABS[0].id ? null : id });
  /** @type {Context["remember"]} */
  const remember = (changes) => {
    kept = changes;
    writeLink();
  };
  const fill = filler(page, panel, (error) => {
    isMade = false;
    return problem(error);
  });
  /** @param {boolean} isChosen */
  async function show(isChosen) {
    button.setAttribute("aria-selected", String(isChosen));
    button.tabIndex = isChosen ? 0 : -1;
    panel.hidden = !isChosen;
    if (!isChosen || isMade) return;
    isMade = true;
    await fill(() => make({ page, current, query, remember }));
  }
  return { button, panel, show, writeLink };
}

/** @param {Page} page @param {string} name */
export async function renderContract(page, name) {
  page.setTitle(name);
  const current = await get(contractPath(name), {}, page.signal);
  const first = Math.max(
    0,
    TABS.findIndex(({ id }) => id === page.query.get("tab")),
  );
  const tabs = TABS.map((kind, index) =>
    makeTab(page, current, kind, new URLSearchParams(index === first ? page.query : "")),
  );
  const choose = (/** @type {number} */ chosen) => Promise.all(tabs.map((tab, index) => tab.show(index === chosen)));
  tabs.forEach(({ button, writeLink }, index) => {
    button.addEventListener("click", () => {
      writeLink();
      void choose(index);
    });
    button.addEventListener("keydown", (event) => {
      const target = { ArrowLeft: index - 1, ArrowRight: index + 1, Home: 0, End: -1 }[event.key];
      if (target === undefined || event.altKey || event.metaKey) return;
      event.preventDefault();
      const next = tabs[(target + tabs.length) % tabs.length].button;
      next.focus();
      next.click();
    });
  });
  await choose(first);
  const list = h(
    "div",
    { class: "tabs contracts-tabs", role: "tablist", "aria-label": "Contract" },
    ...tabs.map(({ button }) => button),
  );
  page.root.append(
    h(
      "div",
      { class: "stack contracts-page" },
      heading(current),
      list,
      tabs.map(({ panel }) => panel),
    ),
  );
}
