import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { Clock, eventually, expectStatus, makeRepository, startServer, temporaryFolder } from "../harness/index.js";
import { admit, decide, erase, expectGone, expectLedgerVerifies, finish, following, MARKER, marked, pass, QUOTING, send, storedIn } from "./erasure-support.js";
import { listAll, receiptKinds, redeem, show, startGate, submit } from "./support.js";

const erasureOf = async (server, { id }) => (await show(server, `/v1/handoffs/${id}`)).erased;
const pruned = (server, handoff) => eventually("the pruning", () => erasureOf(server, handoff));

async function cancelled(server, subject, evidence, more) {
  const handoff = await pass(server, "deploy", subject, evidence, more);
  expectStatus(await decide(server, handoff.id, "cancel"), 200);
  return handoff;
}

test("retention prunes what is over, and never what work still needs", async (t) => {
  const server = await startGate(t, { args: ["--retention", "500ms"] }, QUOTING);
  await server.publish(following("verify", "deploy", "deployer", "tester"));
  await server.publish(following("announce", "verify", "tester", "herald"));
  const rejected = expectStatus(await send(server, "deploy", "rejected", { green: false, note: "" }), 422);
  const admitted = await pass(server, "deploy", "admitted", marked(""));
  await admit(server, admitted);
  const first = await pass(server, "deploy", "chain", marked());
  await admit(server, first);
  const second = await pass(server, "verify", "chain");
  await admit(server, second);
  const third = await pass(server, "announce", "chain");
  const over = await cancelled(server, "over", marked(), { artifacts: { log: { text: MARKER } } });

  assert.equal((await pruned(server, over)).cause, "retention");
  for (const kept of [rejected, admitted, first, second, third]) assert.equal(await erasureOf(server, kept), undefined);
  expectStatus(await decide(server, over.id, "rollback"), 410, "erased");

  await finish(server, (await admit(server, third)).id);
  for (const link of [first, second, third]) await pruned(server, link);
  await eventually("the sweep", async () => (await storedIn(server)).length === 0);
  await expectGone(server);
  for (const kept of [rejected, admitted]) await show(server, `/v1/handoffs/${kept.id}/evidence`);
  await expectLedgerVerifies(t, server);
});

test("retention is off by default, spares the young, and works through a backlog once it is on", async (t) => {
  const repository = makeRepository(t, { "plan.md": "a plan" });
  const args = ["--allow-run", "--workspace", `app=${repository.folder}:rw`, "--idempotency-ttl", "300ms"];
  const server = await startGate(t, { args }, QUOTING);
  await server.publish({
    ...QUOTING,
    name: "tidy",
    facts: { tree: { kind: "git", workspace: "app" }, echo: { kind: "run", workspace: "app", command: ["echo", "${evidence.note}"] } },
    entry: [{ id: "clean", expr: "facts.tree.clean" }],
    repairs: [{ id: "tidy", for: "clean", kind: "quarantine", workspace: "app", glob: "*.tmp" }],
  });
  repository.write("left.tmp", MARKER);
  await decide(server, (await pass(server, "tidy", "a", marked())).id, "cancel");
  const sized = (number) => marked(`${MARKER} ${"x".repeat((number * 37) % 900)}`);
  await Promise.all(Array.from({ length: 130 }, (_, number) => cancelled(server, `old ${number}`, sized(number))));
  const erasedCount = async () => (await listAll(server, "/v1/handoffs")).filter(({ erased }) => erased).length;

  await server.restart({ args: [...args, "--retention", "1h"] });
  // Its answer expires in a round of duties that retention has had too.
  const retry = () => submit(server, "young", { green: true, note: "" }, { headers: { "idempotency-key": "once" } });
  await retry();
  await eventually("the answer to expire", async () => !(await retry()).headers["idempotency-replayed"]);
  assert.equal(await erasedCount(), 0);

  await server.restart({ args: [...args, "--retention", "100ms"] });
  await eventually("the backlog", async () => (await erasedCount()) === 131);
  await server.restart(); // Files are looked at once a minute, and at the start.
  await eventually("the files", async () => (await storedIn(server)).length === 0);
  await eventually("their folder", () => fs.readdirSync(path.join(server.data, "kept")).length === 0);
});

test("a stored answer expires, and the token in it still admits only once", async (t) => {
  const clock = new Clock(t);
  const server = await startGate(t, { args: ["--idempotency-ttl", "700ms"], env: clock.environment }, QUOTING);
  const { token } = await pass(server, "deploy", "a", marked());
  const retry = () => redeem(server, token, { headers: { "idempotency-key": "once" } });
  const first = expectStatus(await retry(), 201);
  assert.deepEqual(expectStatus(await retry(), 201), first);
  clock.advance(1);
  expectStatus(await eventually("the answer to expire", () => retry().then((reply) => reply.status !== 201 && reply)), 409, "token_spent");
});

test("replicas prune at once with one receipt each, and all drop their files after an erasure", async (t) => {
  const repository = makeRepository(t, { "plan.md": "a plan" });
  const keys = path.join(temporaryFolder(t), "signing-keys.json");
  const args = ["--retention", "300ms", "--signing-keys", keys, "--allow-run", "--workspace", `app=${repository.folder}`];
  const first = await startGate(t, { store: "postgres", args }, QUOTING);
  const second = await startServer(t, { db: first.options.db, args });
  const artifacts = { log: { text: MARKER } };
  const old = await Promise.all(Array.from({ length: 20 }, (_, number) => cancelled(first, `old ${number}`, marked(), { artifacts })));
  await eventually("the pruning", async () => (await storedIn(first)).length === 0);
  for (const { id } of old) assert.deepEqual((await receiptKinds(first, id)).filter((kind) => kind === "erased"), ["erased"]);

  await first.publish({ ...QUOTING, name: "run", facts: { echo: { kind: "run", workspace: "app", command: ["echo", "${evidence.note}"] } } });
  const body = { contract: "run", subject: "a", evidence: marked() };
  const { id } = expectStatus(await second.request("POST", "/v1/handoffs", { body, key: first.adminKey }), 201);
  assert.match((await storedIn(second)).join(), /runs\//);
  expectStatus(await erase(first, id), 200);
  await eventually("the other replica's files", async () => (await storedIn(second)).length === 0);
});
