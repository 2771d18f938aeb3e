// Limits whose breach could lose an answer, or harm more than one request.
import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";
import { eventually, expectStatus, handgate, temporaryFolder } from "../harness/index.js";
import { clear, connect, redeem, startGate, submissionHead, submit } from "./support.js";

test("a folder that has other uses is not taken for the data folder", async (t) => {
  const folder = temporaryFolder(t, { "notes.txt": "mine" });
  fs.chmodSync(folder, 0o755);
  const { status, stderr } = await handgate(["serve", "--listen", "127.0.0.1:0", "--data", folder]);
  assert.equal(status, 3);
  assert.match(stderr, /a folder of its own/);
  assert.equal(fs.statSync(folder).mode & 0o777, 0o755);
});

test("headers that would leave no room for the reply spend no token", async (t) => {
  const server = await startGate(t);
  const { token } = await clear(server, "a");
  const padded = (size) => redeem(server, token, { headers: { "X-Padding": "x".repeat(size) } });
  expectStatus(await padded(25000), 431, "headers_too_large");
  for (let size = 31500; size < 33000; size += 50) await padded(size).catch(() => {});
  expectStatus(await padded(23000), 201);
});

test("bodies in flight share one limit, and give their memory back", async (t) => {
  const server = await startGate(t, { args: ["--max-body", "100KB", "--max-body-memory", "100KB"] });
  const evidence = { green: true, log: "x".repeat(60000) };
  const slow = connect(t, server);
  slow.write(submissionHead("Content-Length: 60001") + " ".repeat(60000));
  await clear(server, "small");
  const reaches = (status) => async () => (await submit(server, "a", evidence)).status === status;
  await eventually("a 503", reaches(503));
  slow.drop();
  await eventually("a 201", reaches(201));
});
