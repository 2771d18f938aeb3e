import assert from "node:assert/strict";
import fs from "node:fs";
import { describe, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { eventually, expectStatus, startPostgres, temporaryFolder, times } from "../harness/index.js";
import { DEPLOY, clear, deployWith, listAll, receiptKinds, redeem, submit } from "../service/support.js";
import { startRelay } from "./relay.js";
import { expectUnavailable, newDatabase, startReplicas, verifiedReceipts } from "./support.js";

const ready = (server) => eventually("readiness", async () => (await server.request("GET", "/readyz")).status === 200);
const keyed = (key) => ({ headers: { "idempotency-key": key } });

/** The first reaches the database through a relay, and the second directly. */
async function startPair(t, { contract = DEPLOY, args } = {}) {
  const db = await newDatabase();
  const relay = await startRelay(t, db);
  const [relayed, direct] = await startReplicas(t, [{ db: relay.url, args }, {}], { db });
  await relayed.publish(contract);
  return { relay, relayed, direct };
}

/** Sends it again, as a client should, for as long as the answer is 503. */
function persist(request, onRefusal) {
  return eventually("an answer", async () => {
    const reply = await request();
    if (reply.status !== 503) return reply;
    expectUnavailable(reply);
    onRefusal?.();
    await sleep(20);
    return false;
  });
}

// Most of their time is spent waiting.
describe("outages", { concurrency: 3 }, () => {
  test("a database that hangs gives 503, leaves /healthz alone, and is used again when it answers", async (t) => {
    const { relay, relayed } = await startPair(t);
    const { token } = await clear(relayed, "before");
    relay.freeze();
    let answered = 0;
    const stuck = times(60, (i) => submit(relayed, `during-${i}`).finally(() => answered++));
    expectStatus(await relayed.request("GET", "/healthz"), 200);
    expectStatus(await relayed.request("GET", "/.well-known/jwks.json"), 200);
    assert.equal(answered, 0);
    expectUnavailable(await relayed.request("GET", "/readyz"));
    (await stuck).forEach(expectUnavailable);
    relay.thaw();
    await ready(relayed);
    expectStatus(await persist(() => redeem(relayed, token)), 201);
    assert.equal((await listAll(relayed, "/v1/handoffs")).length, 1);
  });

  test("a database that is restarted and killed under load loses no answer, and admits nothing twice", async (t) => {
    const postgres = await startPostgres(t);
    const replicas = await startReplicas(t, 3, { db: postgres.url });
    await replicas[0].publish(DEPLOY);
    const admitted = [];
    let refusals = 0;
    let isOver = false;
    const load = times(6, async (worker) => {
      let turn = worker;
      const insist = async (send) => expectStatus(await persist(() => send(replicas[turn++ % 3]), () => refusals++), 201);
      for (let i = 0; !isOver; i++) {
        const { token } = await insist((server) => submit(server, `${worker}-${i}`));
        admitted.push((await insist((server) => redeem(server, token, keyed(`${worker}-${i}`)))).id);
      }
    });
    const progress = (goal = admitted.length + 12) => Promise.race([load, eventually("progress", () => admitted.length >= goal)]);
    const kill = async () => {
      process.kill(Number(await postgres.sql("SELECT pid FROM pg_stat_activity WHERE backend_type = 'walwriter'")), "SIGKILL");
      await eventually("the crash", () => postgres.log.includes("terminating any other active server processes"));
      await postgres.stop("immediate");
    };
    try {
      for (const stop of [() => postgres.stop("fast"), kill]) {
        await progress();
        const before = refusals;
        await stop();
        await eventually("a refusal", () => refusals > before);
        for (const replica of replicas) {
          await eventually("unreadiness", async () => (await replica.request("GET", "/readyz")).status === 503);
          expectStatus(await replica.request("GET", "/healthz"), 200);
        }
        await postgres.start();
        await Promise.all(replicas.map(ready));
      }
      await progress();
    } finally {
      isOver = true;
    }
    await load;
    const receipts = (await verifiedReceipts(t, replicas[1])).filter(({ kind }) => kind === "admission");
    assert.deepEqual(receipts.map(({ admission }) => admission).sort(), admitted.sort());
    assert.equal(new Set(receipts.map(({ subject }) => subject)).size, admitted.length);
  });

  test("a long poll wakes for work on another replica, also across a restart of the database", async (t) => {
    const postgres = await startPostgres(t);
    const [a, b] = await startReplicas(t, 2, { db: postgres.url });
    await a.publish(DEPLOY);
    // Polls also look again by themselves, every six seconds. That alone would not serve all these within their wait.
    const wakeInTurn = async (name) => {
      const subjects = Array.from({ length: 6 }, (_, i) => `${name}${i}`);
      const last = b.request("GET", `/v1/inbox/deployer?wait=20&subject=${name}-last`);
      for (const subject of subjects) {
        const polled = b.request("GET", `/v1/inbox/deployer?wait=20&subject=${subject}`);
        await sleep(50);
        await clear(a, subject);
        assert.equal(expectStatus(await polled, 200).items.length, 1);
      }
      await clear(a, `${name}-last`);
      assert.equal(expectStatus(await last, 200).items.length, 1);
    };
    await wakeInTurn("before");
    const claim = persist(() => b.request("POST", "/v1/inbox/deployer/claim?wait=50&subject=across"));
    await postgres.restart("immediate");
    await Promise.all([a, b].map(ready));
    const { id } = expectStatus(await persist(() => submit(a, "across")), 201);
    assert.equal(expectStatus(await claim, 201).handoff, id);
    await wakeInTurn("after");
  });

  test("a connection that is lost around COMMIT gives 503, and a retry the right answer", async (t) => {
    const { relay, relayed, direct } = await startPair(t);
    const spoil = async (how, mark, send) => {
      const caught = relay.catch(mark);
      const reply = send(relayed);
      await (await caught)[how]();
      expectUnavailable(await reply);
    };
    for (const how of ["cut", "passAndCut"]) {
      for (const hasKey of [false, true]) {
        const subject = `${how}-${hasKey}`;
        const isStored = how === "passAndCut";
        const options = (step) => (hasKey ? keyed(`${subject}-${step}`) : {});
        const submitTo = (server) => submit(server, subject, undefined, options("submit"));
        await spoil(how, subject, submitTo);
        assert.equal((await direct.admin("GET", `/v1/handoffs?subject=${subject}`)).body.items.length, Number(isStored));
        const { id, token, attempt } = expectStatus(await submitTo(direct), 201);
        assert.equal(attempt, 1);

        await ready(relayed);
        const redeemAt = (server) => redeem(server, token, options("redeem"));
        await spoil(how, subject, redeemAt);
        const retry = await persist(() => redeemAt(relayed));
        if (isStored && !hasKey) expectStatus(retry, 409, "token_spent");
        else assert.equal(expectStatus(retry, 201).handoff, id);
        assert.deepEqual((await receiptKinds(direct, id)).filter((kind) => kind === "admission"), ["admission"]);
      }
    }
  });

  test("a COMMIT that arrives after its 503 admits once, and wakes a reader", async (t) => {
    const { relay, relayed, direct } = await startPair(t);
    const delay = async (send) => {
      const caught = relay.catch("belated");
      const reply = send();
      const commit = await caught;
      commit.cutClient();
      expectUnavailable(await reply);
      return commit;
    };
    const polled = direct.request("GET", "/v1/inbox/deployer?wait=50");
    await (await delay(() => submit(relayed, "belated"))).passLate();
    const [{ token }] = expectStatus(await polled, 200).items;

    const commit = await delay(() => redeem(relayed, token, keyed("once")));
    const retry = redeem(direct, token, keyed("once"));
    await sleep(100);
    await commit.passLate();
    expectStatus(await retry, 201);
    assert.equal((await retry).headers["idempotency-replayed"], "true");
  });

  test("workspace repairs stay if their COMMIT arrives late, and go if it never does", async (t) => {
    const folder = temporaryFolder(t, { "arrives.old": "", "lost.old": "" });
    const contract = deployWith({
      facts: { record: { kind: "file", workspace: "app", path: "${subject}.md" } },
      entry: [{ id: "recorded", expr: "facts.record.exists" }],
      repairs: [{ id: "name", for: "recorded", kind: "rename_file", workspace: "app", from: "${subject}.old", to: "${subject}.md" }],
    });
    const { relay, relayed, direct } = await startPair(t, { contract, args: ["--workspace", `app=${folder}:rw`] });
    for (const subject of ["arrives", "lost"]) {
      const caught = relay.catch(subject);
      const reply = submit(relayed, subject);
      const commit = await caught;
      commit[subject === "lost" ? "cut" : "cutClient"]();
      if (subject === "arrives") await sleep(300).then(commit.passLate);
      expectUnavailable(await reply);
      await eventually("the journal to be settled", () => fs.readdirSync(`${relayed.data}/journal`).length === 0);
    }
    assert.deepEqual(fs.readdirSync(folder).sort(), ["arrives.md", "lost.old"]);
    assert.deepEqual((await listAll(direct, "/v1/handoffs")).map(({ subject }) => subject), ["arrives"]);
  });

  test("a decision is made again if another replica changes what it relied on", async (t) => {
    const { relay, relayed, direct } = await startPair(t);
    const overtake = async (mark, slow, quick) => {
      const caught = relay.catch(mark, { at: "start" });
      const reply = slow();
      const transaction = await caught;
      await quick();
      transaction.pass();
      return reply;
    };
    const inParts = deployWith({ subject: ["overtaken"] });
    const publication = await overtake("overtaken", () => relayed.admin("POST", "/v1/contracts?reason=parts", inParts), () => clear(direct, "first"));
    assert.match(expectStatus(publication, 400, "invalid_contract").detail, /has handoffs/);

    const ranked = deployWith({ admission: { resources: ["prod"], order_by: "evidence.build" } });
    expectStatus(await direct.admin("POST", "/v1/contracts?reason=order", ranked), 201);
    for (const build of [1, 3]) {
      const older = () => submit(relayed, `older-${build}`, { green: true, build });
      const reply = await overtake("older-", older, () => clear(direct, `newer-${build}`, { green: true, build: build + 1 }));
      assert.deepEqual([reply.status, reply.body.token], [422, undefined]);
    }

    const retire = async () => expectStatus(await direct.admin("POST", "/v1/contracts/deploy/retire"), 200);
    expectStatus(await overtake("belated", () => submit(relayed, "belated", { green: true, build: 9 }), retire), 409, "contract_retired");
  });
});
