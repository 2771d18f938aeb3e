import assert from "node:assert/strict";
import { test } from "node:test";
import { Clock, eventually, expectStatus, startService } from "../harness/index.js";
import { clear, deployWith, receiptKinds, recheck, redeem, show, startGate, submit } from "./support.js";

const decide = (server, id, body) =>
  server.admin("POST", `/v1/handoffs/${id}/decisions`, { reason: "seen", ...body });
const revisionOf = async (server, id) => (await show(server, `/v1/handoffs/${id}`)).revision;
const looksAt = async (server, id, query = "") => show(server, `/v1/handoffs/${id}/drift${query}`);

/** The fact `open` is delivered, and `closed` is not. */
async function startWithFacts(t, watchdog = "1h") {
  const service = await startService(t);
  const fact = (path) => ({ kind: "http", url: service.url + path, as: "json" });
  const set = (word) => {
    service.set("/open", { body: { word: `open-${word}` } });
    service.set("/closed", { body: { word: `hush-${word}` } });
  };
  const contract = deployWith({
    facts: { open: fact("/open"), closed: fact("/closed") },
    entry: [{ id: "sound", expr: "facts.closed.value.word != 'hush-bad' && has(facts.open.value.word)" }],
    admission: { facts: ["open"] },
  });
  set("first");
  const server = await startGate(t, { args: ["--watchdog", watchdog, "--allow-http", service.url] }, contract);
  return { server, set };
}

async function readAs(server, grants, path) {
  const { key } = expectStatus(await server.admin("POST", "/v1/keys", { name: "reader", ...grants }), 201);
  return expectStatus(await server.request("GET", path, { key }), 200);
}

test("each look is listed with the drift and failures that it found", async (t) => {
  const { server, set } = await startWithFacts(t);
  const { id, token } = await clear(server, "a");
  const found = [expectStatus(await recheck(server, id), 200)];
  set("second");
  found.push(expectStatus(await recheck(server, id), 200));
  found.push({ ...expectStatus(await redeem(server, token), 201), failures: [], drift: found[1].drift });
  set("bad");
  found.push(expectStatus(await recheck(server, id), 200));
  await server.crash();

  const { items, next } = await looksAt(server, id);
  const essence = ({ freshness, drift, failures, receipt }) => ({ freshness, drift, failures, receipt });
  assert.deepEqual(items.map(essence), found.map(essence));
  assert.deepEqual(
    items.map(({ kind, freshness }) => `${kind} ${freshness}`),
    ["recheck fresh", "recheck drifted", "admission drifted", "recheck stale"],
  );
  assert.equal(items[3].failures[0].condition, "sound");
  assert.equal(next, null);
  assert.deepEqual((await show(server, `/v1/handoffs/${id}`)).next.failures, []);

  const first = await looksAt(server, id, "?limit=3");
  const rest = await looksAt(server, id, `?limit=1&cursor=${first.next}`);
  assert.deepEqual([...first.items, ...rest.items, rest.next], [...items, null]);
});

test("a look shows a successor the delivered facts of the last attempt, and others none", async (t) => {
  const { server, set } = await startWithFacts(t);
  const { id, token } = await clear(server, "a");
  set("bad");
  expectStatus(await redeem(server, token), 409, "stale");
  set("second");
  await clear(server, "a");
  set("third");
  expectStatus(await recheck(server, id), 200);

  const words = async (grants) => {
    const page = await readAs(server, grants, `/v1/handoffs/${id}/drift`);
    assert.deepEqual(page.items.map(({ kind }) => kind), ["stale", "recheck"]);
    return [...new Set(JSON.stringify(page).match(/(open|hush)-[a-z]+/g))].sort();
  };
  const all = ["hush", "open"].flatMap((fact) => ["bad", "first", "second", "third"].map((word) => `${fact}-${word}`));
  assert.deepEqual(await words({ roles: ["builder"] }), all);
  assert.deepEqual(await words({ roles: ["deployer"] }), ["open-second", "open-third"]);
  assert.deepEqual(await words({ rights: ["approve"] }), []);
});

test("the watchdog raises the revision when it returns a handoff, and not for drift", async (t) => {
  const { server, set } = await startWithFacts(t, "100ms");
  const { id } = await clear(server, "a");
  const revision = await revisionOf(server, id);
  const lookIs = (wanted) =>
    eventually(`a ${wanted} look`, async () => (await looksAt(server, id)).items.at(-1)?.freshness === wanted);

  set("second");
  await lookIs("drifted");
  assert.equal(await revisionOf(server, id), revision);
  set("bad");
  await lookIs("stale");
  expectStatus(await decide(server, id, { decision: "cancel", revision }), 409, "state_changed");
});

test("an expiry raises the revision once, whether or not it is recorded yet", async (t) => {
  const clock = new Clock(t);
  const server = await startGate(t, { env: clock.environment }, deployWith({ admission: { ttl: "3s" } }));
  const { id } = await clear(server, "a");
  const cleared = await show(server, `/v1/handoffs/${id}`);
  assert.equal(cleared.state, "cleared");
  expectStatus(await recheck(server, id), 200);

  clock.advance(4);
  const expired = await eventually("the expiry", async () => {
    const handoff = await show(server, `/v1/handoffs/${id}`);
    return handoff.state === "expired" && handoff;
  });
  assert.ok(expired.revision > cleared.revision);
  expectStatus(await decide(server, id, { decision: "cancel", revision: cleared.revision }), 409, "state_changed");
  await eventually("its receipt", async () => (await receiptKinds(server, id)).includes("expired"));
  const cancelled = expectStatus(await decide(server, id, { decision: "cancel", revision: expired.revision }), 200);
  assert.ok(cancelled.revision > expired.revision);
});

test("of many decisions on one revision, one is taken", async (t) => {
  const server = await startGate(t);
  const { id } = expectStatus(await submit(server, "a", { green: false }), 422);
  for (const decision of ["return", "cancel", "rollback"]) {
    const revision = await revisionOf(server, id);
    const replies = await Promise.all(Array.from({ length: 12 }, () => decide(server, id, { decision, revision })));
    assert.deepEqual(replies.map(({ status }) => status).sort(), [200, ...Array(11).fill(409)], decision);
  }
});

test("a wide chain is cut short, and says so", async (t) => {
  const server = await startGate(t);
  await server.publish(deployWith({ name: "verify", from: "deployer", to: "owner", upstream: ["deploy"] }));
  const { id, token } = await clear(server, "a");
  expectStatus(await redeem(server, token), 201);
  const buildOn = async (subject) => {
    const body = { contract: "verify", subject: `host-${subject}`, evidence: { green: false }, upstream: [id] };
    expectStatus(await server.request("POST", "/v1/handoffs", { body }), 422);
  };
  const extent = async () => {
    const { downstream, truncated } = await show(server, `/v1/handoffs/${id}/chain`);
    return [downstream.length, truncated];
  };

  await Promise.all(Array.from({ length: 200 }, (_, host) => buildOn(host)));
  assert.deepEqual(await extent(), [200, false]);
  await buildOn("last");
  assert.deepEqual(await extent(), [200, true]);
});
