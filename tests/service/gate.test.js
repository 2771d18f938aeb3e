// What tests/scenarios/gate.scenario cannot send.
import assert from "node:assert/strict";
import { test } from "node:test";
import { eventually, expectStatus, startService } from "../harness/index.js";
import { clear, connect, deployWith, show, startGate } from "./support.js";

function ask(server, token, { headers, body } = {}) {
  return server.request("POST", "/v1/gate/deploy", {
    key: server.adminKey,
    headers: { "handgate-token": token, "handgate-subject": "shop", ...headers },
    body,
  });
}

test("the gate refuses repeated headers and oversized requests with 403, and keeps the token", async (t) => {
  const server = await startGate(t, { args: ["--max-body", "4096"] });
  const { token } = await clear(server, "shop");
  const repeated = { "handgate-token": token, "handgate-subject": "shop", authorization: `Bearer ${server.adminKey}` };

  for (const [name, value] of Object.entries(repeated)) {
    const problem = expectStatus(await ask(server, token, { headers: { [name]: [value, "other"] } }), 403, "invalid_request");
    assert.match(problem.detail, new RegExp(`${name} was sent more than once`, "i"));
  }
  expectStatus(await ask(server, token, { headers: { "handgate-subject": "" } }), 403, "invalid_request");
  expectStatus(await ask(server, token, { headers: { "handgate-subject": "shop%00" } }), 403, "token_mismatch");
  expectStatus(await ask(server, "\xff.\xfe.\xfd"), 401, "invalid_token");
  expectStatus(await ask(server, token, { body: "x".repeat(5000) }), 403, "too_large");
  expectStatus(await ask(server, token, { headers: { padding: "x".repeat(25_000) } }), 403, "headers_too_large");
  expectStatus(await ask(server, token), 200);
});

test("the gate takes any method, and blanks after a header's value", async (t) => {
  const server = await startGate(t);
  for (const method of ["HEAD", "OPTIONS", "PROPFIND"]) {
    const { token } = await clear(server, method);
    const connection = connect(t, server);
    const head = [`${method} /v1/gate/deploy HTTP/1.1`, "Host: localhost", `Handgate-Token: ${token} `, `Handgate-Subject: ${method}\t`];
    connection.write([...head, "", ""].join("\r\n"));
    await eventually("a reply", () => connection.received.includes("\r\n\r\n"));
    assert.match(connection.received, /^HTTP\/1.1 200 /);
  }
});

test("one of many requests with one token passes the gate", async (t) => {
  const server = await startGate(t);
  const { token } = await clear(server, "shop");
  const replies = await Promise.all(Array.from({ length: 16 }, () => ask(server, token)));
  const outcomes = replies.map(({ status, headers }) => headers["handgate-code"] ?? status);
  assert.deepEqual(outcomes.sort(), [200, ...Array(15).fill("token_spent")]);
});

test("the gate looks again: no answer is 503, and a stale handoff is refused and sent back", async (t) => {
  const service = await startService(t);
  const contract = deployWith({
    facts: { site: { kind: "http", url: `${service.url}/health` } },
    entry: [{ id: "up", expr: "facts.site.status == 200" }],
  });
  const server = await startGate(t, { args: ["--allow-http", service.url] }, contract);
  const { id, token } = await clear(server, "shop");

  service.set("/health", "drop");
  expectStatus(await ask(server, token), 503, "could_not_check");
  service.set("/health", { status: 404 });
  expectStatus(await ask(server, token), 403, "stale");
  assert.equal((await show(server, `/v1/handoffs/${id}`)).state, "rejected");
  expectStatus(await ask(server, token), 403, "token_void");
});
