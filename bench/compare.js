// Runs the contenders in turn, prints each run and the medians, and holds Handgate to its goals.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import { parseArgs } from "node:util";
import { handgate, kill, opa } from "./contenders.js";

const LEAST_RATIO = 1.5;
const MOST_MIB = 48;

/** @typedef {{rate: number, p99: number, mib: number}} Figures */

const { values } = parseArgs({
  options: { runs: { type: "string" }, seconds: { type: "string" }, connections: { type: "string" } },
});
const [runs, seconds, connections] = [values.runs ?? 5, values.seconds ?? 10, values.connections ?? 64].map(Number);
assert.ok([runs, seconds, connections].every((n) => Number.isInteger(n) && n > 0), "each option takes a whole number above 0");

/** @param {import("./contenders.js").Running} running */
function applyLoad({ url, scriptArguments, env }) {
  const options = ["-t1", `-c${connections}`, `-d${seconds}s`, "--timeout", "30s", "-s", "bench/submit.lua"];
  const output = execFileSync("wrk", [...options, url, "--", "bench/evidence.json", ...scriptArguments], {
    encoding: "utf8",
    env: { ...process.env, ...env },
  });
  const load = JSON.parse(output.slice(output.lastIndexOf("{")));
  assert.ok(load.errors === 0 && load.answered > 0, `not every request succeeded:\n${output}`);
  return load;
}

/** @param {import("./contenders.js").Contender} contender @returns {Promise<Figures>} */
async function measure(contender) {
  // Not under /tmp, which is often memory, where a flush costs nothing.
  const folder = fs.mkdtempSync("build-bench-");
  try {
    const running = await contender(folder);
    const load = applyLoad(running);
    const peak = fs.readFileSync(`/proc/${running.process.pid}/status`, "utf8").match(/VmHWM:\s*(\d+) kB/);
    await kill(running.process);
    await running.verify(load.answered);
    return { rate: load.answered / load.seconds, p99: load.p99, mib: Number(peak?.[1]) / 1024 };
  } finally {
    fs.rmSync(folder, { recursive: true });
  }
}

/** @param {number[]} numbers */
function median(numbers) {
  const sorted = [...numbers].sort((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

/** Medians, but the highest peak of memory. @param {Figures[]} all @returns {Figures} */
function summarise(all) {
  return {
    rate: median(all.map(({ rate }) => rate)),
    p99: median(all.map(({ p99 }) => p99)),
    mib: Math.max(...all.map(({ mib }) => mib)),
  };
}

/** @param {string} label @param {Figures} figures */
function print(label, { rate, p99, mib }) {
  const columns = [`${rate.toFixed(0)} requests/s`, `p99 ${p99.toFixed(1)} ms`, `peak ${mib.toFixed(1)} MiB`];
  console.log(label.padEnd(18) + columns.map((text) => text.padStart(18)).join(""));
}

console.log(`${os.availableParallelism()} cores (${os.cpus()[0].model}), shared with wrk; ${connections} connections, ${seconds} s a run`);
const ours = [];
const theirs = [];
for (let run = 1; run <= runs; run++) {
  ours.push(await measure(handgate));
  print(`Handgate, run ${run}`, ours[run - 1]);
  theirs.push(await measure(opa));
  print(`OPA, run ${run}`, theirs[run - 1]);
}
const [summary, peer] = [ours, theirs].map(summarise);
print("Handgate, median", summary);
print("OPA, median", peer);
const ratio = summary.rate / peer.rate;
console.log(`Handgate is ${ratio.toFixed(2)} times as fast as OPA (goal: ${LEAST_RATIO}), in ${summary.mib.toFixed(1)} MiB (goal: under ${MOST_MIB}).`);
process.exitCode = ratio >= LEAST_RATIO && summary.mib < MOST_MIB ? 0 : 1;
