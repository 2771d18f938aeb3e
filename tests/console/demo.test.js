// The data behind scripts/demo and scripts/screenshots.
import assert from "node:assert/strict";
import test from "node:test";
import { expectStatus, temporaryFolder } from "../harness/index.js";
import { startDemo } from "./demo/index.js";

const STATES = {
  rejected: ["boundary-failed", "stale", "worker-failed"],
  cleared: ["repaired", "three-attempts", "workspace-repaired"],
  escalated: ["escalated", "successor-failed"],
  awaiting_approval: ["awaiting-approval"],
  admitted: ["admitted", "drifted"],
  finished: ["chain", "finished"],
  superseded: ["superseded"],
};

test("a filled folder is served again, with its named handoffs and its history", async (t) => {
  const folder = temporaryFolder(t);
  await (await startDemo(t, { folder })).server.stop();
  const { server, keys, handoffs } = await startDemo(t, { folder });
  const get = async (target) => expectStatus(await server.request("GET", target, { key: keys.auditor }), 200);

  const states = {};
  for (const name of Object.keys(handoffs).sort()) (states[(await get(`/v1/handoffs/${handoffs[name]}`)).state] ??= []).push(name);
  assert.deepEqual(states, STATES);

  assert.ok((await get("/v1/stats?since=30d&by=day")).groups.length >= 14);
  const { groups } = await get("/v1/stats?since=30d&by=version&contract=research-to-writer");
  const rate = (version) => groups.find((group) => group.version === version).handoff_success.rate;
  assert.ok(rate(2) > rate(1));
});

test("a folder that holds something else is refused", async (t) => {
  await assert.rejects(startDemo(t, { folder: temporaryFolder(t, { "notes.txt": "mine" }) }), /is not empty/);
});
