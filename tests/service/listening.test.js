// Unix sockets, IPv6, and how others learn that the server is there.
import assert from "node:assert/strict";
import { once } from "node:events";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { test } from "node:test";
import { launch } from "../harness/command.js";
import { atEnd, eventually, expectStatus, handgate, startServer, temporaryFolder } from "../harness/index.js";
import { clear, redeem, startGate, submit } from "./support.js";

const hasIpv6 = Object.values(os.networkInterfaces()).some((list) => list.some(({ address }) => address === "::1"));

async function startOnSocket(t, args) {
  const file = path.join(temporaryFolder(t), "socket");
  return { file, server: await startGate(t, { listen: [`unix:${file}`], args }) };
}

const serveOn = (t, file) => handgate(["serve", "--listen", `unix:${file}`], { cwd: temporaryFolder(t) });

test("a Unix socket is private, keyless within the usual bounds, and gone after a stop", async (t) => {
  const { file, server } = await startOnSocket(t);
  assert.equal(fs.statSync(file).mode & 0o777, 0o600);
  const { token } = await clear(server, "a");
  for (const headers of [{ host: "example.com" }, { "x-forwarded-for": "192.0.2.1" }]) {
    expectStatus(await redeem(server, token, { headers }), 401);
  }
  const args = ["exec", "--token", token, "--", "sh", "-c", 'echo "$HANDGATE_URL"'];
  assert.equal((await handgate(args, { env: server.clientEnvironment(null) })).stdout, `unix:${file}\n`);
  await server.stop();
  assert.ok(!fs.existsSync(file));
});

test("--socket-group widens it to that group", async (t) => {
  const group = process.getuid() === 0 ? 4242 : process.getgid();
  const { file } = await startOnSocket(t, ["--socket-group", String(group)]);
  assert.deepEqual([fs.statSync(file).mode & 0o777, fs.statSync(file).gid], [0o660, group]);
});

test("a socket that a crash left is replaced, but never a live one or another file", async (t) => {
  const { file, server } = await startOnSocket(t);
  await server.crash();
  const live = await serveOn(t, file);
  assert.deepEqual([live.status, /another process is listening/.test(live.stderr)], [3, true], live.stderr);
  await clear(server, "a");

  fs.rmSync(file);
  fs.writeFileSync(file, "mine");
  await server.stop();
  assert.match((await serveOn(t, file)).stderr, /no socket/);
  assert.equal(fs.readFileSync(file, "utf8"), "mine");
});

test("a socket's path may have 107 bytes", async (t) => {
  const longest = `${temporaryFolder(t)}/`.padEnd(107, "s");
  const server = await startServer(t, { listen: [`unix:${longest}`] });
  assert.equal((await handgate(["health", "--url", server.url])).status, 0);
  const { status, stderr } = await serveOn(t, `${longest}s`);
  assert.deepEqual([status, /at most 107 bytes/.test(stderr)], [2, true], stderr);
});

test("several addresses serve one store, and IPv4 loopback counts as such through IPv6", { skip: !hasIpv6 }, async (t) => {
  const server = await startGate(t, { listen: ["[::1]:0", "[::ffff:127.0.0.1]:0"] });
  const [mapped, port] = await server.waitForLog(/http:\/\/\[::ffff:127\.0\.0\.1\]:(\d+)/);
  const { token } = await clear(server, "a");
  expectStatus(await redeem(server, token, { url: `http://127.0.0.1:${port}` }), 201);
  expectStatus(await redeem(server, token, { url: mapped }), 409, "token_spent");
  expectStatus(await submit(server, "b", undefined, { headers: { host: "[::ffff:192.0.2.1]" } }), 401);
  assert.equal((await handgate(["health"], { env: { HANDGATE_LISTEN: new URL(server.url).host } })).status, 0);
});

test("health finds the server as serve does, needs no key, and fails once it is gone", async (t) => {
  const folder = temporaryFolder(t, { "handgate.yaml": "listen: [unix:socket, 127.0.0.1:0]\nrequire_keys: true\ndata: kept\n" });
  const env = { HANDGATE_CONFIG: path.join(folder, "handgate.yaml") };
  const server = await startServer(t, { bare: true, env, data: path.join(folder, "kept") });
  const [, port] = await server.waitForLog(/127\.0\.0\.1:(\d+)/);
  assert.equal((await handgate(["health", "--ready"], { env })).stdout, `ready: unix:${folder}/socket\n`);
  for (const host of ["0.0.0.0", "[::]"]) {
    const { stdout } = await handgate(["health"], { env: { HANDGATE_LISTEN: `${host}:${port}`, HANDGATE_KEY: "not a key" } });
    assert.equal(stdout, `alive: http://127.0.0.1:${port}\n`);
  }
  assert.ok(server.log.includes(`\`handgate keys show-admin --data ${server.data}\``), server.log);
  assert.equal((await handgate(["keys", "show-admin"], { env })).stdout, `${server.adminKey}\n`);
  assert.equal((await handgate(["keys", "show-admin", "--data", folder])).status, 2);
  await server.stop();
  assert.equal((await handgate(["health"], { env })).status, 3);
});

// Node has no datagram sockets of the Unix kind; Perl is part of every Debian system.
const RECEIVER = `use Socket; $| = 1; socket(my $in, AF_UNIX, SOCK_DGRAM, 0) or die;
  bind($in, pack_sockaddr_un($ARGV[0])) or die; print "bound\\n";
  for (1, 2) { recv($in, my $state, 100, 0); print "$state\\n" }`;

test("a service manager is told of the start and the stop", async (t) => {
  const name = path.join(temporaryFolder(t), "manager");
  const manager = launch("perl", ["-e", RECEIVER, name]);
  atEnd(t, () => manager.child.kill());
  await once(manager.child.stdout, "data");
  const server = await startServer(t, { env: { NOTIFY_SOCKET: name } });
  await eventually("READY", () => manager.stdout === "bound\nREADY=1\n");
  await server.stop();
  await eventually("STOPPING", () => manager.stdout === "bound\nREADY=1\nSTOPPING=1\n");
});
