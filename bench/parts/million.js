// A large store: the start, the pages, and the rate of verdicts against an empty store's.
import assert from "node:assert/strict";
import { send } from "../client.js";
import { makeKey, readStats, startHandgate, verdicts } from "../handgate.js";
import { QUESTIONS } from "../million/questions.js";
import { filledStore } from "../million/store.js";
import { inScratch, output, settle, stop } from "../processes.js";
import { atLeast, atMost, formatNumber, loadColumns, panelOf, tableOf } from "../result.js";
import { median, takeTurns, underLoad } from "../rounds.js";

const RUNS = 9;

/** @param {string} store */
async function timeStarts(store) {
  const times = [];
  for (let run = 0; run < RUNS; run++) {
    await settle([]);
    const { child, startMs } = await startHandgate(store);
    times.push(startMs);
    await stop(child);
  }
  return times;
}

/** @param {string} store @param {number} stored */
async function timePages(store, stored) {
  const server = await startHandgate(store);
  assert.ok((await readStats(server)).handoff_success.total >= stored, "the store is not full");
  await settle([server.child]);
  const pages = [];
  for (const [path, items, roles] of QUESTIONS) {
    const key = roles ? await makeKey(server, roles) : server.admin;
    const times = [];
    for (let run = 0; run < RUNS; run++) {
      const { status, text, ms } = await send(server.api + path, key);
      const found = JSON.parse(text).items?.length ?? null;
      assert.ok(status === 200 && found === items, `${path} answered ${status} with ${found} items, not ${items}`);
      times.push(ms);
    }
    pages.push({ name: `\`${path}\`${roles ? ` as ${roles.join(", ")}` : ""}`, times });
  }
  await stop(server.child);
  return pages;
}

/** @param {import("../result.js").Settings} settings */
async function measure({ seconds, goalRounds, stored }) {
  const filled = await filledStore(stored);
  // On a copy, since the handoffs that the load adds would change a later run's pages, and expire during it.
  return inScratch(async (store) => {
    await output("cp", ["-a", `${filled}/data`, store]);
    const starts = await timeStarts(store);
    const pages = await timePages(store, stored);
    const rates = await takeTurns(goalRounds, {
      "Handgate, empty": underLoad(verdicts(), seconds),
      "Handgate, full": underLoad(verdicts({ store }), seconds),
    });
    return { starts, pages, rates };
  });
}

/** @type {import("../result.js").Part} */
export async function million(settings) {
  const { starts, pages, rates } = await measure(settings);
  const [empty, full] = rates.summaries.map(({ figures }) => figures);
  const title = `${formatNumber(settings.stored)} handoffs stored`;
  const rows = [{ name: "The start, until `/readyz` answers", times: starts }, ...pages].map(({ name, times }) => [name, median(times), Math.max(...times)]);
  return {
    title,
    method: `A server makes one handoff of each contract in each of five states, with little evidence, and SQL copies their rows over 90 days. All are sealed and tallied
beforehand, and the system's file cache is warm. Times are of ${RUNS} tries. Rates are medians of ${settings.goalRounds} rounds of ${settings.seconds} s, which add to the full store.`,
    tables: [tableOf("Store", rates.summaries, loadColumns("Verdicts")), { columns: ["Request", "Median, ms", "Worst, ms"], rows }],
    goals: [
      atLeast(`${title}: verdicts a second, against an empty store`, (100 * full.rate) / empty.rate, 70, "%"),
      atMost(`${title}: the slowest list, inbox or stats page`, Math.max(...pages.map(({ times }) => median(times))), 50, " ms"),
      atMost(`${title}: the start`, median(starts), 100, " ms"),
    ],
    panels: [panelOf(`Verdicts with ${title}`, "answers a second; more is better", rates.summaries, "rate")],
    samples: { starts, pages, rates: rates.samples },
  };
}
