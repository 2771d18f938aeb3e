// TLS, in and out.
import assert from "node:assert/strict";
import { once } from "node:events";
import fs from "node:fs";
import https from "node:https";
import path from "node:path";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import tls from "node:tls";
import { binary, eventually, expectStatus, handgate, listenOnLoopback, makeAuthority, run, temporaryFolder } from "../harness/index.js";
import { clear, connect, deployWith, listAll, redeem, startGate, submit } from "./support.js";

async function startSecure(t, args = [], options = {}) {
  const authority = makeAuthority(t);
  const pair = authority.issue("first");
  const ca = fs.readFileSync(authority.root);
  const server = await startGate(t, { ca, args: ["--tls-cert", pair.cert, "--tls-key", pair.key, ...args], ...options });
  return { server, authority, pair, ca };
}

async function shakeHands(server, options) {
  const socket = tls.connect({ host: "127.0.0.1", port: new URL(server.url).port, ...options });
  await once(socket, "secureConnect");
  const found = { version: socket.getProtocol(), name: socket.getPeerCertificate().subject.CN };
  socket.destroy();
  return found;
}

test("TLS sends the chain, and carries large bodies and long polls; a Unix socket beside it is plain", async (t) => {
  const socket = `unix:${temporaryFolder(t)}/socket`;
  const { server } = await startSecure(t, [], { listen: ["127.0.0.1:0", socket] });
  assert.match(server.url, /^https:/);
  const poll = server.request("GET", "/v1/inbox/deployer?wait=10m");
  assert.deepEqual((await server.request("GET", "/v1/inbox/nobody?wait=200ms")).body.items, []);
  const padding = "x".repeat(2_000_000);
  const { id, token } = await clear(server, "a", { green: true, padding });
  assert.equal(JSON.stringify(expectStatus(await poll, 200).items).includes(id), true);
  assert.equal(expectStatus(await redeem(server, token), 201).evidence.padding, padding);
  expectStatus(await redeem(server, token, { url: socket }), 409, "token_spent");
  await assert.rejects(server.request("GET", "/healthz", { url: server.url.replace("https", "http") }));
});

test("only TLS 1.2 and 1.3 are spoken", async (t) => {
  const { server, ca } = await startSecure(t);
  const only = (version) => shakeHands(server, { ca, minVersion: version, maxVersion: version, ciphers: "DEFAULT@SECLEVEL=0" });
  for (const version of ["TLSv1.2", "TLSv1.3"]) assert.equal((await only(version)).version, version);
  for (const version of ["TLSv1", "TLSv1.1"]) await assert.rejects(only(version), { code: /ECONNRESET|ALERT_PROTOCOL_VERSION/ });
});

test("SIGHUP takes a renewed certificate, keeps the old one if the new is bad, and breaks no connection", async (t) => {
  const { server, authority, pair, ca } = await startSecure(t);
  const poll = server.request("GET", "/v1/inbox/deployer?wait=10m");
  const renewed = authority.issue("second");
  fs.copyFileSync(renewed.cert, pair.cert);
  server.signal("SIGHUP");
  await server.waitForLog(/does not match.*stays in force/);
  assert.equal((await shakeHands(server, { ca })).name, "first");

  fs.copyFileSync(renewed.key, pair.key);
  server.signal("SIGHUP");
  await server.waitForLog(/read the TLS certificate again/);
  for (let turn = 0; turn < 4; turn++) assert.equal((await shakeHands(server, { ca })).name, "second");
  await clear(server, "a");
  assert.equal(expectStatus(await poll, 200).items.length, 1);
});

test("a bad certificate or key stops the start with the cause, and nothing is made", async (t) => {
  const authority = makeAuthority(t);
  const [one, other] = [authority.issue("one"), authority.issue("other")];
  const locked = `${one.key}.locked`;
  await run("openssl", ["pkey", "-in", one.key, "-aes128", "-passout", "pass:word", "-out", locked]);
  const cases = [
    [one.cert, other.key, /other\.key does not match the first certificate in .*one\.pem/],
    [one.cert, `${one.key}.gone`, /--tls-key: .*one\.key\.gone.*No such file/],
    [path.dirname(one.cert), one.key, /--tls-cert: .*directory/],
    [one.key, one.cert, /one\.key holds no certificate/],
    [one.cert, one.cert, /one\.pem holds no private key/],
    [one.cert, locked, /has a passphrase/],
  ];
  for (const [cert, key, message] of cases) {
    const cwd = temporaryFolder(t);
    const { status, stderr } = await handgate(["serve", "--listen", "127.0.0.1:0", "--tls-cert", cert, "--tls-key", key], { cwd });
    assert.match(stderr, message);
    assert.deepEqual([status, fs.readdirSync(cwd)], [2, []]);
  }
});

test("one file may hold both, with a byte order mark and CRLF", async (t) => {
  const { server, pair } = await startSecure(t);
  const text = `\ufeff${fs.readFileSync(pair.cert)}${fs.readFileSync(pair.key)}`.replaceAll("\n", "\r\n");
  const both = path.join(temporaryFolder(t, { both: text }), "both");
  await server.restart({ args: ["--tls-cert", both, "--tls-key", both] });
  await clear(server, "a");
});

test("a stalled handshake is dropped, and no thread spins on it meanwhile", async (t) => {
  const { server } = await startSecure(t, ["--idle-timeout", "2s"]);
  const ticksUsed = () => {
    const fields = fs.readFileSync(`/proc/${server.pid}/stat`, "utf8").split(") ")[1].split(" ");
    return Number(fields[11]) + Number(fields[12]);
  };
  const [silent, halfway] = [connect(t, server), connect(t, server)];
  halfway.write(Buffer.from([0x16, 3, 1, 2, 0, 1]));
  await sleep(100);
  const before = ticksUsed();
  await eventually("both to be dropped", () => silent.closed && halfway.closed);
  assert.ok(ticksUsed() - before < 20, `${ticksUsed() - before} hundredths of a second were used`);
  await clear(server, "a");
});

test("a stop under load over TLS answers exactly what it stores", async (t) => {
  const { server } = await startSecure(t);
  const answered = [];
  const work = async (worker) => {
    const agent = new https.Agent({ keepAlive: worker % 2 === 0 });
    for (let count = 0; ; count++) {
      const reply = await submit(server, `${worker}-${count}`, undefined, { agent }).catch((error) => {
        assert.match(error.code, /ECONNRESET|ECONNREFUSED|EPIPE/);
      });
      if (!reply || reply.body.code === "shutting_down") return agent.destroy();
      answered.push(expectStatus(reply, 201).id);
    }
  };
  const workers = Array.from({ length: 16 }, (_, worker) => work(worker));
  await Promise.all([...workers, eventually("the load to build up", () => answered.length >= 100).then(() => server.stop())]);
  await server.start();
  assert.deepEqual((await listAll(server, "/v1/handoffs")).map(({ id }) => id).sort(), answered.sort());
});

test("the commands verify the server's certificate", async (t) => {
  const { server, authority } = await startSecure(t);
  const env = server.clientEnvironment();
  const list = (args, more) => handgate(["keys", "list", ...args], { env: { ...env, ...more } });
  assert.equal((await list(["--ca-file", authority.root])).status, 0);
  assert.equal((await list([], { HANDGATE_CA_FILE: authority.root })).status, 0);
  const exec = ["exec", "--ca-file", authority.root, "--token", (await clear(server, "a")).token];
  assert.equal((await handgate([...exec, "--", binary, "keys", "list"], { env })).status, 0);
  const refusals = [
    await list([]),
    await list(["--ca-file", makeAuthority(t).root]),
    await list(["--ca-file", authority.root, "--url", server.url.replace("127.0.0.1", "localhost")]),
    await handgate(["health"], { env }),
  ];
  for (const { status, stderr } of refusals) assert.deepEqual([status, /SSL/.test(stderr)], [3, true], stderr);
  assert.match((await list(["--ca-file", "gone.pem"])).stderr, /--ca-file: cannot read gone\.pem/);

  const own = { HANDGATE_LISTEN: new URL(server.url).host, HANDGATE_TLS_CERT: "unread", HANDGATE_TLS_KEY: "unread" };
  assert.equal((await handgate(["health"], { env: own })).stdout, `alive: ${server.url}\n`);
});

test("an http fact is read over TLS only from a server that is trusted, under its own name", async (t) => {
  const authority = makeAuthority(t);
  const pemsOf = ({ cert, key }) => ({ cert: fs.readFileSync(cert), key: fs.readFileSync(key) });
  let asked = 0;
  const service = https.createServer(pemsOf(authority.issue("tracker")), (request, response) => {
    asked++;
    response.setHeader("connection", "close").end('{"open": true}');
  });
  const url = `https://${await listenOnLoopback(t, service)}`;
  const contract = deployWith({
    facts: { issue: { kind: "http", url: `${url}/issue`, as: "json" } },
    entry: [{ id: "open", expr: "facts.issue.value.open" }],
  });
  const server = await startGate(t, { args: ["--allow-http", url] }, contract);
  assert.match(expectStatus(await submit(server, "untrusted"), 503, "could_not_check").detail, /certificate/);

  await server.restart({ env: { SSL_CERT_FILE: authority.root } });
  await clear(server, "trusted");
  service.setSecureContext(pemsOf(authority.issue("misnamed", "DNS:tracker.example")));
  assert.match(expectStatus(await submit(server, "misnamed"), 503, "could_not_check").detail, /certificate/);
  assert.equal(asked, 1);
});
