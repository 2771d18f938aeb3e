import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { atEnd, eventually, expectStatus } from "../harness/index.js";
import { limitFileSize, scrape } from "./monitoring-support.js";
import { clear, connect, listAll, redeem, startGate, submit } from "./support.js";

function readiness(server, status) {
  return eventually(`/readyz to say ${status}`, async () => {
    const reply = await server.request("GET", "/readyz");
    return reply.status === status && reply.body;
  });
}

test("an idle server notices that its files cannot grow, and recovers", async (t) => {
  const server = await startGate(t);
  await readiness(server, 200);
  // There is room for one more page, and not for a handoff.
  await limitFileSize(server, fs.statSync(path.join(server.data, "handgate.db-wal")).size + 6000);
  assert.equal((await readiness(server, 503)).code, "store_unavailable");
  expectStatus(await server.request("GET", "/healthz"), 200);
  assert.equal((await scrape(server)).value("store_ready"), 0);

  await limitFileSize(server, 1);
  expectStatus(await submit(server, "a"), 503, "store_unavailable");
  assert.ok((await scrape(server)).value("store_commit_failures_total") >= 1);
  await limitFileSize(server, "unlimited");
  await readiness(server, 200);
  assert.equal((await scrape(server)).value('handoff_results_total{contract="deploy",result="passed"}'), 0);
  await clear(server, "a");
});

test("an idle server notices another program's lock, and recovers", async (t) => {
  const server = await startGate(t);
  const script = "import sqlite3, sys; db = sqlite3.connect(sys.argv[1]); db.execute('BEGIN IMMEDIATE'); print(flush=True); sys.stdin.read()";
  const holder = spawn("python3", ["-c", script, path.join(server.data, "handgate.db")]);
  atEnd(t, () => holder.kill());
  await once(holder.stdout, "data");
  assert.match((await readiness(server, 503)).detail, /locked/);
  holder.stdin.end();
  await readiness(server, 200);
  await clear(server, "a");
});

for (const name of ["handgate.db", "handgate.db-wal"]) {
  test(`while ${name} is gone or replaced, the server is not ready and promises nothing`, async (t) => {
    const server = await startGate(t);
    const [file, aside] = [path.join(server.data, name), path.join(server.folder, "aside")];
    const { token } = await clear(server, "kept");
    fs.linkSync(file, aside);
    for (const upset of [() => fs.unlinkSync(file), () => fs.copyFileSync(aside, file)]) {
      upset();
      assert.match(expectStatus(await server.request("GET", "/readyz"), 503).detail, /no longer in its place/);
      expectStatus(await submit(server, "refused"), 503, "store_unavailable");
      expectStatus(await redeem(server, token), 503, "store_unavailable");
    }
    fs.renameSync(aside, file);
    await readiness(server, 200);
    await clear(server, "later");
    await server.crash();
    assert.equal((await listAll(server, "/v1/handoffs")).length, 2);
    expectStatus(await redeem(server, token), 201);
  });
}

test("probes of a healthy store commit nothing, so they need no sync", async (t) => {
  const server = await startGate(t);
  // The first 48 bytes of the log's index change with every commit.
  const commits = () => fs.readFileSync(path.join(server.data, "handgate.db-shm")).subarray(0, 48);
  const written = () => fs.statSync(path.join(server.data, "handgate.db-wal")).mtimeMs;
  const before = commits();
  for (let trials = 0; trials < 2; trials++) {
    const last = written();
    await eventually("a trial write", async () => (await readiness(server, 200)) && written() !== last);
  }
  assert.deepEqual(commits(), before);
});

test("a server that drains is not ready", async (t) => {
  const server = await startGate(t, { args: ["--drain-timeout", "1m"] });
  const probe = connect(t, server);
  probe.write("GET /readyz HTTP/1.1\r\nHost: localhost\r\nContent-Length: 1\r\nExpect: 100-continue\r\n\r\n");
  await eventually("the go-ahead", () => probe.received.includes("100 Continue"));
  const stopped = server.stop();
  await eventually("the listener to close", () => server.request("GET", "/healthz").then(() => false, () => true));
  probe.write(" ");
  await stopped;
  await eventually("the reply", () => probe.closed);
  assert.match(probe.received, /HTTP\/1.1 503 [^]*"shutting_down"/);
});
