import assert from "node:assert/strict";
import { test } from "node:test";
import { eventually, expectStatus, temporaryFolder } from "../harness/index.js";
import { clear, deployWith, redeem, show, startGate, submit } from "./support.js";

test("a retry that asks for a slow check does not displace the admitted round", async (t) => {
  const contract = deployWith({ facts: { note: { kind: "file", workspace: "app", path: "a" } }, admission: { on_abandon: "requeue" } });
  const server = await startGate(t, { args: ["--workspace", `app=${temporaryFolder(t, { a: "" })}`] }, contract);
  const { id, token } = await clear(server, "a");
  const admission = expectStatus(await redeem(server, token), 201);

  expectStatus(await submit(server, "a", undefined, { headers: { prefer: "respond-async" } }), 409, "already_admitted");
  expectStatus(await server.request("POST", `/v1/admissions/${admission.id}/finish`, { body: { outcome: "failed" } }), 200);
  await eventually("the requeue", async () => (await show(server, `/v1/handoffs/${id}`)).state === "cleared");
  assert.equal((await show(server, `/v1/handoffs/${id}`)).attempt, 2);
});
