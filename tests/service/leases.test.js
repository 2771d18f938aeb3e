import assert from "node:assert/strict";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { Clock, eventually, expectStatus, startService, times } from "../harness/index.js";
import { admit, clear, deployWith, finish, listAll, redeem, renew, show, startGate, submit } from "./support.js";

const startSite = (t, admission, clock) => startGate(t, { env: clock?.environment }, deployWith({ admission: { resources: ["site"], ...admission } }));
const claim = (server) => server.request("POST", "/v1/inbox/deployer/claim?wait=10m");

/** A gate whose checks can be held up, at /SUBJECT of `service`. */
async function startSlow(t, admission) {
  const service = await startService(t);
  const contract = deployWith({
    facts: { page: { kind: "http", url: `${service.url}/\${subject}` } },
    entry: [{ id: "there", expr: "facts.page.status == 200" }],
    admission: { resources: ["site"], ...admission },
  });
  return { service, server: await startGate(t, { args: ["--allow-http", service.url] }, contract) };
}

test("of racing redeemers one gets the resource, and the others keep their tokens", async (t) => {
  const server = await startSite(t);
  let waiting = await times(12, (i) => clear(server, `build-${i}`));
  for (let fence = 1; waiting.length > 0; fence++) {
    const replies = await Promise.all(waiting.map(({ token }) => redeem(server, token)));
    const winner = replies.find(({ status }) => status === 201);
    assert.equal(winner.body.fence, fence);
    for (const reply of replies.filter((other) => other !== winner)) {
      assert.equal(expectStatus(reply, 409, "resource_busy").holder.admission, winner.body.id);
    }
    expectStatus(await finish(server, winner.body), 200);
    waiting = waiting.filter(({ id }) => id !== winner.body.handoff);
  }
});

test("workers whose resources overlap in a ring all get their turn, and never share one", async (t) => {
  const server = await startSite(t, { resources: ['${subject.split("/")[0]}', '${subject.split("/")[1]}'] });
  await times(20, (i) => clear(server, `${i % 5}/${(i + 1) % 5}/${i}`));
  const held = new Set();
  const fences = new Map();
  await times(20, async () => {
    const admission = expectStatus(await claim(server), 201);
    const resources = admission.subject.split("/").slice(0, 2);
    for (const resource of resources) {
      assert.ok(!held.has(resource), `${resource} has two writers`);
      assert.ok(admission.fence > (fences.get(resource) ?? 0), `the fence of ${resource} did not rise`);
      held.add(resource);
      fences.set(resource, admission.fence);
    }
    await sleep(10);
    for (const resource of resources) held.delete(resource);
    expectStatus(await finish(server, admission), 200);
  });
});

test("a resource that is named twice is taken once", async (t) => {
  const server = await startSite(t, { resources: ["site", "${subject}"] });
  expectStatus(await finish(server, await admit(server, "site")), 200);
  assert.equal((await admit(server, "other")).fence, 2);
});

test("renewing keeps a lease past its first end, and it runs out when renewing stops", async (t) => {
  const clock = new Clock(t);
  const server = await startSite(t, { lease: "4s" }, clock);
  const first = await admit(server, "a");
  await clear(server, "b");
  const successor = claim(server);
  let lease = first;
  while (clock.now <= Date.parse(first.lease_expires_at)) {
    clock.advance(1);
    lease = expectStatus(await renew(server, first), 200);
  }
  clock.advance(4);
  const second = expectStatus(await successor, 201);
  assert.ok(Date.parse(second.at) >= Date.parse(lease.lease_expires_at));
  assert.equal(second.fence, first.fence + 1);
  expectStatus(await renew(server, first), 409, "lease_lost");
});

test("a lease that runs out while the server is down is lost", async (t) => {
  const clock = new Clock(t);
  const server = await startSite(t, { lease: "1s" }, clock);
  const admission = await admit(server, "a");
  await server.kill();
  clock.advance(2);
  await server.start();
  expectStatus(await renew(server, admission), 409, "lease_lost");
  expectStatus(await finish(server, admission), 409, "lease_lost");
  await clear(server, "b");
  assert.equal(expectStatus(await claim(server), 201).fence, 2);
  assert.equal((await show(server, `/v1/handoffs/${admission.handoff}`)).state, "escalated");
});

test("an earlier round whose lease runs out just ends", async (t) => {
  const clock = new Clock(t);
  const server = await startSite(t, { lease: "2s", on_abandon: "requeue" }, clock);
  const earlier = await admit(server, "a");
  const later = await clear(server, "a", { green: true, build: 2 });
  clock.advance(3);
  assert.equal(expectStatus(await claim(server), 201).handoff, later.id);
  assert.equal((await show(server, `/v1/admissions/${earlier.id}`)).outcome, "abandoned");
  assert.equal((await show(server, `/v1/handoffs/${earlier.handoff}`)).state, "finished");
});

test("a resource that is taken while a redemption's probes are out is not taken twice", async (t) => {
  const { server, service } = await startSlow(t);
  const { token } = await clear(server, "slow");
  const release = service.hold("/slow");
  const redemption = redeem(server, token);
  await service.asked("/slow", 2);
  const holder = await admit(server, "quick");
  release();
  assert.equal(expectStatus(await redemption, 409, "resource_busy").holder.admission, holder.id);
});

test("a build that is overtaken while its probes are out is not admitted", async (t) => {
  const { server, service } = await startSlow(t, { order_by: "evidence.build" });
  const { token } = await clear(server, "old", { build: 1 });
  const release = service.hold("/old");
  const redemption = redeem(server, token);
  await service.asked("/old", 2);
  await clear(server, "new", { build: 2 });
  release();
  expectStatus(await redemption, 409, "token_void");
});

test("failed work frees its resource though no probe answers, and is queued again once one does", async (t) => {
  const { server, service } = await startSlow(t, { on_abandon: "requeue" });
  const admission = await admit(server, "a");
  service.set("/a", "drop");
  assert.equal(expectStatus(await finish(server, admission, "failed"), 200).state, "checking");
  await admit(server, "b");
  await service.asked("/a", 3);
  service.set("/a", {});
  await eventually("a new token", async () => (await show(server, `/v1/handoffs/${admission.handoff}`)).state === "cleared");
});

test("of builds that race, the newest alone stays cleared", async (t) => {
  const server = await startSite(t, { order_by: "evidence.build" });
  const replies = await times(32, (i) => submit(server, `build-${i}`, { green: true, build: (i * 13) % 32 }));
  const newest = replies.find((_, i) => (i * 13) % 32 === 31);
  const standing = (await listAll(server, "/v1/handoffs")).filter(({ state }) => state !== "superseded");
  assert.deepEqual(standing.map(({ id }) => id), [expectStatus(newest, 201).id]);
});

test("builds are ordered exactly, past what a double can tell apart", async (t) => {
  const server = await startSite(t, { order_by: "int(evidence.build)" });
  await clear(server, "new", { green: true, build: "9007199254740993" });
  assert.equal(expectStatus(await submit(server, "old", { green: true, build: "9007199254740992" }), 422).state, "superseded");
});
