// File descriptors run out: prlimit lowers the running server's limit.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import http from "node:http";
import path from "node:path";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { binary, launch, waitForEnd } from "../harness/command.js";
import { atEnd, eventually, expectStatus, startServer, temporaryFolder } from "../harness/index.js";
import { listAll, startGate, submit } from "../service/support.js";
import { makeLiveWorld } from "./live-world.js";

const PLENTY = 1024;
const setLimit = (server, limit) => execFileSync("prlimit", [`--pid=${server.pid}`, `--nofile=${limit}:`]);

/** The limit is on a descriptor's number, and those in use may have gaps. */
function leaveFree(server, count) {
  const used = new Set(fs.readdirSync(`/proc/${server.pid}/fd`).map(Number));
  setLimit(server, [...Array(PLENTY).keys()].filter((number) => !used.has(number))[count]);
}

/** An agent whose one connection is open already. */
async function connected(t, server) {
  const agent = new http.Agent({ keepAlive: true, maxSockets: 1 });
  atEnd(t, () => agent.destroy());
  expectStatus(await server.request("GET", "/healthz", { agent }), 200);
  return agent;
}

/** How often the thread that accepts has gone to sleep. One that spins never does. */
const sleeps = ({ pid }) => Number(fs.readFileSync(`/proc/${pid}/task/${pid}/status`, "utf8").match(/^voluntary_ctxt_switches:\s*(\d+)/m)[1]);

test("with no descriptor a new client waits, the server does not spin, and service returns", async (t) => {
  const server = await startGate(t);
  await connected(t, server);
  setLimit(server, 3);
  let isAnswered = false;
  const reply = submit(server, "a").finally(() => (isAnswered = true));
  await sleep(50);
  const before = sleeps(server);
  await eventually("the server to sleep between its tries", () => sleeps(server) >= before + 5);
  assert.equal(isAnswered, false);
  setLimit(server, PLENTY);
  expectStatus(await reply, 201);
});

test("at each count of free descriptors a probe gives no verdict or the right one, and leaks none", async (t) => {
  const world = await makeLiveWorld(t);
  const server = await startServer(t, { args: world.args });
  for (const contract of world.contracts) await server.publish(contract);
  await server.restart(); // so that threads have yet to open their connections to the store
  const agent = await connected(t, server);
  const codes = new Set();
  for (const { name } of [...world.contracts, ...world.contracts]) {
    for (let free = 0, passes = 0; passes < 2; free++) {
      assert.ok(free < 40, `${name} never had enough`);
      const send = () => server.request("POST", "/v1/handoffs/preflight", { agent, body: { contract: name, subject: "a", evidence: {} } });
      leaveFree(server, free);
      const reply = await send();
      setLimit(server, PLENTY);
      assert.ok([200, 503].includes(reply.status), `${name} with ${free} free: ${reply.text}`);
      if (reply.status === 200) passes++;
      else codes.add(reply.body.code);
      assert.doesNotMatch(reply.text, /is held by another/);
    }
  }
  assert.ok(codes.has("could_not_check"));
  assert.deepEqual([...codes].filter((code) => !["could_not_check", "store_unavailable"].includes(code)), []);
  const open = fs.readdirSync(`/proc/${server.pid}/fd`).map((number) => fs.readlinkSync(`/proc/${server.pid}/fd/${number}`));
  assert.deepEqual(open.filter((target) => target.startsWith(world.args[1].slice("app=".length))), []);
  assert.deepEqual(await listAll(server, "/v1/handoffs"), []);
});

test("at each limit on descriptors a start fails with the cause, or serves", async (t) => {
  const data = path.join(temporaryFolder(t), "data");
  // Below 5 the program cannot be loaded, and the search for leaks needs descriptors of its own.
  for (let limit = 5; ; limit++) {
    const args = [`--nofile=${limit}`, "taskset", "--cpu-list", fs.readFileSync("/proc/self/status", "utf8").match(/Cpus_allowed_list:\s*(\d+)/)[1]];
    const launched = launch("prlimit", [...args, binary, "serve", "--listen", "127.0.0.1:0", "--data", data], { env: { ASAN_OPTIONS: "abort_on_error=1:detect_leaks=0" } });
    await eventually("a start or an end", () => !launched.running || launched.stderr.includes("listening on"));
    const hasStarted = launched.stderr.includes("listening on");
    launched.child.kill("SIGTERM");
    assert.deepEqual(await waitForEnd(launched), { status: hasStarted ? 0 : 3, signal: null }, launched.stderr);
    if (hasStarted) break;
    assert.match(launched.stderr, /Too many open files|cannot start the HTTP threads/);
  }
  expectStatus(await submit(await startGate(t, { data }), "a"), 201);
});
