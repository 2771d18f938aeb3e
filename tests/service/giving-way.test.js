// When memory is short, only those are dropped that hold some and get nowhere.
import assert from "node:assert/strict";
import { test } from "node:test";
import { eventually } from "../harness/index.js";
import { connect, startGate, submissionHead } from "./support.js";

const SIZE = 100_000;

test("a refused upload holds no memory, so it is not dropped before it has its answer", async (t) => {
  const server = await startGate(t, { args: ["--request-timeout", "40s", `--max-body=${SIZE}`, `--max-body-memory=${SIZE}`] });
  const stall = (...headers) => {
    const connection = connect(t, server);
    connection.write(submissionHead(`Content-Length: ${SIZE}`, ...headers) + " ".repeat(SIZE - 1));
    return connection;
  };
  const stranger = stall("Authorization: Bearer wrong");
  const uploads = Array.from({ length: 4 }, () => stall());
  await eventually("a stalled upload to give way", async () => {
    const { status } = await server.request("POST", "/v1/handoffs", { body: " ".repeat(SIZE) });
    if (uploads.some(({ closed }) => closed)) return true;
    if (status !== 503) uploads.push(stall()); // None of them holds the memory yet.
    return false;
  });

  const all = [stranger, ...uploads];
  for (const connection of all) connection.write(" ");
  await eventually("the answers", () => all.every(({ closed, received }) => closed || received));
  assert.match(stranger.received, /^HTTP\/1.1 401/);
  assert.ok(uploads.some(({ received }) => /^HTTP\/1.1 503[^]*Retry-After/.test(received)));
});
