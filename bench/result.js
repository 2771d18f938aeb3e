// What a part of the benchmark gives back, and how its numbers are written.

/**
 * @typedef {{seconds: number, rounds: number, goalRounds: number, stored: number}} Settings
 * @typedef {{name: string, figures: import("./rounds.js").Figures}} Summary
 * @typedef {{columns: string[], rows: (string | number)[][]}} Table
 * @typedef {{title: string, unit: string, bars: {name: string, value: number}[]}} Panel
 * @typedef {{name: string, value: number, unit: string, side: "at least" | "at most", bound: number, isMet: boolean}} Goal
 *
 * @typedef {object} Result
 * @property {string} title
 * @property {string} method  a few sentences of Markdown
 * @property {Table[]} tables
 * @property {Goal[]} [goals]
 * @property {Panel[]} [panels]  for the chart
 * @property {unknown} samples  every measurement, for the JSON file
 *
 * @typedef {(settings: Settings) => Promise<Result>} Part
 */

/** @type {(name: string, value: number, bound: number, unit: string) => Goal} */
export const atLeast = (name, value, bound, unit) => ({ name, value, unit, side: "at least", bound, isMet: value >= bound });

/** @type {typeof atLeast} */
export const atMost = (name, value, bound, unit) => ({ name, value, unit, side: "at most", bound, isMet: value <= bound });

/** Three digits, or all of the whole ones. @param {number} value */
export const formatNumber = (value) => value.toLocaleString("en-US", value >= 100 ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: 3 });

/** The usual columns for figures under load. @param {string} what is counted */
export const loadColumns = (what) => ({ rate: `${what} a second`, p99: "p99, ms", peakMib: "Peak memory, MiB" });

/** @param {string} heading @param {Summary[]} summaries @param {Record<string, string>} columns a heading for each figure @returns {Table} */
export function tableOf(heading, summaries, columns) {
  const rows = summaries.map(({ name, figures }) => [name, ...Object.keys(columns).map((key) => figures[key])]);
  return { columns: [heading, ...Object.values(columns)], rows };
}

/** @param {string} title @param {string} unit @param {Summary[]} summaries @param {string} key @returns {Panel} */
export function panelOf(title, unit, summaries, key) {
  return { title, unit, bars: summaries.map(({ name, figures }) => ({ name, value: figures[key] })) };
}
