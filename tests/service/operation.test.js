// Settings, the data folder and the contracts folder.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import * as jose from "jose";
import { expectStatus, handgate, startServer, temporaryFolder } from "../harness/index.js";
import { clear, DEPLOY, listAll, redeem, startGate, submit } from "./support.js";

/** Runs a server that is expected not to start. */
function failToServe(t, args, env) {
  return handgate(["serve", "--listen", "127.0.0.1:0", ...args], { env, cwd: temporaryFolder(t) });
}

const versions = async (server) => (await listAll(server, "/v1/contracts")).map(({ name, version }) => `${name} ${version}`);

test("a flag beats a variable, which beats the configuration file, which beats the default", async (t) => {
  const config = ["--config", path.join(temporaryFolder(t, { "handgate.yaml": "issuer: file\n" }), "handgate.yaml")];
  const env = { HANDGATE_ISSUER: "variable" };
  const server = await startGate(t);
  const starts = { handgate: {}, file: { args: config }, variable: { env }, flag: { args: [...config, "--issuer", "flag"] } };
  for (const [issuer, changes] of Object.entries(starts)) {
    await server.restart(changes);
    assert.equal(jose.decodeJwt((await clear(server, issuer)).token).iss, issuer);
  }
});

test("a server can be set up by variables and a file alone", async (t) => {
  const folder = temporaryFolder(t, { "handgate.yaml": "listen: 127.0.0.1:0\nrequire_keys: true\nmax_body: 1KiB\n" });
  const data = path.join(folder, "elsewhere");
  const env = { HANDGATE_CONFIG: path.join(folder, "handgate.yaml"), HANDGATE_DATA: data };
  const server = await startServer(t, { bare: true, data, env });
  expectStatus(await server.request("GET", "/v1/handoffs"), 401);
  expectStatus(await server.admin("POST", "/v1/contracts", " ".repeat(1025)), 413);
});

test("a bad setting stops the start, and is named", async (t) => {
  const file = path.join(temporaryFolder(t, { "handgate.yaml": "issuer: x\nrequire_key: true\n" }), "handgate.yaml");
  const cases = [
    [["--max-body", "lots"], {}, /max-body/],
    [[], { HANDGATE_REQUEST_TIMEOUT: "soon" }, /HANDGATE_REQUEST_TIMEOUT/],
    [[], { HANDGATE_REQUIRE_KEYS: "maybe" }, /HANDGATE_REQUIRE_KEYS/],
    [["--config", file], {}, /handgate\.yaml:2:.*require_keys/],
    [["--config", `${file}.missing`], {}, /handgate\.yaml\.missing/],
  ];
  for (const [args, env, message] of cases) {
    const { status, stderr } = await failToServe(t, args, env);
    assert.match(stderr, message);
    assert.equal(status, 2, stderr);
  }
});

test("keyless mode says so at the start, and only while it is on", async (t) => {
  const server = await startServer(t);
  assert.match(server.log, /keyless/i);
  await server.makeKey({ roles: ["builder"] });
  await server.restart();
  assert.doesNotMatch(server.log, /keyless/i);
});

test("the data folder is private to its owner", async (t) => {
  const server = await startGate(t);
  await clear(server, "a");
  const names = fs.readdirSync(server.data);
  for (const name of ["admin.key", "signing-keys.json", "handgate.db"]) assert.ok(names.includes(name), name);
  for (const name of [".", ...names]) assert.equal(fs.statSync(path.join(server.data, name)).mode & 0o077, 0, name);
});

test("an admin key that the operator wrote works however an editor saved it", async (t) => {
  const key = "a-key-of-the-operator-s-own-choosing";
  for (const saved of [key, `\ufeff${key}\r\n`, ` ${key} \n`, Buffer.from(`\ufeff${key}\r\n`, "utf16le")]) {
    const server = await startServer(t, { data: temporaryFolder(t, { "admin.key": saved }) });
    expectStatus(await server.request("GET", "/v1/keys", { key }), 200);
  }
});

test("no key is stored, and no key or token is logged", async (t) => {
  const server = await startGate(t);
  const key = await server.makeKey({ roles: ["builder", "deployer"] });
  const { token } = expectStatus(await submit(server, "a", undefined, { key }), 201);
  expectStatus(await redeem(server, token, { key: `${key}x` }), 401);
  expectStatus(await redeem(server, token, { key }), 201);
  await server.stop();

  for (const secret of [key, server.adminKey, token]) assert.ok(!server.log.includes(secret));
  for (const name of fs.readdirSync(server.data).filter((file) => file !== "admin.key")) {
    const bytes = fs.readFileSync(path.join(server.data, name));
    assert.ok(!bytes.includes(key) && !bytes.includes(server.adminKey), name);
  }
});

test("a second server on the folder, or on the port, is refused and does no harm", async (t) => {
  const server = await startGate(t);
  const second = await failToServe(t, ["--data", server.data]);
  assert.equal(second.status, 3);
  assert.ok(second.stderr.includes(server.data), second.stderr);

  const address = new URL(server.url).host;
  const third = await handgate(["serve", "--listen", address], { cwd: temporaryFolder(t) });
  assert.equal(third.status, 3);
  assert.ok(third.stderr.includes(address), third.stderr);
  await clear(server, "a");
});

test("the contracts folder is published at the start and again on SIGHUP", async (t) => {
  const contracts = temporaryFolder(t, {
    "deploy.json": DEPLOY,
    "evidence.schema.json": { type: "object" },
    "deploy.test.yaml": "cases: []\n",
    "README.md": "Not a contract.\n",
  });
  const write = (name, text) => fs.writeFileSync(path.join(contracts, name), text);
  const server = await startServer(t, { contracts });
  await server.restart();
  assert.deepEqual(await versions(server), ["deploy 1"]);

  write("deploy.json", JSON.stringify({ ...DEPLOY, entry: [...DEPLOY.entry, { id: "signed", expr: "evidence.signed" }] }));
  write("review.yaml", "name: review\nfrom: a\nto: b\nentry: [{id: shape, schema: {$file: evidence.schema.json}}]\n");
  await server.reload();
  assert.deepEqual(await versions(server), ["deploy 2", "review 1"]);
  expectStatus(await submit(server, "a"), 422);

  write("review.yaml", "name: review\nfrom: a\nto: b\nentyr: []\n");
  assert.match(await server.reload(), /review\.yaml:4:1/);
  assert.deepEqual(await versions(server), ["deploy 2", "review 1"]);
});

test("a bad contract in the folder stops the start", async (t) => {
  const contracts = temporaryFolder(t, { "review.yaml": "name: review\nfrom: a\nto: b\nentyr: []\n" });
  const { status, stderr } = await failToServe(t, ["--contracts", contracts]);
  assert.match(stderr, /review\.yaml:4:1.*entry/);
  assert.equal(status, 2);
});

test("two files with one contract name stop the start", async (t) => {
  const contracts = temporaryFolder(t, { "one.json": DEPLOY, "two.json": { ...DEPLOY, description: "Another." } });
  const { status, stderr } = await failToServe(t, ["--contracts", contracts]);
  assert.match(stderr, /two\.json/);
  assert.equal(status, 2);
});

test("SIGHUP without a contracts folder does no harm", async (t) => {
  const server = await startGate(t);
  server.signal("SIGHUP");
  await clear(server, "a");
});

test("a contract that is published over HTTP cannot name a file of the server's", async (t) => {
  const file = path.join(temporaryFolder(t, { "schema.json": { type: "object" } }), "schema.json");
  const server = await startServer(t);
  const contract = { ...DEPLOY, entry: [{ id: "shape", schema: { $file: file } }] };
  expectStatus(await server.admin("POST", "/v1/contracts", contract), 400, "invalid_contract");
});
