// Times what the console and the workers read, on a large store that million-store.js fills.
import assert from "node:assert/strict";
import fs from "node:fs";
import { parseArgs } from "node:util";
import { startHandgate } from "./contenders.js";
import { awaitDuties, client, fillStore, stop } from "./million-store.js";

const RUNS = 9;
const MOST_MS = 50;
const MANY_ROLES = ["role-1", "role-4", "role-9"];

/** What is asked, how many items it must give, and the roles of a key with no rights. @type {[string, number | null, string[]?][]} */
const QUESTIONS = [
  ["/handoffs", 50],
  ["/handoffs?contract=step-3", 50],
  ["/handoffs?contract=rare", 1],
  ["/handoffs?contract=absent", 0],
  ["/handoffs?state=finished", 50],
  ["/handoffs?state=escalated,awaiting_approval", 1],
  ["/handoffs?state=expired", 0],
  ["/handoffs?state=cleared,rejected,admitted,finished,cancelled", 50],
  ["/handoffs?role=role-5", 50],
  ["/handoffs?role=historian", 1],
  ["/handoffs?role=role-5&contract=step-9", 0],
  ["/handoffs?role=role-5&contract=step-4&state=rejected", 50],
  ["/handoffs?subject=The-First-Record", 1],
  ["/handoffs?subject=absent&state=finished", 0],
  ["/handoffs", 50, MANY_ROLES],
  ["/handoffs?state=awaiting_approval", 0, MANY_ROLES],
  ["/handoffs", 1, ["archivist"]],
  ["/handoffs?search=post", 50],
  ["/handoffs?search=acme/app-7", 50],
  ["/handoffs?search=the-first", 1],
  ["/handoffs?search=absent", 0],
  ["/handoffs?search=absent&state=finished", 0],
  ["/handoffs?search=absent", 0, MANY_ROLES],
  ["/inbox/role-3", 50],
  ["/inbox/role-3?state=rejected", 50],
  ["/inbox/role-3?contract=step-9", 0],
  ["/inbox/role-3?subject=absent", 0],
  ["/inbox/curator", 1],
  ["/inbox/nobody", 0],
  ["/stats?since=1d&by=hour", null],
  ["/stats?since=7d&by=hour", null],
  ["/stats?since=7d&by=contract", null],
  ["/stats?since=30d&by=day", null],
  ["/stats?since=80d&by=contract", null],
  ["/stats", null],
];

/** Milliseconds that the threads have run. @param {number | undefined} pid */
function cpuMs(pid) {
  const ofThread = (/** @type {string} */ id) => parseInt(fs.readFileSync(`/proc/${pid}/task/${id}/schedstat`, "utf8"));
  return fs.readdirSync(`/proc/${pid}/task`).reduce((sum, id) => sum + ofThread(id), 0) / 1e6;
}

/** @param {() => Promise<unknown>} ask @param {number | undefined} pid */
async function time(ask, pid) {
  const times = [];
  const before = cpuMs(pid);
  for (let run = 0; run < RUNS; run++) {
    const start = performance.now();
    await ask();
    times.push(performance.now() - start);
  }
  times.sort((a, b) => a - b);
  return { median: times[(RUNS - 1) / 2], worst: times[RUNS - 1], cpu: (cpuMs(pid) - before) / RUNS };
}

const { values } = parseArgs({ options: { folder: { type: "string" }, count: { type: "string" } } });
const count = Number(values.count ?? 1_000_000);
assert.ok(Number.isInteger(count) && count >= 20_000, "--count must be a whole number, at least 20000");
const data = `${values.folder ?? "build-million"}/${count}`;
if (!fs.existsSync(data)) {
  console.error(`filling ${data}`);
  fs.rmSync(`${data}.partial`, { recursive: true, force: true });
  fs.mkdirSync(`${data}.partial`, { recursive: true, mode: 0o700 });
  await fillStore(`${data}.partial`, count);
  fs.renameSync(`${data}.partial`, data);
}

const launch = performance.now();
const { child, api, admin } = await startHandgate(data);
console.log(`${count} handoffs; ready in ${(performance.now() - launch).toFixed(0)} ms, with ${cpuMs(child.pid).toFixed(0)} ms of CPU`);
await awaitDuties(data);

console.log(`median   worst     CPU  in ms, of ${RUNS}`);
let slowest = 0;
for (const [path, items, roles] of QUESTIONS) {
  const call = client(api, roles ? (await client(api, admin)("/keys", { name: `bench-${Date.now()}`, roles, rights: [] })).key : admin);
  const { median, worst, cpu } = await time(async () => assert.equal((await call(path)).items?.length ?? null, items, path), child.pid);
  console.log(`${[median, worst, cpu].map((ms) => ms.toFixed(1).padStart(6)).join("  ")}  ${path}${roles ? ` as ${roles}` : ""}`);
  slowest = Math.max(slowest, median);
}
await stop(child);
console.log(`the slowest answer has a median of ${slowest.toFixed(1)} ms (at most ${MOST_MS})`);
process.exitCode = slowest <= MOST_MS ? 0 : 1;
