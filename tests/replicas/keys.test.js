import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { expectStatus, handgate, sharedPostgres, startServer, temporaryFolder } from "../harness/index.js";
import { DEPLOY, clear, listAll, redeem, submit } from "../service/support.js";
import { expectUnavailable, hasAdminKey, newDatabase, refusedStart, startReplicas, verifiedReceipts } from "./support.js";

const signerOf = (token) => JSON.parse(Buffer.from(token.split(".")[0], "base64url")).kid;
const rotate = (server) => server.admin("POST", "/v1/signing-keys/rotate");
const publicKeys = async (server) => (await server.request("GET", "/.well-known/jwks.json")).body.keys.map(({ kid }) => kid);

async function addSigningKey(file) {
  const result = await handgate(["keys", "add-signing", file]);
  assert.equal(result.status, 0, result.stderr);
  return result.stdout.match(/^added: (\S+)\n$/)[1];
}

test("three first starts at once make one signing key and one admin key, and rotations hold on all", async (t) => {
  const replicas = await startReplicas(t, 3);
  const [a, b, c] = replicas;
  const [owner, ...others] = replicas.filter(hasAdminKey);
  assert.equal(others.length, 0);
  assert.equal((await listAll(a, "/v1/keys")).length, 1);
  for (const replica of replicas.filter((one) => one !== owner)) {
    assert.ok(replica.log.includes(`there is no ${replica.data}/admin.key: the first admin key was written to ${owner.data}/admin.key on the host`), replica.log);
  }
  const first = await publicKeys(a);
  assert.deepEqual([first.length, await publicKeys(b), await publicKeys(c)], [1, first, first]);

  await a.publish(DEPLOY);
  const before = await clear(a, "before");
  const [{ kid }] = expectStatus(await rotate(a), 200).keys;
  const after = await clear(a, "after");
  assert.deepEqual([signerOf(before.token), signerOf(after.token)], [first[0], kid]);
  assert.equal((await c.admin("GET", `/v1/handoffs/${after.id}/token`)).body.token, after.token);
  for (const { token } of [after, before]) expectStatus(await redeem(b, token), 201);

  for (const reply of await Promise.all(replicas.map(rotate))) expectStatus(reply, 200);
  const signers = await Promise.all(replicas.map(async (replica, i) => signerOf((await clear(replica, `last-${i}`)).token)));
  assert.equal(new Set(signers).size, 1);
  assert.ok(![...first, kid].includes(signers[0]));
  await verifiedReceipts(t, c);
});

test("a replica whose key file is not the database's does not start", async (t) => {
  const replicas = await startReplicas(t, 1);
  const other = path.join(temporaryFolder(t), "other.json");
  const missing = await refusedStart(t, ["--db", replicas.db]);
  assert.equal(missing.status, 3);
  assert.match(missing.stderr, /signing-keys.json is missing: give every replica the same file with --signing-keys/);
  assert.deepEqual(fs.readdirSync(missing.data), []);
  const kid = await addSigningKey(other);
  assert.match((await refusedStart(t, ["--db", replicas.db, "--signing-keys", other])).stderr, /other.json does not hold it/);

  // The documented way on when the file is lost for good.
  await replicas[0].stop();
  await (await sharedPostgres()).sql("DELETE FROM agreements WHERE name = 'signing key'", replicas.db);
  await replicas[0].start({ args: ["--signing-keys", other] });
  assert.deepEqual(await publicKeys(replicas[0]), [kid]);
});

test("a key file that contracts could read is refused", async (t) => {
  const folder = temporaryFolder(t);
  const { status, stderr } = await refusedStart(t, ["--workspace", `app=${folder}`, "--signing-keys", path.join(folder, "keys.json")]);
  assert.equal(status, 2);
  assert.match(stderr, /lies where contracts can read it/);
});

test("read-only copies are rotated in two steps, and a replica that lags says 503 until it has the key", async (t) => {
  const db = await newDatabase();
  const [source, ...copies] = [0, 1, 2].map(() => path.join(temporaryFolder(t), "keys.json"));
  const mount = (copy) => {
    fs.writeFileSync(`${copy}.next`, `\ufeff${fs.readFileSync(source, "utf8").replaceAll("\n", "\r\n")}`, { mode: 0o400 });
    fs.renameSync(`${copy}.next`, copy);
  };
  const old = await addSigningKey(source);
  copies.forEach(mount);
  const [a, b] = await Promise.all(copies.map((copy) => startServer(t, { db, args: ["--signing-keys", copy] })));
  const key = [a, b].find(hasAdminKey).adminKey;
  const rotateOn = (server) => server.request("POST", "/v1/signing-keys/rotate", { key });
  await [a, b].find(hasAdminKey).publish(DEPLOY);
  assert.match(expectStatus(await rotateOn(a), 409, "wrong_state").detail, /keys add-signing/);

  const next = await addSigningKey(source);
  mount(copies[0]);
  assert.deepEqual(await publicKeys(a), [next, old]);
  assert.equal(signerOf((await clear(a, "staged")).token), old);

  expectStatus(await rotateOn(a), 200);
  const { id, token } = await clear(a, "rotated");
  assert.equal(signerOf(token), next);
  expectUnavailable(await redeem(b, token));
  expectUnavailable(await submit(b, "lagging"));
  expectUnavailable(await b.request("GET", `/v1/handoffs/${id}/token`));
  expectUnavailable(await b.request("GET", "/readyz"));
  mount(copies[1]);
  expectStatus(await redeem(b, token), 201);
  expectStatus(await b.request("GET", "/readyz"), 200);
  expectStatus(await redeem(b, `${token.slice(0, -8)}AAAAAAAA`), 401, "invalid_token");
  for (const copy of copies) assert.deepEqual(fs.readdirSync(path.dirname(copy)), ["keys.json"]);
});

test("keys that are added to one file at once are all kept", async (t) => {
  const file = path.join(temporaryFolder(t), "keys.json");
  await Promise.all([1, 2, 3, 4].map(() => addSigningKey(file)));
  assert.equal(new Set(JSON.parse(fs.readFileSync(file)).keys.map(({ x }) => x)).size, 4);
  assert.equal(fs.statSync(file).mode & 0o777, 0o600);
});

for (const store of ["sqlite", "postgres"]) {
  test(`whoever has the ${store} store gets an admin key back while the server runs`, async (t) => {
    const server = await startServer(t, { store });
    const place = server.options.db ? ["--db", server.options.db] : ["--data", server.data];
    const lost = server.adminKey;
    const { status, stdout, stderr } = await handgate(["keys", "recover-admin", ...place]);
    assert.equal(status, 0, stderr);
    const key = stdout.trim();
    const { items } = expectStatus(await server.request("GET", "/v1/keys", { key }), 200);
    assert.deepEqual(items.map(({ name }) => name), ["admin", "recovered-admin"]);
    expectStatus(await server.request("DELETE", `/v1/keys/${items[0].id}`, { key }), 200);
    expectStatus(await server.request("GET", "/v1/keys", { key: lost }), 401);
  });
}

test("no admin key is recovered where no server has been", async (t) => {
  const empty = temporaryFolder(t);
  for (const place of [["--data", empty], ["--db", await newDatabase()]]) {
    const { status, stderr } = await handgate(["keys", "recover-admin", ...place]);
    assert.equal(status, 2);
    assert.match(stderr, /no Handgate has started/);
  }
  assert.deepEqual(fs.readdirSync(empty), []);
});
