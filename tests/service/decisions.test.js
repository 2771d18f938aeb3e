import assert from "node:assert/strict";
import { test } from "node:test";
import { Clock, eventually, expectStatus, makeRepository, startServer, startService } from "../harness/index.js";
import { admit, clear, deployWith, finish, receiptKinds, show, startGate, submit } from "./support.js";

const NO = null;
const ROUND = "a new round";

// What each decision leaves. Those that check again find the failing "green" waived, or still failing.
const DECISIONS = ["approve", "waive", "return", "requeue", "cancel", "rollback", "repin"];
const ANSWERS = {
  open: [NO, NO, NO, NO, "cancelled", NO, "open"],
  checking: [NO, NO, "open", NO, "cancelled", NO, "checking"],
  rejected: [NO, "cleared", "rejected", "rejected", "cancelled", NO, "rejected"],
  escalated: [NO, "cleared", "rejected", "escalated", "cancelled", NO, "escalated"],
  awaiting_approval: ["cleared", NO, "rejected", NO, "cancelled", NO, "awaiting_approval"],
  cleared: [NO, "cleared", "rejected", "cleared", "cancelled", NO, "cleared"],
  expired: [NO, NO, "rejected", "cleared", "cancelled", NO, "cleared"],
  admitted: [NO, NO, NO, NO, "cancelled", ROUND, NO],
  finished: [NO, NO, NO, NO, NO, ROUND, NO],
  cancelled: [NO, NO, NO, NO, NO, ROUND, NO],
  superseded: [NO, NO, NO, NO, NO, ROUND, NO],
};

const GREEN = { id: "green", expr: "evidence.green", waivable: true };
const red = async (server, subject) => (await submit(server, subject, { green: false })).body;

function decide(server, { id, state_digest }, decision) {
  const body = { decision, reason: "To see.", ...(state_digest && { state_digest }), ...(decision === "waive" && { condition: "green" }) };
  return server.admin("POST", `/v1/handoffs/${id}/decisions`, body);
}

/** The contract's keys that each state needs, and the calls that bring a subject there. */
const WAYS = {
  open: { reach: (server, subject) => server.admin("POST", "/v1/handoffs/open", { contract: "deploy", subject }) },
  checking: {
    keys: (url) => ({ facts: { page: { kind: "http", url } }, entry: [GREEN, { id: "up", expr: "facts.page.status == 200" }] }),
    reach: (server, subject) => submit(server, subject, undefined, { headers: { prefer: "respond-async" } }),
  },
  rejected: { reach: red },
  escalated: { keys: () => ({ entry: [{ ...GREEN, on_fail: "escalate" }] }), reach: red },
  awaiting_approval: { keys: () => ({ admission: { approvals: 1 } }), reach: submit },
  cleared: { reach: clear },
  expired: { keys: () => ({ admission: { ttl: "2s" } }), reach: clear },
  admitted: { reach: admit },
  finished: { reach: async (server, subject) => finish(server, await admit(server, subject)) },
  cancelled: { reach: async (server, subject) => decide(server, await clear(server, subject), "cancel") },
  superseded: {
    keys: () => ({ admission: { resources: ["site"], order_by: "subject == 'newer' ? 2 : 1" } }),
    reach: (server, subject) => submit(server, "newer").then(() => submit(server, subject)),
  },
};

for (const [state, answers] of Object.entries(ANSWERS)) {
  test(`every decision has its answer for a handoff that is ${state}`, async (t) => {
    const service = await startService(t);
    service.set("/", "drop");
    const contract = deployWith({ entry: [GREEN], ...WAYS[state].keys?.(`${service.url}/`) });
    const clock = state === "expired" ? new Clock(t) : null;
    const server = await startGate(t, { args: ["--allow-http", service.url], env: clock?.environment }, contract);
    for (const decision of DECISIONS) await WAYS[state].reach(server, decision);
    clock?.advance(3);
    await server.publish({ ...contract, description: "A version to repin to." });

    for (const [i, decision] of DECISIONS.entries()) {
      const before = await eventually(state, async () => (await show(server, `/v1/handoffs?subject=${decision}&state=${state}`)).items[0]);
      const decided = async () => (await receiptKinds(server, before.id)).filter((kind) => kind === "decision").length;
      const count = await decided();
      const reply = await decide(server, before, decision);
      if (answers[i] === NO) {
        const lacksDigest = !before.state_digest && ["approve", "waive"].includes(decision);
        expectStatus(reply, ...(lacksDigest ? [400, "invalid_request"] : [409, "wrong_state"]));
        assert.equal((await show(server, `/v1/handoffs/${before.id}`)).state, state, decision);
        assert.equal(await decided(), count, decision);
      } else if (answers[i] === ROUND) {
        assert.deepEqual([expectStatus(reply, 200).round, reply.body.state], [2, "cleared"]);
      } else {
        assert.equal(expectStatus(reply, 200).state, answers[i], decision);
        assert.equal(await decided(), count + 1, decision);
      }
    }
  });
}

test("a slow check that ends after a cancellation clears nothing", async (t) => {
  const service = await startService(t);
  const server = await startGate(t, { args: ["--allow-http", service.url] }, deployWith(WAYS.checking.keys(`${service.url}/`)));
  const release = service.hold("/");
  const handoff = expectStatus(await WAYS.checking.reach(server, "a"), 202);
  await service.asked("/");
  expectStatus(await decide(server, handoff, "cancel"), 200);
  release();
  await server.restart();
  assert.equal((await show(server, `/v1/handoffs/${handoff.id}`)).state, "cancelled");
});

test("an approval of a file that has changed since is refused", async (t) => {
  const repository = makeRepository(t, { "post.md": "what was read" });
  const server = await startServer(t, { args: ["--workspace", `app=${repository.folder}`] });
  const facts = { post: { kind: "file", workspace: "app", path: "post.md" } };
  await server.publish(deployWith({ facts, entry: [{ id: "there", expr: "facts.post.exists" }], admission: { approvals: 1 } }));
  const handoff = expectStatus(await submit(server, "a"), 202);
  repository.write("post.md", "what nobody read");
  expectStatus(await decide(server, handoff, "approve"), 409, "state_changed");
  const { state, approvals } = await show(server, `/v1/handoffs/${handoff.id}`);
  assert.deepEqual([state, approvals.given], ["rejected", []]);
});

test("approvals that race are each counted once", async (t) => {
  const server = await startGate(t, {}, deployWith({ admission: { approvals: 4 } }));
  const { id, state_digest } = expectStatus(await submit(server, "a"), 202);
  const keys = await Promise.all([1, 2, 3].map(() => server.makeKey({ rights: ["approve"] })));
  const body = { decision: "approve", reason: "Fine.", state_digest };
  const replies = await Promise.all([...keys, ...keys, ...keys].map((key) => server.request("POST", `/v1/handoffs/${id}/decisions`, { key, body })));
  for (const reply of replies) expectStatus(reply, 200);
  const { state, approvals } = await show(server, `/v1/handoffs/${id}`);
  assert.deepEqual([state, approvals.given.length], ["awaiting_approval", 3]);
});
