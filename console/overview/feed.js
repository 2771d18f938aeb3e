// What the overview asks of the server, and how often. A tick costs two short lists. The figures
// and the contracts follow when those lists change, and otherwise once a minute.
import { get, may } from "../lib/api.js";
import { WAITING_STATES } from "./waiting.js";

/** @typedef {import("./figures.js").Range} Range */
/** @typedef {import("./figures.js").Stats} Stats */
/** @typedef {{items: any[], next: string | null}} List */
/** @typedef {{latest: List, waiting: List}} Lists */
/** @typedef {{range: Range, contracts: import("./layout.js").Link[], stats: {byContract: Stats, overTime: Stats} | null}} Survey */

export const TICK_MS = 5000;
const SURVEY_MS = { busy: 15_000, quiet: 60_000 };
const LIMITS = { latest: 8, waiting: 25, contracts: 500 };

/** @param {AbortSignal} signal @returns {Promise<Lists>} */
export async function readLists(signal) {
  const [latest, waiting] = await Promise.all([
    get("/v1/handoffs", { limit: LIMITS.latest }, signal),
    get("/v1/handoffs", { state: WAITING_STATES, limit: LIMITS.waiting }, signal),
  ]);
  return { latest, waiting };
}

/** Those that are not retired. @param {AbortSignal} signal */
async function readContracts(signal) {
  const contracts = [];
  /** @type {string | null} */
  let cursor = null;
  do {
    /** @type {List} */
    const { items, next } = await get("/v1/contracts", { limit: LIMITS.contracts, cursor }, signal);
    contracts.push(...items.filter((version) => !version.retired_at));
    cursor = next;
  } while (cursor);
  return contracts;
}

/** @param {import("../lib/page.js").Page} page @param {Range} range @returns {Promise<Survey>} */
export async function readSurvey({ caller, signal }, range) {
  const statsBy = (/** @type {string} */ by) => (may(caller, "read") ? get("/v1/stats", { since: range.name, by }, signal) : null);
  const [contracts, byContract, overTime] = await Promise.all([readContracts(signal), statsBy("contract"), statsBy(range.by)]);
  return { range, contracts, stats: byContract && { byContract, overTime } };
}

/** @param {number} age  Of the last survey, in milliseconds. @param {boolean} isBusy  Whether the lists have changed since. */
export const isSurveyDue = (age, isBusy) => age >= (isBusy ? SURVEY_MS.busy : SURVEY_MS.quiet);
