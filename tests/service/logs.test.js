import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import http from "node:http";
import path from "node:path";
import { text } from "node:stream/consumers";
import { test } from "node:test";
import { readReply } from "../harness/http.js";
import { atEnd, binary, eventually, expectStatus, handgate, temporaryFolder } from "../harness/index.js";
import { limitFileSize } from "./monitoring-support.js";
import { connect, redeem, startGate, submissionHead, submit } from "./support.js";

const AS_JSON = ["--log-format", "json"];
const idOf = (reply) => reply.headers["x-request-id"];

function records(log) {
  return log.split("\n").slice(0, -1).map((line) => {
    const record = JSON.parse(line);
    assert.match(record.time, /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z$/);
    assert.ok(["info", "warning", "error"].includes(record.level) && record.message, line);
    return record;
  });
}

test("each request is one JSON object, with no secret and nothing else that the caller wrote", async (t) => {
  const server = await startGate(t, { args: AS_JSON });
  const name = 'the "builder" \\ é';
  const key = await server.makeKey({ name, roles: ["builder", "deployer"] });
  const submitted = await submit(server, "private", { green: true, note: "private" }, { key });
  const { id, token } = submitted.body;
  await redeem(server, token, { key });
  const spent = await redeem(server, token, { key });
  const shown = await server.request("GET", `/v1/handoffs/${id}/receipts?cursor=private`, { key });
  await server.request("GET", `/v1/handoffs/${token}`, { key });
  await server.request("GET", "/private?private", { key });
  const odd = connect(t, server);
  odd.write(Buffer.from('private"\\\xff /\x1b\xc0\x80" HTTP/1.1\r\nHost: localhost\r\nX-Request-Id: private"\xff\r\n\r\n', "latin1"));
  await eventually("a reply", () => odd.received);
  await server.stop();

  const log = records(server.log);
  const of = (reply) => log.find((record) => record.request_id === idOf(reply));
  const { time, duration_ms, ...rest } = of(submitted);
  assert.ok(duration_ms > 0 && Date.parse(time) <= Date.now());
  const request = { request_id: idOf(submitted), method: "POST", route: "/v1/handoffs", status: 201, caller: name, handoff: id };
  assert.deepEqual(rest, { level: "info", message: "request", ...request });
  assert.deepEqual([of(spent).status, of(spent).code], [409, "token_spent"]);
  assert.deepEqual([of(shown).route, of(shown).handoff], ["/v1/handoffs/{id}/receipts", id]);
  assert.deepEqual(log.filter(({ route }) => route === "unmatched").map(({ method }) => method), ["GET", "other"]);
  for (const secret of ["private", key, server.adminKey, token.slice(0, 30)]) assert.ok(!server.log.includes(secret), secret);
});

test("a reply has the caller's request id if that is sane, and otherwise a new one", async (t) => {
  const server = await startGate(t);
  const ask = async (id, target = "/healthz") => idOf(await server.request("GET", target, { headers: { "x-request-id": id } }));
  for (const id of ["7", "Root=1-5759e988-bd862e3f", "a".repeat(128)]) assert.equal(await ask(id), id);
  assert.equal(await ask("lost", "/nowhere"), "lost");
  const made = await Promise.all(["", "", "two words", "é", '"', "a".repeat(129)].map((id) => ask(id)));
  for (const id of made) assert.match(id, /^[0-9a-f]{16}$/);
  assert.equal(new Set(made).size, made.length);
});

for (const [args, failure, success] of [
  [[], /^handgate: POST \/v1\/handoffs: the store failed.* request_id=bad$/m, null],
  [["--log-requests"], /the store failed.* request_id=bad$/m, /^handgate: request request_id=good method=POST route=\/v1\/handoffs status=201 /m],
  [[...AS_JSON, "--log-requests=false"], /"level":"error","message":"the store failed[^"]*","request_id":"bad".*"caller":"keyless"/, null],
]) {
  test(`a failure of ours is logged with its request id: serve ${args.join(" ")}`, async (t) => {
    const server = await startGate(t, { args });
    const send = (id) => submit(server, id, undefined, { headers: { "x-request-id": id } });
    expectStatus(await send("good"), 201);
    await limitFileSize(server, 1);
    expectStatus(await send("bad"), 503);
    await limitFileSize(server, "unlimited");
    await server.stop();
    assert.match(server.log, failure);
    if (success) assert.match(server.log, success);
    else assert.doesNotMatch(server.log, /good/);
  });
}

test("an error at start is JSON, wherever that was asked for", async (t) => {
  const cwd = temporaryFolder(t, { "bad.yaml": "nonsense: 1\nlog_format: json\n", file: "" });
  for (const [args, env, status, cause] of [
    [["--nonsense", ...AS_JSON], {}, 2, /nonsense/],
    [["--max-body", "x"], { HANDGATE_LOG_FORMAT: "json" }, 2, /--max-body/],
    [["--config=bad.yaml"], {}, 2, /bad\.yaml:1:1/],
    [["--log-format=json", "--data", 'file/"\\\n\x1b\u2028é'], {}, 3, /file\/"\\/],
  ]) {
    const result = await handgate(["serve", "--listen", "127.0.0.1:0", ...args], { cwd, env });
    const last = records(result.stderr).at(-1);
    assert.deepEqual([result.status, last.level], [status, "error"]);
    assert.match(last.message, cause);
  }
  assert.match((await handgate(["serve", "--log-format", "xml"], { cwd })).stderr, /^handgate: --log-format must be text or json/);
});

/** A server whose log cannot tell where it listens. `redirection` is for the shell that starts it. */
async function startUnheard(t, redirection) {
  const folder = temporaryFolder(t);
  const socketPath = path.join(folder, "socket");
  const args = ["serve", ...AS_JSON, "--listen", `unix:${socketPath}`, "--data", path.join(folder, "data")];
  const child = spawn("sh", ["-c", `ulimit -c 0; exec "$0" "$@" ${redirection}`, binary, ...args]);
  const ended = once(child, "exit");
  const agent = new http.Agent({ keepAlive: true, maxSockets: 8 });
  const get = (target) =>
    new Promise((resolve, reject) => {
      const headers = { "x-request-id": "x".repeat(128) };
      http.get({ socketPath, path: target, agent, headers }, (response) => resolve(readReply(response))).on("error", reject);
    });
  atEnd(t, () => child.kill("SIGKILL"));
  await eventually("the server", () => get("/healthz").catch(() => false));
  async function stop() {
    agent.destroy();
    child.kill();
    assert.deepEqual(await ended, [0, null]);
  }
  return { child, get, stop };
}

for (const redirection of ["<&- >&- 2>&-", "2>/dev/full", ""]) {
  test(`it answers with its standard error ${redirection || "a broken pipe"}`, async (t) => {
    const server = await startUnheard(t, redirection);
    server.child.stderr.destroy();
    for (let i = 0; i < 5; i++) expectStatus(await server.get("/readyz"), 200);
    await server.stop();
  });
}

test("it answers while nobody reads its log, and then says how many lines were lost", async (t) => {
  const server = await startUnheard(t, "");
  const replies = await Promise.all(Array.from({ length: 6000 }, () => server.get("/healthz")));
  assert.ok(replies.every(({ status }) => status === 200));
  let log = "";
  server.child.stderr.setEncoding("utf8").on("data", (piece) => (log += piece));
  await eventually("the notice", async () => (await server.get("/healthz")) && /\d+ lines of this log were lost/.test(log));
  await server.stop();
  assert.ok(records(log).length > 1000);
});

test("lines that are queued when it aborts are still written", async (t) => {
  const server = await startUnheard(t, "");
  await Promise.all(Array.from({ length: 2000 }, () => server.get("/healthz")));
  await server.get("/readyz");
  const closed = once(server.child, "close");
  server.child.kill("SIGABRT");
  const log = await text(server.child.stderr);
  assert.deepEqual(await closed, [null, "SIGABRT"]);
  assert.equal(records(log).at(-1).route, "/readyz");
});

test("a failure of ours is logged without the request's path, which may hold a token", async (t) => {
  const server = await startGate(t);
  const { token } = (await submit(server, "a")).body;
  await server.restart({ args: ["--drain-timeout", "100ms", "--max-body", "30KB", "--max-body-memory", "30KB"] });
  // Either of the two bodies may get the memory first.
  await eventually("a 503", async () => {
    connect(t, server).write(`${submissionHead("Content-Length: 30000", "Expect: 100-continue")}${"x".repeat(29999)}`);
    const reply = await server.request("POST", `/v1/handoffs/${token}/recheck`, { body: { note: "x".repeat(20000) } });
    return reply.status === 503;
  });
  await server.waitForLog(/POST \/v1\/handoffs\//);
  assert.ok(!server.log.includes(token.slice(0, 30)), server.log);
});
