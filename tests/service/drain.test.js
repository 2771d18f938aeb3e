// A stop loses no answer. durability.test.js has the stop under a load of kept-alive connections.
import assert from "node:assert/strict";
import { once } from "node:events";
import net from "node:net";
import { test } from "node:test";
import { text } from "node:stream/consumers";
import { eventually, expectStatus, startService, temporaryFolder } from "../harness/index.js";
import { connect, deployWith, listAll, startGate, submission, submissionHead, submit } from "./support.js";

async function storedSubjects(server) {
  await server.start();
  return (await listAll(server, "/v1/handoffs")).map(({ subject }) => subject).sort();
}

/** Sends a whole submission. `reply` gives all that comes back. */
async function sendOnly(url, subject) {
  const socket = url.startsWith("unix:") ? net.connect(url.slice("unix:".length)) : net.connect(new URL(url).port, "127.0.0.1");
  const body = JSON.stringify(submission(subject));
  await once(socket, "connect");
  await new Promise((resolve) => socket.write(submissionHead(`Content-Length: ${body.length}`, "Connection: close") + body, resolve));
  return { reply: text(socket) };
}

test("connections that still wait in the kernel's queue are answered", async (t) => {
  const socket = `unix:${temporaryFolder(t)}/socket`;
  const server = await startGate(t, { listen: ["127.0.0.1:0", socket], args: ["--drain-timeout", "1h"] });
  const subjects = Array.from({ length: 300 }, (_, i) => `queued-${i}`);
  server.signal("SIGSTOP");
  const sent = await Promise.all(subjects.map((subject, i) => sendOnly(i % 2 ? socket : server.url, subject)));
  const stopped = server.stop();
  server.signal("SIGCONT");
  for (const { reply } of sent) assert.match(await reply, /^HTTP\/1.1 201 /);
  await stopped;
  assert.deepEqual(await storedSubjects(server), subjects.sort());
});

const ENDINGS = {
  "--drain-timeout": { timeout: "1s", hurry() {} },
  "a second signal": { timeout: "1h", hurry: (server) => server.signal("SIGTERM") },
};

for (const [name, { timeout, hurry }] of Object.entries(ENDINGS)) {
  test(`${name} ends the wait for a slow probe and a stalled upload, which have no effect`, async (t) => {
    const service = await startService(t);
    const contract = deployWith({
      facts: { page: { kind: "http", url: `${service.url}/slow` } },
      entry: [{ id: "up", expr: "facts.page.status == 200" }],
    });
    const args = ["--allow-http", service.url, "--probe-timeout", "1h", "--request-timeout", "1h", "--drain-timeout", timeout];
    const server = await startGate(t, { args }, contract);
    service.hold("/slow");
    const waiting = submit(server, "waiting");
    const stalled = connect(t, server);
    stalled.write(`${submissionHead("Content-Length: 1000", "Expect: 100-continue")}${JSON.stringify(submission("stalled"))}`);
    await Promise.all([service.asked("/slow"), eventually("100 Continue", () => stalled.received)]);

    const stopped = server.stop();
    await server.waitForLog(/stopping/);
    hurry(server);
    expectStatus(await waiting, 503);
    await stopped;
    assert.match(server.log, /no longer waiting/);
    assert.deepEqual(await storedSubjects(server), []);
  });
}
