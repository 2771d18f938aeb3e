// Each way in which a handoff can turn out, as its row, its page and the playground tell it.
import assert from "node:assert/strict";
import { test } from "node:test";
import { MARKUP, expectAccessible, startBrowser } from "../harness/browser.js";
import { eventually, expectStatus, startServer, startService } from "../harness/index.js";

const OK = { id: "ok", expr: "evidence.ok", waivable: true, on_fail: "escalate" };
const region = (page, name) => page.getByRole("region", { name, exact: true });
const says = (scope, text) => scope.getByText(text).first().waitFor();
const changed = async (scope) => (await scope.locator("del, ins").allInnerTexts()).map((line) => line.trim());

test("verdicts in the console", async (t) => {
  const service = await startService(t);
  const [server, browser] = await Promise.all([startServer(t, { args: ["--allow-http", service.url] }), startBrowser(t)]);
  const key = await server.makeKey({ roles: ["ci"], rights: ["read", "approve"] });
  const page = await browser.open(t, server, "#/contracts", { key });
  const publish = (name, more) => server.publish({ name, from: "ci", to: "deployer", entry: [OK], ...more });
  const submit = async (contract, subject, evidence = { ok: true }, more = {}) => (await server.admin("POST", "/v1/handoffs", { contract, subject, evidence, ...more })).body;
  const row = async (id, viewer = page) => {
    await viewer.goto(`${server.url}/#/handoffs?search=${id}`);
    return (await viewer.locator(`tr[data-id="${id}"] .seam`).textContent()).trim();
  };
  const visit = async (id) => {
    await page.goto(`${server.url}/#/handoffs/${id}`);
    await says(page.locator(".handoff-id"), id);
    return region(page, "Verdict").getByRole("heading").innerText();
  };
  const told = async ({ id }) => [await row(id), await visit(id)];

  await t.test("with no contracts, it says how to publish one", async () => {
    await says(page, "No contracts yet");
    await says(page, "handgate publish FILE");
    await expectAccessible(page);
  });

  const live = { facts: { site: { kind: "http", url: `${service.url}/site`, as: "json" } }, entry: [{ id: "up", expr: "facts.site.value.up" }] };
  await publish("plain", { entry: [OK, { id: "tidy", expr: "has(evidence.tidy)", on_fail: "warn" }] });
  await publish("guarded", { admission: { approvals: 1 } });
  await publish("brief", { admission: { ttl: "1s" } });
  await publish("live", { ...live, completion: [OK] });
  const expiring = await submit("brief", "late");

  await t.test("a waived failure beside a warning is a waiver, also for the successor", async (step) => {
    const { id, state_digest } = await submit("plain", "waived", { ok: false });
    assert.deepEqual(await told({ id }), ["Worker: none. Boundary: failed. Repair: none.", "The boundary failed."]);
    expectStatus(await server.request("POST", `/v1/handoffs/${id}/decisions`, { key, body: { decision: "waive", condition: "ok", reason: "known", state_digest } }), 200);
    const marks = "Worker: none. Boundary: waived. Repair: none.";
    assert.deepEqual(await told({ id }), [marks, "A waiver let it pass."]);
    assert.equal(await row(id, await browser.open(step, server, "#/contracts", { key: await server.makeKey({ roles: ["deployer"] }) })), marks);
  });

  await t.test("what stopped a handoff after its checks is named", async () => {
    const ended = async (outcome) => {
      const handoff = await submit("plain", outcome);
      const { id } = expectStatus(await server.admin("POST", "/v1/admissions", { token: handoff.token }), 201);
      expectStatus(await server.admin("POST", `/v1/admissions/${id}/finish`, { outcome, reason: MARKUP }), 200);
      return told(handoff);
    };
    assert.deepEqual(await ended("done"), ["Worker: none. Boundary: passed. Repair: none.", "The handoff passed its checks."]);
    assert.deepEqual(await ended("failed"), ["Passed, then successor failed", "The successor failed."]);
    assert.deepEqual(await ended("unusable"), ["Passed, then found unusable", "The boundary failed where no condition looks."]);
    service.set("/site", { body: { up: true } });
    const stale = await submit("live", "stale");
    service.set("/site", { body: { up: false } });
    expectStatus(await server.admin("POST", "/v1/admissions", { token: stale.token }), 409);
    assert.deepEqual(await told(stale), ["Passed, then went stale", "The boundary failed after the check."]);
    await says(region(page, "Conditions"), "As attempt 1 was judged");
    const returned = await submit("plain", "returned");
    expectStatus(await server.request("POST", `/v1/handoffs/${returned.id}/decisions`, { key, body: { decision: "return", reason: "not now" } }), 200);
    assert.deepEqual(await told(returned), ["Passed, then sent back", "A person sent it back."]);
    await eventually("expiry", async () => (await server.admin("GET", `/v1/handoffs/${expiring.id}`)).body.state === "expired");
    assert.deepEqual(await told(expiring), ["Passed, then token expired", "It passed, but its token ran out."]);
  });

  await t.test("a boundary that could not be checked has neither failed nor passed", async () => {
    service.set("/site", "drop");
    assert.deepEqual(await told(await submit("live", "blind", { ok: false })), ["Worker: failed. Boundary: not known. Repair: none.", "The worker failed."]);
    await says(region(page, "Verdict"), "The entry conditions of deployer could not all be checked.");
  });

  await t.test("a repair's diff shows what changed, not what moved a level", async () => {
    const entry = [{ id: "shape", schema: { type: "object", required: ["n"], properties: { n: { type: "integer" } } } }];
    await publish("wrapped", { entry, repairs: [{ id: "lift", for: "shape", kind: "unwrap", keys: ["result"] }, { id: "numbers", for: "shape", kind: "coerce" }] });
    await visit((await submit("wrapped", "deep", { result: { a: 1, n: "3", z: [1] } })).id);
    assert.deepEqual(await changed(region(page, "Repair")), ['"result": {', '"n": "3",', '"n": 3,', "}"]);
    await publish("number", { entry: [{ id: "shape", schema: { type: "integer" } }], repairs: [{ id: "numbers", for: "shape", kind: "coerce" }] });
    await visit((await submit("number", "lone", "3")).id);
    assert.deepEqual(await changed(region(page, "Repair")), ['"3"', "3"]);
  });

  await t.test("a repair that needed a waiver is not called a bridge", async () => {
    const shape = { id: "shape", waivable: true, schema: { required: ["more"], properties: { n: { type: "integer" } } } };
    await publish("half", { entry: [shape], repairs: [{ id: "numbers", for: "shape", kind: "coerce" }] });
    const { id, state_digest } = await submit("half", "half", { n: "3" });
    expectStatus(await server.request("POST", `/v1/handoffs/${id}/decisions`, { key, body: { decision: "waive", condition: "shape", reason: "known", state_digest } }), 200);
    assert.equal(await visit(id), "A waiver let it pass.");
    await says(region(page, "Verdict"), "Not enough, waived");
  });

  await t.test("an artifact is compared before and after, through a rename", async () => {
    const repairs = [{ id: "name", for: "valid", kind: "rename_artifact", from: "diff", to: "patch" }, { id: "counts", for: "valid", kind: "normalize_patch", artifact: "patch" }];
    await publish("patched", { facts: { change: { kind: "patch", artifact: "patch" } }, entry: [{ id: "valid", expr: "facts.change.valid" }], repairs });
    const text = `--- a/f\n+++ b/f\n@@ -1,1 +1,1 @@\n one\n-two\n+${MARKUP}\n three\n`;
    assert.equal(await visit((await submit("patched", "hunk", {}, { artifacts: { diff: { text } } })).id), "A repair bridged the boundary.");
    await region(page, "Repair").getByText("Before and after").click();
    await region(page, "Repair").locator("ins").waitFor();
    assert.deepEqual(await changed(region(page, "Repair")), ["@@ -1,1 +1,1 @@", "@@ -1,3 +1,3 @@"]);
    assert.equal(await page.locator("main img, main b").count(), 0);
  });

  await t.test("the page stays as it was under an open dialog", async () => {
    await visit((await submit("plain", "held", { ok: true, text: "harmless" })).id);
    await region(page, "Decisions").getByRole("button", { name: /^Return/ }).click();
    await submit("plain", "held", { ok: true, text: "swapped" });
    await says(page.locator(".handoff-notice"), "You still see it as it was");
    assert.match(await page.locator(".handoff-pane").innerText(), /harmless/);
    await page.getByRole("button", { name: "Look again" }).click();
    await says(region(page, "Evidence"), "swapped");
  });

  await t.test("the playground foretells an escalation and a wait for approval", async () => {
    await page.goto(`${server.url}/#/contracts/guarded?tab=playground`);
    for (const [evidence, verdict] of [['{"ok":false}', "Would be escalated to a person"], ['{"ok":true}', "Would pass, and await approval"]]) {
      await page.getByLabel("Evidence", { exact: true }).fill(evidence);
      await page.getByRole("button", { name: "Run preflight" }).click();
      await says(region(page, "Verdict"), verdict);
    }
  });
});
