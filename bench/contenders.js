// The two programs that are compared: how each is started, and how its answers are verified.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import net from "node:net";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

/**
 * @typedef {import("node:child_process").ChildProcess} Process
 *
 * @typedef {object} Running
 * @property {Process} process
 * @property {string} url  where the load goes
 * @property {string[]} scriptArguments  for submit.lua, after the evidence
 * @property {Record<string, string>} env  for submit.lua
 * @property {(answered: number) => Promise<void>} verify  throws unless the work was really done
 *
 * @typedef {(folder: string) => Promise<Running>} Contender  keeps its files in `folder`
 */

const evidence = JSON.parse(fs.readFileSync("bench/evidence.json", "utf8"));
const weakEvidence = { ...evidence, findings: [{ ...evidence.findings[0], confidence: 0.1, sources: [] }] };

/** @type {Set<Process>} */
const started = new Set();
process.on("exit", () => started.forEach((child) => child.kill("SIGKILL")));

async function freeAddress() {
  const probe = net.createServer().listen(0, "127.0.0.1");
  await once(probe, "listening");
  const { port } = /** @type {net.AddressInfo} */ (probe.address());
  await once(probe.close(), "close");
  return `127.0.0.1:${port}`;
}

/** @param {string} program @param {string[]} args @param {string} healthUrl */
async function start(program, args, healthUrl) {
  const child = spawn(program, args, { stdio: ["ignore", "ignore", "pipe"] });
  let log = "";
  child.stderr.on("data", (text) => (log += text));
  await once(child, "spawn");
  started.add(child);
  for (let tries = 0; !(await fetch(healthUrl).then(({ ok }) => ok, () => false)); tries++) {
    assert.ok(child.exitCode === null && tries < 600, `${program} did not start:\n${log}`);
    await sleep(50);
  }
  return child;
}

/** @param {Process} child */
export async function kill(child) {
  if (child.kill("SIGKILL")) await once(child, "exit");
}

/** @param {string} url @param {string} key @param {unknown} [body] @returns {Promise<any>} */
async function call(url, key, body) {
  const headers = { "content-type": "application/json", authorization: `Bearer ${key}` };
  return (await fetch(url, { method: body ? "POST" : "GET", headers, body: JSON.stringify(body) })).json();
}

/** @param {string} data */
export async function startHandgate(data) {
  const address = await freeAddress();
  const args = ["serve", "--listen", address, "--data", data];
  const child = await start(process.env.HANDGATE_BINARY || "build/handgate", args, `http://${address}/readyz`);
  return { child, api: `http://${address}/v1`, admin: fs.readFileSync(path.join(data, "admin.key"), "utf8").trim() };
}

/** @param {string} api @param {string} key */
async function countCleared(api, key) {
  let count = 0;
  let cursor = "";
  do {
    const page = await call(`${api}/handoffs?state=cleared&limit=500${cursor}`, key);
    count += page.items.length;
    cursor = page.next ? `&cursor=${encodeURIComponent(page.next)}` : "";
  } while (cursor);
  return count;
}

/** @type {Contender} */
export async function handgate(folder) {
  const data = path.join(folder, "data");
  const { child, api, admin } = await startHandgate(data);
  await call(`${api}/contracts`, admin, JSON.parse(fs.readFileSync("bench/contract.json", "utf8")));
  const { key } = await call(`${api}/keys`, admin, { name: "bench", roles: ["researcher"], rights: [] });
  const weak = await call(`${api}/handoffs`, key, { contract: "bench", subject: "weak", evidence: weakEvidence });
  assert.equal(weak.next?.failures.length, 2, JSON.stringify(weak));

  return {
    process: child,
    url: `${api}/handoffs`,
    scriptArguments: [],
    env: { HANDGATE_KEY: key },
    // The measured process has had kill -9 by now, so this counts what it had written.
    async verify(answered) {
      const again = await startHandgate(data);
      const stored = await countCleared(again.api, admin);
      await kill(again.child);
      assert.ok(stored >= answered, `${answered} verdicts were answered, but only ${stored} are stored`);
    },
  };
}

/** @type {Contender} */
export async function opa() {
  const address = await freeAddress();
  const args = ["run", "--server", "--skip-version-check", "--log-level", "error", "--addr", address];
  const files = ["bench/policy.rego", "schema:bench/schema.json"];
  const child = await start(process.env.OPA || "opa", [...args, ...files], `http://${address}/health`);
  const url = `http://${address}/v1/data/handoff/verdict`;
  assert.deepEqual((await call(url, "", { input: { evidence } })).result, { compatible: true, failed: [] });
  assert.deepEqual((await call(url, "", { input: { evidence: weakEvidence } })).result.failed, ["confident", "shape"]);
  return { process: child, url, scriptArguments: ["opa"], env: {}, verify: async () => {} };
}
