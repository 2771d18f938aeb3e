// The service on one PostgreSQL server that is set up badly, stops, or becomes a standby.
import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { eventually, expectStatus, handgate, sharedPostgres, startPostgres, startServer, temporaryFolder } from "../harness/index.js";

const contract = (name) => ({ name, from: "builder", to: "deployer", entry: [{ id: "shape", schema: { type: "object" } }] });

function serve(t, db) {
  return handgate(["serve", "--listen", "127.0.0.1:0"], { cwd: temporaryFolder(t), env: { HANDGATE_DB: db } });
}

test("a URL that does not work is explained without its password", async (t) => {
  const { port } = await sharedPostgres();
  const cases = [
    [`postgres://handgate:sesame@127.0.0.1:${port}/absent`, 3, /database "absent" does not exist/],
    [`postgres://handgate:open@sesame@127.0.0.1:${port}/postgres`, 2, /@ as %40/],
    [`postgres://127.0.0.1:sesame/open@127.0.0.1:${port}/postgres`, 2, /\/ as %2F/],
    [`postgres://handgate:sesame%zz@127.0.0.1:${port}/postgres`, 2, /% as %25/],
    ["postgres://127.0.0.1:sesame/postgres", 2, /USER:PASSWORD@HOST/],
    [`postgres://handgate@127.0.0.1:${port}/postgres&password=sesame`, 2, /parameters after a \?/],
    ["mysql://handgate:sesame@127.0.0.1/handgate", 2, /HANDGATE_DB must be a URL that starts with postgres:/],
  ];
  for (const [url, status, cause] of cases) {
    const result = await serve(t, url);
    assert.equal(result.status, status, result.stderr);
    assert.match(result.stderr, cause);
    assert.doesNotMatch(result.stderr + result.stdout, /sesame/);
  }
});

test("a database that cannot hold all text is refused", async (t) => {
  const result = await serve(t, await (await sharedPostgres()).createDatabase("ENCODING 'LATIN1'"));
  assert.equal(result.status, 3);
  assert.match(result.stderr, /its encoding is LATIN1/);
});

test("a plain user's database with a language's order keeps NUL, long subjects and the order of bytes", async (t) => {
  const postgres = await sharedPostgres();
  await postgres.sql("CREATE USER plain");
  const url = await postgres.createDatabase("OWNER plain LOCALE_PROVIDER icu ICU_LOCALE 'en-u-kn'");
  const server = await startServer(t, { db: url.replace("handgate@", "plain@") });
  const names = ["a-10", "a-9", "a".repeat(64)];
  for (const name of names) await server.publish(contract(name));
  const { items } = expectStatus(await server.admin("GET", "/v1/contracts"), 200);
  assert.deepEqual(items.map(({ name }) => name), names);

  const evidence = { text: "a\0b\x7fc0é" };
  const body = { contract: names[2], subject: randomBytes(768).toString("base64url"), evidence };
  const { token } = expectStatus(await server.request("POST", "/v1/handoffs", { body }), 201);
  assert.deepEqual(expectStatus(await server.request("POST", "/v1/admissions", { body: { token } }), 201).evidence, evidence);
});

test("while the database is down or a standby the service is alive and not ready, and then it recovers", async (t) => {
  const postgres = await startPostgres(t);
  const server = await startServer(t, { db: postgres.socketUrlOf("postgres") });
  await server.publish(contract("kept"));
  const expectUnavailable = async () => {
    const { detail } = expectStatus(await server.request("GET", "/readyz"), 503, "store_unavailable");
    assert.ok(!detail.includes(postgres.folder), detail);
    expectStatus(await server.admin("GET", "/v1/contracts/kept"), 503, "store_unavailable");
    expectStatus(await server.request("GET", "/healthz"), 200);
  };

  await postgres.stop();
  await expectUnavailable();
  await server.waitForLog(/cannot connect to the database: connection to server on socket/);
  fs.writeFileSync(path.join(postgres.data, "standby.signal"), "");
  await postgres.start();
  await expectUnavailable();
  await postgres.sql("SELECT pg_promote()");
  await eventually("readiness", async () => (await server.request("GET", "/readyz")).status === 200);
  expectStatus(await server.admin("GET", "/v1/contracts/kept"), 200);
  await server.publish(contract("later"));
});

test("a commit whose wait for the synchronous standby is cancelled gets 503", async (t) => {
  const postgres = await startPostgres(t);
  const server = await startServer(t, { db: postgres.url });
  await server.publish(contract("kept"));
  await postgres.stop();
  await postgres.start({ synchronous_standby_names: "absent", client_min_messages: "error" });
  let reply;
  const body = { contract: "kept", subject: "a", evidence: {} };
  const sent = server.request("POST", "/v1/handoffs", { body }).then((answer) => (reply = answer));
  const cancel = "SELECT pg_cancel_backend(pid) FROM pg_stat_activity WHERE wait_event = 'SyncRep'";
  await Promise.all([sent, eventually("the answer", () => postgres.sql(cancel).then(() => reply))]);
  assert.match(expectStatus(reply, 503, "store_unavailable").detail, /a standby may lack the change/);
});
