import assert from "node:assert/strict";
import { test } from "node:test";
import { eventually, expectStatus, handgate, makeRepository, startService, temporaryFolder } from "../harness/index.js";
import { admit, answeredBy, decide, erase, expectGone, expectLedgerVerifies, finish, following, MARKER, marked, pass, QUOTING, send, storedIn } from "./erasure-support.js";
import { configure, ENVIRONMENT, HOOK, signed } from "./hook-support.js";
import { deployWith, receiptKinds, recheck, redeem, show, startGate, submit } from "./support.js";

const stateOf = async (server, { id }) => (await show(server, `/v1/handoffs/${id}`)).state;
const once = (key) => ({ headers: { "idempotency-key": key } });

test("an erasure leaves the marker in no answer and no file, and the record whole", async (t) => {
  const service = await startService(t);
  const repository = makeRepository(t, { "plan.md": "a plan" });
  const contract = deployWith({
    facts: {
      issue: { kind: "http", url: `${service.url}/issue`, as: "json" },
      tree: { kind: "git", workspace: "app" },
      echo: { kind: "run", workspace: "app", command: ["echo", "${evidence.note}"] },
    },
    entry: [...QUOTING.entry, { id: "shape", schema: { properties: { inner: { type: "object" } } } }, { id: "clean", expr: "facts.tree.clean" }],
    repairs: [
      { id: "parse", for: "shape", kind: "parse_json" },
      { id: "tidy", for: "clean", kind: "quarantine", workspace: "app", glob: "*.tmp" },
    ],
    admission: { facts: ["issue", "echo"] },
  });
  const server = await startGate(t, { args: ["--allow-http", service.url, "--allow-run", "--workspace", `app=${repository.folder}:rw`] }, contract);
  const seen = { kind: "http", url: `${service.url}/notes/\${upstream.deploy.evidence.note}`, as: "json" };
  await server.publish(following("verify", "deploy", "deployer", "tester", { facts: { seen }, admission: { facts: ["seen"] } }));
  await server.publish(following("announce", "verify", "tester", "herald"));
  service.set(`/notes/${MARKER}`, { body: { of: MARKER } });
  service.set("/issue", { body: { title: `${MARKER} at first` } });

  const artifacts = { log: { text: `${MARKER} ${"long ".repeat(5000)}${MARKER}` }, [MARKER]: { text: "named so" } };
  const { id } = expectStatus(await send(server, "deploy", "a", { green: false, note: MARKER }, { artifacts }), 422);
  expectStatus(await decide(server, id, "return", `drop ${MARKER}`), 200);
  repository.write(`${MARKER}.tmp`, MARKER);
  const body = { contract: "deploy", subject: "a", evidence: { ...marked(), inner: `{"deep": "${MARKER}"}` }, artifacts };
  const retries = [() => server.request("POST", "/v1/handoffs", { body, ...once("submit") })];
  const { token } = expectStatus(await retries[0](), 201);
  expectStatus(await server.request("POST", "/v1/handoffs/preflight", { body, ...once("preflight") }), 200);
  service.set("/issue", { body: { title: `${MARKER} later` } });
  retries.push(() => recheck(server, id, once("recheck")), () => redeem(server, token, once("redeem")));
  assert.equal(expectStatus(await retries[1](), 200).freshness, "drifted");
  const admission = expectStatus(await retries[2](), 201);
  expectStatus(await finish(server, admission.id, "done", `used ${MARKER}`), 200);
  const verify = await pass(server, "verify", "a", { own: "words" });
  const atWork = await admit(server, verify);
  retries.push(() => server.request("POST", "/v1/handoffs", { body: { contract: "announce", subject: "a", evidence: {} }, ...once("announce") }));
  const announce = expectStatus(await retries[3](), 201);
  const copy = expectStatus(await decide(server, id, "rollback"), 200);
  await admit(server, await show(server, `/v1/handoffs/${copy.id}/token`));
  const copyOfCopy = expectStatus(await decide(server, copy.id, "rollback"), 200);

  const places = (await storedIn(server)).join(" ");
  for (const place of [/kept\//, /runs\//, /handgate\.db|events/]) assert.match(places, place);
  const answers = await answeredBy(server);
  for (const part of [`${id}/drift`, `${id}/decisions`, `${verify.id}/evidence`, atWork.id, `${announce.id}/attempts`, `${copyOfCopy.id}/artifacts`])
    assert.ok(answers.some((target) => target.includes(part)), part);
  const stats = await show(server, "/v1/stats");

  const erased = expectStatus(await erase(server, id), 200);
  assert.deepEqual([erased.state, erased.copies, erased.downstream], ["finished", [copy.id, copyOfCopy.id], [verify.id, announce.id]]);
  await expectGone(server);
  assert.deepEqual({ ...(await show(server, "/v1/stats")), since: 0, until: 0 }, { ...stats, since: 0, until: 0 });
  await expectLedgerVerifies(t, server);

  const shown = await show(server, `/v1/handoffs/${id}`);
  assert.deepEqual([shown.erased, shown.decisions], [{ at: erased.erased_at, cause: "admin", reason: "it held a secret" }, []]);
  assert.equal(shown.inherited_state_check.outcome, "repairable");
  assert.deepEqual(await Promise.all([copy, copyOfCopy, announce].map((one) => stateOf(server, one))), ["admitted", "cancelled", "rejected"]);
  assert.deepEqual((await show(server, `/v1/admissions/${atWork.id}`)).evidence, { own: "words" });

  const head = async () => expectStatus(await server.admin("POST", "/v1/ledger/seal"), 200).records;
  const records = await head();
  for (const retry of retries) expectStatus(await retry(), 410, "erased");
  assert.deepEqual(expectStatus(await erase(server, id), 200), erased);
  assert.equal(await head(), records);
  await server.crash();
  await expectGone(server);
});

test("nothing passes on the emptiness that an erasure leaves", async (t) => {
  const lenient = deployWith({ entry: [{ id: "anything", expr: "true" }], admission: { on_abandon: "requeue", resources: ["${subject}"] } });
  const server = await startGate(t, {}, lenient);
  await server.publish(following("verify", "deploy", "deployer", "tester", { admission: { on_abandon: "requeue" } }));
  const wipe = async ({ id }) => expectStatus(await erase(server, id), 200).state;

  const cleared = await pass(server, "deploy", "cleared", marked());
  assert.equal(await wipe(cleared), "cancelled");
  assert.match(expectStatus(await redeem(server, cleared.token), 409, "token_void").detail, /erased/);
  expectStatus(await server.admin("POST", "/v1/inbox/deployer/claim"), 204);
  for (const decision of ["requeue", "rollback", "return", "repin"]) expectStatus(await decide(server, cleared.id, decision), 410, "erased");
  expectStatus(await recheck(server, cleared.id), 410, "erased");
  expectStatus(await server.admin("GET", `/v1/handoffs/${cleared.id}/evidence`), 410, "erased");
  const next = await pass(server, "deploy", "cleared", marked("mended"));
  assert.equal(next.round, 2);

  const admitted = await pass(server, "deploy", "admitted", marked());
  const admission = await admit(server, admitted);
  assert.equal(await wipe(admitted), "admitted");
  expectStatus(await server.admin("POST", `/v1/admissions/${admission.id}/renew`), 200);
  expectStatus(await server.admin("GET", `/v1/admissions/${admission.id}`), 410, "erased");
  assert.match(expectStatus(await send(server, "verify", "admitted"), 410, "erased").detail, /upstream/);
  assert.equal(expectStatus(await finish(server, admission.id, "failed", `choked on ${MARKER}`), 200).state, "finished");

  const below = {};
  for (const subject of ["waits", "works"]) {
    const above = await pass(server, "deploy", subject, marked());
    await admit(server, above);
    below[subject] = await pass(server, "verify", subject);
    if (subject === "works") below.admission = await admit(server, below.works);
    await wipe(above);
  }
  expectStatus(await redeem(server, below.waits.token), 409, "token_void");
  expectStatus(await decide(server, below.waits.id, "requeue"), 410, "erased");
  assert.equal((await receiptKinds(server, below.waits.id)).at(-1), "upstream_erased");
  assert.equal(expectStatus(await finish(server, below.admission.id, "failed"), 200).state, "escalated");
  await admit(server, await pass(server, "deploy", "waits", marked("anew")));
  await admit(server, await pass(server, "verify", "waits"));

  const replayed = expectStatus(await server.admin("POST", "/v1/contracts/deploy/replay", lenient), 200);
  assert.deepEqual([replayed.total, replayed.judged, replayed.erased, replayed.items], [6, 2, 4, []]);
  await expectGone(server);
});

test("bytes that another handoff has stay, also if they are submitted during the erasure", async (t) => {
  const server = await startGate(t, {}, QUOTING);
  const upload = (subject, text) => pass(server, "deploy", subject, marked(""), { artifacts: { log: { text }, twin: { text } } });
  for (let round = 0; round < 6; round++) {
    const text = `${MARKER} ${round}`;
    const first = await upload(`first ${round}`, text);
    const [erased, second] = await Promise.all([erase(server, first.id), new Promise((resolve) => setTimeout(resolve, 3 * round)).then(() => upload(`second ${round}`, text))]);
    expectStatus(erased, 200);
    assert.equal((await server.admin("GET", `/v1/handoffs/${second.id}/artifacts/log`)).text, text);
    const third = await upload(`third ${round}`, text);
    for (const reply of await Promise.all([second, third].map(({ id }) => erase(server, id)))) expectStatus(reply, 200);
  }
  assert.deepEqual(await storedIn(server), []);
});

test("an erasure that races with a redemption and with work downstream leaves no copy", async (t) => {
  const server = await startGate(t, {}, QUOTING);
  await server.publish(following("verify", "deploy", "deployer", "tester"));
  for (let round = 0; round < 5; round++) {
    const { id, token } = await pass(server, "deploy", `redeemed ${round}`, marked());
    const [erased, redeemed] = await Promise.all([erase(server, id), redeem(server, token, once(id))]);
    assert.equal(expectStatus(erased, 200).state, redeemed.status === 201 ? "admitted" : "cancelled");
    if (redeemed.status === 201) assert.deepEqual(redeemed.body.evidence, marked());

    const above = await pass(server, "deploy", `built on ${round}`, marked());
    await admit(server, above);
    const [, below] = await Promise.all([erase(server, above.id), send(server, "verify", `built on ${round}`)]);
    if (below.status === 201) assert.equal(await stateOf(server, below.body), "rejected");
    else expectStatus(below, 410, "erased");
  }
  await expectGone(server);
});

test("a slow check that began before the erasure stores nothing after it", async (t) => {
  const service = await startService(t);
  const repository = makeRepository(t, { "plan.md": "a plan" });
  const slow = { kind: "http", url: `${service.url}/slow` };
  const echo = { kind: "run", workspace: "app", command: ["echo", "${evidence.note}"] };
  const args = ["--allow-http", service.url, "--allow-run", "--workspace", `app=${repository.folder}`];
  const server = await startGate(t, { args }, { ...QUOTING, facts: { slow, echo, last: { kind: "http", url: `${service.url}/last` } } });
  await server.publish(following("verify", "deploy", "deployer", "tester", { facts: { slow } }));

  /** Erases while what `begin` started waits for the service, and gives its result. */
  async function eraseDuring(begin, idOf) {
    const release = service.hold("/slow");
    const asked = service.asked("/slow", service.count("/slow") + 1);
    const result = begin();
    await asked;
    expectStatus(await erase(server, await idOf(result)), 200);
    release();
    return result;
  }
  const deferred = await eraseDuring(() => submit(server, "deferred", marked(), { headers: { prefer: "respond-async" } }), async (reply) => (await reply).body.id);
  await service.asked("/last");
  await eventually("the check to end", async () => (await storedIn(server)).length === 0);
  assert.deepEqual(await receiptKinds(server, deferred.body.id), ["received", "erased"]);

  const cleared = await pass(server, "deploy", "redeemed", marked());
  expectStatus(await eraseDuring(() => redeem(server, cleared.token, once("redeem")), () => cleared.id), 409, "token_void");

  const above = await pass(server, "deploy", "built on", marked());
  await finish(server, (await admit(server, above)).id);
  expectStatus(await eraseDuring(() => send(server, "verify", "built on"), () => above.id), 410, "erased");
  await expectGone(server);
});

test("what a webhook's delivery quotes goes too", async (t) => {
  const hook = { ...HOOK, evidence: "payload.run.green ? payload.run : payload.run[payload.run.note]" };
  const server = await startGate(t, { args: configure(t, { ci: hook }), env: ENVIRONMENT }, QUOTING);
  const deliver = (run) => server.request("POST", "/v1/hooks/ci", signed({ sha: "a", run }));
  await deliver(marked());
  await deliver({ green: false, note: MARKER });
  assert.ok((await answeredBy(server, ["/v1/hooks/ci/deliveries"])).includes("/v1/hooks/ci/deliveries"));
  expectStatus(await erase(server, (await show(server, "/v1/handoffs")).items[0].id), 200);
  await expectGone(server, ["/v1/hooks/ci/deliveries"]);
});

test("the command line erases, and says what is erased", async (t) => {
  const server = await startGate(t, {}, QUOTING);
  const env = server.clientEnvironment();
  const { id } = await pass(server, "deploy", "a", marked());
  assert.equal((await handgate(["erase", id], { env })).status, 2);
  expectStatus(await server.admin("POST", `/v1/handoffs/${id}/erase`, {}), 400, "invalid_request");
  expectStatus(await erase(server, "no-such-id"), 404, "not_found");
  assert.equal(await stateOf(server, { id }), "cleared");

  assert.deepEqual(await handgate(["erase", id, "--reason", "a leak"], { env }), { status: 0, stdout: `erased: handoff ${id}, which is cancelled\n`, stderr: "" });
  const shown = await handgate(["status", id], { env });
  assert.equal(shown.status, 1);
  assert.match(shown.stdout, /its evidence was erased at \S+, by admin/);
  const replayed = await handgate(["replay", "draft.json"], { env, cwd: temporaryFolder(t, { "draft.json": QUOTING }) });
  assert.equal(replayed.status, 0, replayed.stderr);
  assert.match(replayed.stdout, /not judged: 1 attempt whose evidence.* is erased/);
});
