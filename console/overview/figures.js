// What the overview makes of GET /v1/stats: a contract's health, and the rates as series.
import { percent } from "../lib/text.js";

/** @typedef {{passed: number, total: number}} Rate */
/** @typedef {"worker_success" | "handoff_success" | "repair_success"} RateName */
/** @typedef {Record<RateName, Rate>} Rates */
/** @typedef {Rates & {worker_against_handoff: {neither: number}, contract: string, start: string}} Figures */
/** @typedef {Figures & {since: string, groups: Figures[]}} Stats */
/** @typedef {Rates & {start: number, end: number}} Period */
/** @typedef {{name: string, label: string, by: string, step: number, steps: number}} Range */
/** @typedef {"worker" | "boundary" | "repair" | "healthy" | "idle"} Health */

const HOUR = 3_600_000;
export const DAY = 24 * HOUR;

/** @type {Range[]} */
export const RANGES = [
  { name: "24h", label: "24 hours", by: "hour", step: HOUR, steps: 24 },
  { name: "7d", label: "7 days", by: "hour", step: 6 * HOUR, steps: 28 },
  { name: "30d", label: "30 days", by: "day", step: DAY, steps: 30 },
];

/** @type {{name: RateName, seam: string, title: string, counts: string}[]} */
export const RATES = [
  { name: "worker_success", seam: "Worker", title: "Worker success", counts: "first attempts did their own job" },
  { name: "handoff_success", seam: "Boundary", title: "Handoff success", counts: "first attempts met the boundary as given" },
  { name: "repair_success", seam: "Repair", title: "Repair success", counts: "repairs bridged the gap" },
];

/** A seam is named once it accounts for this share of the first attempts. */
const NOTABLE = 0.1;

/**
 * The seam that breaks most. Where the worker failed, the boundary is not blamed as well.
 * @param {Figures | undefined} figures
 * @returns {Health}
 */
export function healthOf(figures) {
  if (!figures) return "idle";
  const { worker_success: worker, handoff_success: handoff, repair_success: repair } = figures;
  if (handoff.total === 0) return repair.passed > 0 ? "repair" : "idle";
  const workerFailed = worker.total - worker.passed;
  const unbridged = handoff.total - handoff.passed - figures.worker_against_handoff.neither - repair.passed;
  if (Math.max(workerFailed, unbridged) / handoff.total >= NOTABLE) return workerFailed >= unbridged ? "worker" : "boundary";
  return repair.passed / handoff.total >= NOTABLE ? "repair" : "healthy";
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

/** @param {Rate} rate */
export const counted = ({ passed, total }) => `${passed.toLocaleString("en")} of ${total.toLocaleString("en")}`;

/** @param {Rate} rate */
export const rateText = (rate) => (rate.total ? `${percent(rate)} (${counted(rate)})` : "no data");
