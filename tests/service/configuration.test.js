// A bad configuration stops the start, says where and why, and leaves nothing behind.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { handgate, startServer, temporaryFolder } from "../harness/index.js";
import { clear, startGate } from "./support.js";

async function expectRefused(t, { file = "", args = [], env }, message) {
  const cwd = temporaryFolder(t, { "c.yaml": file });
  const { status, stderr } = await handgate(["serve", "--config", "c.yaml", ...args], {
    cwd,
    env: { HANDGATE_LISTEN: "127.0.0.1:0", ...env },
  });
  assert.match(stderr, message);
  assert.deepEqual([status, fs.readdirSync(cwd)], [2, ["c.yaml"]], stderr);
}

test("a mistake in the file is named with its line", async (t) => {
  const cases = [
    ["workspace:\n  - a=.\n  - b\n", /c\.yaml:3:5: workspace: .*NAME=DIR/],
    ["workspace: [a=., a=.]\n", /c\.yaml:1:18: workspace: .*named twice/],
    ["workspace: {a: .}\n", /c\.yaml:1:1: workspace must be NAME=DIR/],
    ["allow_http:\n  - https://a.example/\n  - ftp://a.example/\n", /c\.yaml:3:5: allow_http: cannot allow/],
    ["run_folder: missing\n", /c\.yaml:1:1: run_folder: .*No such file/],
    ["contracts: missing\n", /c\.yaml:1:1: contracts must be a folder/],
    ["hook: {}\n", /c\.yaml:1:1: .*did you mean "hooks"/],
    ["notfy: []\n", /did you mean "notify"/],
    ["credential: {}\n", /did you mean "credentials"/],
    ["credentials:\n  a: {prefix: 'https://a.example/', header: A, value: {env: UNSET_SECRET}}\n", /c\.yaml:2:3: .*UNSET_SECRET/],
    ["listen:\n  - 127.0.0.1:0\n  - 7411\n", /c\.yaml:3:5: listen must be an address/],
    ["hooks: 5\n", /c\.yaml:1:\d+: .*hooks/],
    ["notify: 5\n", /c\.yaml:1:\d+: .*notify/],
    ["listen: []\n", /c\.yaml:1:1: listen /],
    ["\ntls_cert: cert.pem\n", /c\.yaml:2:1: tls_cert needs --tls-key/],
    ["\ntls_cert: cert.pem\ntls_key: c.yaml\n", /c\.yaml:2:1: tls_cert: .*No such file/],
    ["tls_cert: c.yaml\ntls_key: key.pem\n", /c\.yaml:2:1: tls_key: .*No such file/],
    ["tls_key: c.yaml\ntls_cert: c.yaml\n", /c\.yaml:2:1: tls_cert: .*holds no certificate/],
    ["public_url: https://me:secret@a.example\n", /c\.yaml:1:1: public_url must be .*; found one with @ or \?\n$/],
    ["socket_group: no such group\n", /c\.yaml:1:1: socket_group must be/],
    ["max_body:\n", /c\.yaml:1:1: max_body must be a size/],
    ["issuer: a\nissuer: b\n", /c\.yaml:2:1: /],
    ["issuer: [a\n", /c\.yaml:\d:\d+: /],
  ];
  for (const [file, message] of cases) await expectRefused(t, { file }, message);
});

test("a mistake in a flag or a variable is named by it", async (t) => {
  await expectRefused(t, { args: ["--workspace", "a"] }, /--workspace: /);
  await expectRefused(t, { args: ["--max-body", "lots", "--max-body", "1MB"] }, /--max-body must be/);
  await expectRefused(t, { args: ["--drain-timeout", "5"] }, /--drain-timeout must be a time/);
  await expectRefused(t, { env: { HANDGATE_ALLOW_HTTP: "https://a.example/, b" } }, /HANDGATE_ALLOW_HTTP: cannot allow HTTP to b/);
  await expectRefused(t, { env: { HANDGATE_TLS_KEY: "key.pem" } }, /HANDGATE_TLS_KEY needs --tls-cert/);
});

test("a TLS key that is given in place of its path stays out of the log", async (t) => {
  const pem = "-----BEGIN PRIVATE KEY-----\nsecret\n-----END PRIVATE KEY-----\n";
  for (const key of [pem, Buffer.from(pem).toString("base64")]) {
    const env = { HANDGATE_TLS_CERT: "c.yaml", HANDGATE_TLS_KEY: key };
    await expectRefused(t, { env }, /^handgate: HANDGATE_TLS_KEY must be the path of a PEM file, not its content\n$/);
  }
});

test("a data folder that cannot be used is named with its line", async (t) => {
  const cwd = temporaryFolder(t, { "c.yaml": "listen: 127.0.0.1:0\ndata: c.yaml/data\n" });
  const { status, stderr } = await handgate(["serve", "--config", "c.yaml"], { cwd });
  assert.match(stderr, /c\.yaml:2:1: data: .*Not a directory/);
  assert.equal(status, 3);
});

test("a workspace that is not there yet is only a warning", async (t) => {
  const server = await startServer(t, { args: ["--workspace", "here=.", "--workspace", "later=missing"] });
  assert.deepEqual(server.log.match(/the workspace \w+ is not at/g), ["the workspace later is not at"]);
});

test("the variables that Kubernetes makes for a service called handgate do no harm", async (t) => {
  const address = "tcp://127.0.0.1:1";
  const env = { HANDGATE_PORT: address, HANDGATE_PORT_7411_TCP: address, HANDGATE_SERVICE_HOST: "127.0.0.1", HANDGATE_SERVICE_PORT: "1" };
  await clear(await startGate(t, { env }), "a");
});

test("a fresh volume, group-writable and with lost+found, serves as the data folder", async (t) => {
  const data = temporaryFolder(t);
  fs.mkdirSync(path.join(data, "lost+found"), 0o700);
  fs.chmodSync(data, 0o2775);
  const server = await startServer(t, { data });
  await server.stop();
  const files = ["admin.key", "signing-keys.json", "handgate.db"].map((name) => path.join(data, name));
  for (const file of files) fs.chmodSync(file, 0o660); // as the next mount does
  await server.start();
  for (const file of files) assert.equal(fs.statSync(file).mode & 0o777, 0o600, file);
  assert.equal((await server.request("GET", "/readyz")).status, 200);
});
