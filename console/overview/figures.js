// What the overview makes of GET /v1/stats: a contract's health, and the rates as series.
import { RATES } from "../lib/rates.js";

/** @typedef {Record<import("../lib/rates.js").RateName, import("../lib/rates.js").Rate>} Rates */
/** @typedef {Rates & {worker_against_handoff: {neither: number}, contract: string, start: string}} Figures */
/** @typedef {Figures & {since: string, groups: Figures[]}} Stats */
/** @typedef {Rates & {start: number, end: number}} Period */
/** @typedef {{name: string, label: string, by: string, step: number, steps: number}} Range */
/** @typedef {"worker" | "boundary" | "successor" | "unusable" | "repair" | "healthy" | "idle"} Health */

const HOUR = 3_600_000;
export const DAY = 24 * HOUR;

/** @type {Range[]} */
export const RANGES = [
  { name: "24h", label: "24 hours", by: "hour", step: HOUR, steps: 24 },
  { name: "7d", label: "7 days", by: "hour", step: 6 * HOUR, steps: 28 },
  { name: "30d", label: "30 days", by: "day", step: DAY, steps: 30 },
];

/** A seam is named once it accounts for this share of the first attempts. */
const NOTABLE = 0.1;

/** By how an admission ended. @type {Record<string, Health | undefined>} */
const SETBACKS = { failed: "successor", abandoned: "successor", unusable: "unusable" };

/**
 * The seam that breaks most. Where the worker failed, the boundary is not blamed as well.
 * @param {Figures | undefined} figures
 * @returns {Health}
 */
function healthByRates(figures) {
  if (!figures) return "idle";
  const { worker_success: worker, handoff_success: handoff, repair_success: repair } = figures;
  if (handoff.total === 0) return repair.passed > 0 ? "repair" : "idle";
  const workerFailed = worker.total - worker.passed;
  const unbridged = handoff.total - handoff.passed - figures.worker_against_handoff.neither - repair.passed;
  if (Math.max(workerFailed, unbridged) / handoff.total >= NOTABLE) return workerFailed >= unbridged ? "worker" : "boundary";
  return repair.passed / handoff.total >= NOTABLE ? "repair" : "healthy";
}

/**
 * The rates end at the check, so good ones give way to what went wrong after it and still waits for a person.
 * @param {Figures | undefined} figures
 * @param {{successor_admission: {outcome: string | null} | null}[]} [waiting] the contract's handoffs that wait for one
 * @returns {Health}
 */
export function healthOf(figures, waiting = []) {
  const health = healthByRates(figures);
  if (health === "worker" || health === "boundary") return health;
  return waiting.map((handoff) => SETBACKS[handoff.successor_admission?.outcome ?? ""]).find(Boolean) ?? health;
}

/**
 * Every period of the range, the empty ones too. The first and the last are partial. They are
 * reckoned from the server's `since`, so a browser whose clock is wrong shows the same.
 * @param {Stats} stats
 * @param {Range} range
 * @returns {Period[]}
 */
export function periodsOf(stats, { step, steps }) {
  const since = Date.parse(stats.since);
  const first = since - (since % step);
  const periods = Array.from({ length: steps + 1 }, (_, place) => ({
    start: Math.max(since, first + place * step),
    end: first + (place + 1) * step,
    worker_success: { passed: 0, total: 0 },
    handoff_success: { passed: 0, total: 0 },
    repair_success: { passed: 0, total: 0 },
  }));
  for (const group of stats.groups) {
    const period = periods[Math.min(steps, Math.floor((Date.parse(group.start) - first) / step))];
    for (const { name } of RATES) {
      period[name].passed += group[name].passed;
      period[name].total += group[name].total;
    }
  }
  return periods;
}
