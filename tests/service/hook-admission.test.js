import assert from "node:assert/strict";
import { test } from "node:test";
import { expectStatus, startService } from "../harness/index.js";
import { deliver, settled, startHooks } from "./hook-support.js";
import { decided, deployWith, show } from "./support.js";

/** Run 2 has cleared, and from now on every probe is held. */
async function startCleared(t) {
  const service = await startService(t);
  const contract = deployWith({
    facts: { page: { kind: "http", url: `${service.url}/slow` } },
    entry: [{ id: "green", expr: "evidence.green && facts.page.status == 200" }],
    admission: { resources: ["production"], order_by: "evidence.number" },
  });
  const server = await startHooks(t, { contract, args: ["--allow-http", service.url, "--probe-timeout", "5m"] });
  const report = (green, number) => deliver(server, { sha: "a", run: { green, number } }, { status: 202 });
  await decided(server, (await report(true, 2)).handoff);
  const [{ token }] = (await show(server, "/v1/inbox/deployer")).items;
  return { server, service, report, redeem: () => server.admin("POST", "/v1/admissions", { token }), release: service.hold("/slow") };
}

test("nobody is admitted while a red run waits for its check", async (t) => {
  const { server, report, redeem, release } = await startCleared(t);
  assert.equal((await report(false, 2)).outcome, "waiting");
  expectStatus(await redeem(), 409, "not_ready");
  expectStatus(await server.admin("POST", "/v1/inbox/deployer/claim"), 204);
  release();
  await settled(server);
  expectStatus(await redeem(), 409, "token_void");
});

test("a red run stops a redemption that is under way", async (t) => {
  const { service, report, redeem, release } = await startCleared(t);
  const answer = redeem();
  await service.asked("/slow", 2);
  await report(false, 2);
  release();
  assert.match(expectStatus(await answer, 409).code, /^(not_ready|token_void)$/);
});

test("the token is good again once the waiting delivery proves to be an older build's", async (t) => {
  const { server, report, redeem, release } = await startCleared(t);
  await report(true, 1);
  expectStatus(await redeem(), 409, "not_ready");
  release();
  await settled(server);
  expectStatus(await redeem(), 201);
});
