// Contenders take turns under the same load, round after round.
import assert from "node:assert/strict";
import { applyLoad } from "./load.js";
import { inScratch, kill, memoryMib, settle } from "./processes.js";

export const CONNECTIONS = 64;
const WARM_UP_SECONDS = 1;

/**
 * @typedef {Record<string, number>} Figures
 *
 * @typedef {object} Servers
 * @property {import("./processes.js").Process[]} processes
 * @property {boolean} [isWarm]  it gets no load before the measured one
 * @property {(answered: number, replies: string[]) => Promise<Figures | void>} verify
 *   called after kill -9; throws unless the work was really done, and may add figures
 *
 * @typedef {(folder: string) => Promise<Servers & import("./load.js").Target>} Contender  keeps its files in `folder`
 */

/** @param {number[]} numbers */
export function median(numbers) {
  const sorted = [...numbers].sort((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

/** Requests that were under way when the load ended may be stored too. @param {number} stored @param {number} answered */
export function expectStored(stored, answered) {
  assert.ok(stored >= answered && stored <= answered + 2 * CONNECTIONS, `${answered} were answered, but ${stored} are stored`);
}

/**
 * Runs each trial once a round, in a new folder. Gives the median of each figure, but of `peakMib` the highest.
 * @param {number} rounds @param {Record<string, (folder: string) => Promise<Figures>>} trials
 */
export async function takeTurns(rounds, trials) {
  const samples = Object.fromEntries(Object.keys(trials).map((name) => [name, /** @type {Figures[]} */ ([])]));
  for (let round = 1; round <= rounds; round++) {
    for (const [name, trial] of Object.entries(trials)) {
      const figures = await inScratch(trial);
      samples[name].push(figures);
      console.error(`  round ${round}, ${name}: ${Object.entries(figures).map(([key, value]) => `${key} ${+value.toFixed(2)}`).join(", ")}`);
    }
  }
  /** @type {(all: Figures[], key: string) => number} */
  const summarise = (all, key) => (key === "peakMib" ? Math.max(...all.map((one) => one[key])) : median(all.map((one) => one[key])));
  const summaries = Object.entries(samples).map(([name, all]) => ({
    name,
    figures: Object.fromEntries(Object.keys(all[0]).map((key) => [key, summarise(all, key)])),
  }));
  return { samples, summaries };
}

/** A trial whose figures are `rate`, `p50`, `p99` and `peakMib`. @param {Contender} contender @param {number} seconds */
export const underLoad = (contender, seconds, connections = CONNECTIONS) => async (/** @type {string} */ folder) => {
  const started = await contender(folder);
  await settle(started.processes);
  const warmUp = started.isWarm ? { answered: 0, replies: [] } : await applyLoad(started, connections, WARM_UP_SECONDS);
  const { answered, replies, rate, p50, p99 } = await applyLoad(started, connections, seconds);
  const peakMib = Math.max(...started.processes.map((child) => memoryMib(child, "VmHWM")));
  await Promise.all(started.processes.map(kill));
  const more = await started.verify(warmUp.answered + answered, replies.concat(warmUp.replies));
  return { rate, p50, p99, peakMib, ...more };
};
