// Rates and counts from `GET /v1/stats`.
import { get, may } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { card } from "../lib/parts.js";
import { counted, percent } from "../lib/rates.js";
import { code, note, quiet } from "./common.js";

/**
 * Null for a caller without `read`. A failure is handed back, since the page is of use without its figures.
 * @param {import("../lib/page.js").Page} page @param {Record<string, string | number>} query
 * @returns {Promise<{stats: any, error?: any}>}
 */
export async function getFigures(page, query) {
  if (!may(page.caller, "read")) return { stats: null };
  return get("/v1/stats", query, page.signal).then(
    (stats) => ({ stats }),
    (error) => ({ stats: null, error }),
  );
}

/** @param {number} share from 0 to 1 @param {string} [tone] */
function bar(share, tone) {
  const fill = h("span", { class: tone && `tone-${tone}` });
  fill.style.width = `${share * 100}%`;
  return h("span", { class: "contracts-bar", "aria-hidden": "true" }, fill);
}

/** @param {import("../lib/rates.js").Rate | undefined} rate */
export function rateView(rate) {
  if (!rate?.total) return quiet("None judged");
  return h(
    "span",
    { class: "contracts-rate" },
    h("strong", {}, percent(rate)),
    " ",
    quiet(counted(rate)),
    bar(rate.passed / rate.total),
  );
}

/** @param {{count: number}[]} entries most first @param {string} field the entry's name @param {string} tone @param {number} attempts */
const ranking = (entries, field, tone, attempts) =>
  h(
    "ol",
    { class: "contracts-ranking" },
    ...entries.map((/** @type {any} */ entry) =>
      h(
        "li",
        {},
        code(entry[field]),
        " ",
        h("span", {}, h("strong", {}, entry.count.toLocaleString("en")), quiet(` of ${attempts.toLocaleString("en")}`)),
        bar(entry.count / attempts, tone),
      ),
    ),
  );

/** @param {any} stats of one contract @param {string} scope the versions that they count */
export const rankingCards = ({ failing_conditions: failing, repairs, attempts }, scope) => [
  card(
    "Conditions that fail most",
    ...(failing.length > 0
      ? [
          ranking(failing, "condition", "red", attempts),
          note(`Attempts in which each failed before repairs, under ${scope}.`),
        ]
      : [note("No condition has failed.")]),
  ),
  card(
    "Repairs that act most",
    ...(repairs.length > 0
      ? [ranking(repairs, "repair", "violet", attempts), note("Attempts in which each changed something.")]
      : [note("No repair has changed anything.")]),
  ),
];
