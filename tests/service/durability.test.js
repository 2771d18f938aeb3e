import assert from "node:assert/strict";
import http from "node:http";
import { test } from "node:test";
import { eventually, expectStatus } from "../harness/index.js";
import { connect, listAll, redeem, startGate, submission, submissionHead, submit } from "./support.js";

const CONNECTION_LOST = ["ECONNRESET", "ECONNREFUSED", "EPIPE"];

/** Submits and redeems until the server is gone, and notes in `answered` what it was told. */
async function work(server, name, answered) {
  const agent = new http.Agent({ keepAlive: true });
  try {
    for (let count = 0; ; count++) {
      const submitted = await submit(server, `${name}-${count}`, undefined, { agent });
      if (submitted.body.code === "shutting_down") return;
      const seen = { handoff: expectStatus(submitted, 201) };
      answered.push(seen);
      const redeemed = await redeem(server, seen.handoff.token, { agent });
      if (redeemed.body.code === "shutting_down") return;
      seen.admission = expectStatus(redeemed, 201);
    }
  } catch (error) {
    if (!CONNECTION_LOST.includes(error.code)) throw error;
  } finally {
    agent.destroy();
  }
}

/** Calls `interrupt` amid the work of 16 callers, starts the server again, and returns what they were told. */
async function interruptLoad(server, name, interrupt) {
  const answered = [];
  const workers = Array.from({ length: 16 }, (_, worker) => work(server, `${name}-${worker}`, answered));
  await Promise.all([...workers, eventually("the load to build up", () => answered.length >= 100).then(interrupt)]);
  await server.start();
  return answered;
}

async function expectKept(server, answered) {
  const stored = new Map((await listAll(server, "/v1/handoffs")).map((handoff) => [handoff.id, handoff]));
  for (const { handoff, admission } of answered) {
    const found = stored.get(handoff.id);
    assert.ok(found, `${handoff.subject} was cleared and is gone`);
    assert.deepEqual(found.inherited_state_check, handoff.inherited_state_check);
    if (admission) assert.equal(found.successor_admission?.receipt, admission.receipt);
    // A redemption that was not answered happened wholly or not at all.
    expectStatus(await redeem(server, handoff.token), ...(found.state === "admitted" ? [409, "token_spent"] : [201]));
  }
  return stored;
}

test("after kill -9 under load, all that was answered is there", async (t) => {
  const server = await startGate(t);
  for (let turn = 0; turn < 3; turn++) {
    await expectKept(server, await interruptLoad(server, `turn-${turn}`, () => server.kill()));
  }
});

test("a stop under load answers all that it stores", async (t) => {
  const server = await startGate(t);
  const answered = await interruptLoad(server, "load", () => server.stop());
  const stored = await expectKept(server, answered);
  assert.equal(stored.size, answered.length);
  assert.equal([...stored.values()].filter(({ state }) => state === "admitted").length, answered.filter((seen) => seen.admission).length);
});

test("a stop lets a request that has begun finish, and does not wait for idle connections", async (t) => {
  const server = await startGate(t, { args: ["--idle-timeout", "1h"] });
  const body = JSON.stringify(submission("late"));
  const [idle, busy] = [connect(t, server), connect(t, server)];
  busy.write(submissionHead(`Content-Length: ${body.length}`, "Expect: 100-continue"));
  await eventually("100 Continue", () => busy.received.includes(" 100 "));

  const stopped = server.stop();
  await server.waitForLog(/stopping/);
  busy.write(body);
  await stopped;
  await eventually("both connections to close", () => idle.closed && busy.closed);
  assert.match(busy.received, /HTTP\/1.1 201 /);

  await server.start();
  assert.deepEqual((await listAll(server, "/v1/handoffs")).map(({ subject }) => subject), ["late"]);
});

test("SIGINT stops it cleanly too", async (t) => {
  const server = await startGate(t);
  await server.stop("SIGINT");
  await assert.rejects(server.request("GET", "/healthz"), { code: "ECONNREFUSED" });
});
