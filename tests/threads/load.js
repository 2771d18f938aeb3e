// A mixed load for scripts/check-threads. The harness fails it on any report of a sanitizer.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { makeLiveWorld } from "../faults/live-world.js";
import { expectSoundLedger } from "../faults/ledger.js";
import { eventually, expectStatus, projectPath, startPostgres, startServer, temporaryFolder } from "../harness/index.js";
import { ENVIRONMENT, HOOK, post, signed } from "../service/hook-support.js";
import { deployWith, redeem } from "../service/support.js";

const SECONDS = Number(process.env.LOAD_SECONDS ?? 10);
const TSAN_OPTIONS = `second_deadlock_stack=1 suppressions=${projectPath("tests/threads/suppressions.txt")}`;
const GREEN = { green: true };

const submit = (server, contract, subject, evidence = GREEN, headers = {}) => server.request("POST", "/v1/handoffs", { headers, body: { contract, subject, evidence } });

/** One step of each kind of caller. `id` is new each time. */
function callers(world, folder) {
  const live = world.contracts.map(({ name }) => [name, async (server, id) => expectStatus(await redeem(server, expectStatus(await submit(server, name, id), 201).token), 201)]);
  return {
    ...Object.fromEntries(live),
    async race(server, id, other) {
      const { token } = expectStatus(await submit(server, "deploy", id, GREEN, { "idempotency-key": id }), 201);
      const replies = await Promise.all([server, other, server].map((each) => redeem(each, token)));
      assert.deepEqual(replies.map(({ status }) => status).sort(), [201, 409, 409], replies.map(({ text }) => text).join(""));
    },
    async poll(server) {
      const reply = await server.request("POST", "/v1/inbox/worker/claim?wait=1");
      if (reply.status === 204) return;
      const finished = await server.request("POST", `/v1/admissions/${expectStatus(reply, 201).id}/finish`, { body: { outcome: "done" } });
      assert.ok([200, 409].includes(finished.status), finished.text);
    },
    async idle(server) {
      expectStatus(await server.request("POST", "/v1/inbox/nobody/claim?wait=1"), 204);
    },
    queue: async (server, id) => expectStatus(await submit(server, "queue", id), 201),
    large: async (server, id) => expectStatus(await submit(server, "deploy", id, { green: false, padding: "x".repeat(100_000) }), 422),
    later: async (server, id) => expectStatus(await submit(server, "http", id, GREEN, { prefer: "respond-async" }), 202),
    hook: async (server, id) => expectStatus(await post(server, signed({ sha: id, run: GREEN })), 200),
    async read(server) {
      for (const target of ["/metrics", "/readyz", "/v1/stats", "/v1/ledger", "/v1/handoffs?limit=5", "/.well-known/jwks.json"]) expectStatus(await server.admin("GET", target), 200);
    },
    async operate(server, id) {
      fs.writeFileSync(path.join(folder, `${id}.json`), JSON.stringify(deployWith({ name: id })));
      await server.reload();
      expectStatus(await server.admin("POST", "/v1/signing-keys/rotate"), 200);
      await sleep(1000);
    },
  };
}

async function load(t, count, storeOptions) {
  const [world, contracts] = [await makeLiveWorld(t), temporaryFolder(t)];
  const notify = [{ url: `${world.service.url}/news`, events: ["cleared", "admitted"], secret: { env: "SECRET" } }];
  const shared = temporaryFolder(t, { "handgate.json": { hooks: { ci: HOOK }, notify } });
  const args = [...world.args, "--config", path.join(shared, "handgate.json"), "--signing-keys", path.join(shared, "keys.json"), "--watchdog", "1s", "--log-requests"];
  const servers = [];
  while (servers.length < count) servers.push(await startServer(t, { ...storeOptions, contracts, args, env: { ...ENVIRONMENT, TSAN_OPTIONS } }));
  for (const other of servers.slice(1)) fs.copyFileSync(path.join(servers[0].data, "admin.key"), path.join(other.data, "admin.key"));
  const queue = deployWith({ name: "queue", to: "worker", admission: { ttl: "2s", lease: "1s" } });
  for (const contract of [deployWith({}), queue, ...world.contracts]) await servers[0].publish(contract);

  let isStopping = false;
  const steps = {};
  const loops = Object.entries(callers(world, contracts)).map(async ([name, step]) => {
    for (let n = 0; !isStopping; steps[name] = ++n) {
      await step(servers[n % count], `${name}-${n}`, servers[(n + 1) % count]).catch((error) => {
        if (!isStopping) throw new Error(`${name}: ${error.message}`);
      });
    }
  });
  const all = Promise.all(loops);
  const enough = sleep(SECONDS * 1000).then(() => eventually("a step by each kind of caller", () => isStopping || Object.keys(steps).length === loops.length));
  await Promise.race([all, enough]).finally(() => (isStopping = true));
  t.diagnostic(JSON.stringify(steps));
  await Promise.all(servers.map((server) => server.stop())); // with requests under way
  await all;
  assert.ok(world.service.count("/news") > 0);
  await servers[0].start();
  await expectSoundLedger(t, servers[0]);
}

test("one server on SQLite", (t) => load(t, 1, {}));
test("two replicas on PostgreSQL", async (t) => load(t, 2, { db: await (await startPostgres(t)).createDatabase() }));
