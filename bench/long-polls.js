// Keeps long polls waiting on a real server: half of them claims, and half reads of an inbox.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { handgate, kill } from "./contenders.js";

const WAITERS = 1000;
const ROLES = Array.from({ length: 10 }, (_, i) => `worker-${i}`);
const IDLE_SECONDS = 5;
const WAKES = 50;
const MOST_CPU_PERCENT = 2;
const MOST_MEDIAN_MS = 50;

/** @typedef {(path: string, method: string, body?: unknown) => Promise<{status: number, body: any}>} Call */
/** @typedef {{at: number, status: number, subject?: string}} Answer */

/** @param {string} url @param {string} key @returns {Call} */
function client(url, key) {
  const headers = { "content-type": "application/json", authorization: `Bearer ${key}` };
  return async (path, method, body) => {
    const reply = await fetch(new URL(path, url), { method, headers, body: JSON.stringify(body) });
    return { status: reply.status, body: JSON.parse((await reply.text()) || "null") };
  };
}

/** User and system time of all threads. @param {number} pid */
function cpuSeconds(pid) {
  const fields = fs.readFileSync(`/proc/${pid}/stat`, "utf8").split(") ")[1].split(" ");
  return (Number(fields[11]) + Number(fields[12])) / Number(execFileSync("getconf", ["CLK_TCK"]));
}

class Waiters {
  /** @type {Answer[]} */
  answers = [];
  onAnswer = () => {};

  /** @param {Call} call */
  constructor(call) {
    this.call = call;
  }

  /** @param {string} path @param {string} method */
  async #wait(path, method) {
    const { status, body } = await this.call(path, method).catch(() => ({ status: 0, body: null }));
    this.answers.push({ at: performance.now(), status, subject: body?.subject });
    this.onAnswer();
  }

  /** @param {string} role */
  addClaim(role) {
    this.#wait(`/v1/inbox/${role}/claim?wait=120`, "POST");
  }

  /** Its subject never comes, so each submission for the role makes it look in vain. @param {string} role */
  addReader(role) {
    this.#wait(`/v1/inbox/${role}?subject=never&wait=120`, "GET");
  }

  /** @returns {Promise<Answer | undefined>} undefined if none comes in five seconds */
  next() {
    const answered = new Promise((resolve) => (this.onAnswer = () => resolve(this.answers.at(-1))));
    return Promise.race([answered, sleep(5000, undefined, { ref: false })]);
  }
}

/** @param {Waiters} waiters @param {number} pid */
async function seat(waiters, pid) {
  for (let i = 0; i < WAITERS / 2; i++) {
    waiters.addClaim(ROLES[i % ROLES.length]);
    waiters.addReader(ROLES[i % ROLES.length]);
    if (i % 25 === 0) await sleep(50); // no faster than the queue of new connections empties
  }
  await sleep(2000);
  assert.ok(fs.readdirSync(`/proc/${pid}/fd`).length > WAITERS, "not all of the long polls reached the server");
}

/** Milliseconds from sending a submission to having the claim's answer. @param {Waiters} waiters @param {number} number */
async function timeWake(waiters, number) {
  const [role, subject] = [ROLES[number % ROLES.length], `job-${number}`];
  const answered = waiters.next();
  const start = performance.now();
  const submitted = await waiters.call("/v1/handoffs", "POST", { contract: role, subject, evidence: { ready: true } });
  assert.equal(submitted.status, 201, JSON.stringify(submitted.body));
  const answer = await answered;
  assert.ok(answer?.status === 201 && answer.subject === subject, `no claim got ${subject}: ${JSON.stringify(answer)}`);
  waiters.addClaim(role);
  await sleep(100);
  return answer.at - start;
}

/** @param {Call} call @param {number} pid */
async function measure(call, pid) {
  for (const role of ROLES) {
    const contract = { name: role, from: "producer", to: role, entry: [{ id: "ready", expr: "evidence.ready" }] };
    assert.equal((await call("/v1/contracts", "POST", contract)).status, 201);
  }
  const waiters = new Waiters(call);
  await seat(waiters, pid);
  const before = cpuSeconds(pid);
  await sleep(IDLE_SECONDS * 1000);
  const cpu = cpuSeconds(pid) - before;
  assert.equal(waiters.answers.length, 0, `a long poll did not wait: ${JSON.stringify(waiters.answers[0])}`);

  const times = [];
  for (let number = 0; number < WAKES; number++) times.push(await timeWake(waiters, number));
  assert.equal(waiters.answers.length, WAKES, "each submission must answer one long poll");
  return { cpu, times: times.sort((a, b) => a - b) };
}

// Not under /tmp, which is often memory, where a flush costs nothing.
const folder = fs.mkdtempSync("build-bench-");
process.on("exit", () => fs.rmSync(folder, { recursive: true }));
const server = await handgate(folder);
const admin = fs.readFileSync(`${folder}/data/admin.key`, "utf8").trim();
const { cpu, times } = await measure(client(server.url, admin), Number(server.process.pid));
await kill(server.process);

const percent = (100 * cpu) / IDLE_SECONDS;
const median = (times[WAKES / 2 - 1] + times[WAKES / 2]) / 2;
const isMet = percent <= MOST_CPU_PERCENT && median <= MOST_MEDIAN_MS;
console.log(`${WAITERS} long polls on ${ROLES.length} roles, half claims and half reads`);
console.log(`idle: ${cpu.toFixed(2)} s of CPU in ${IDLE_SECONDS} s, ${percent.toFixed(1)}% of a core (at most ${MOST_CPU_PERCENT}%)`);
console.log(`wake: median ${median.toFixed(1)} ms (at most ${MOST_MEDIAN_MS}), worst ${times[WAKES - 1].toFixed(1)} ms, of ${WAKES}`);
console.log(isMet ? "both goals are met" : "a goal is missed");
process.exitCode = isMet ? 0 : 1;
