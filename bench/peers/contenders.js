// The programs that Handgate is compared with: how each is started, and how its work is verified.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import net from "node:net";
import { call } from "../client.js";
import { freePort, startServer } from "../processes.js";
import { expectStored } from "../rounds.js";
import { selectValue } from "../sqlite.js";
import { evidence, submission, weakEvidence } from "../work.js";

/** @typedef {import("../rounds.js").Contender} Contender */

const SCHEMA = "bench/peers/schema.json";

/** The version of each peer that has been started. @type {Record<string, string>} */
export const peerVersions = {};

/** @type {(program: string, ...args: string[]) => string} */
const ask = (program, ...args) => execFileSync(program, args, { encoding: "utf8", stdio: ["ignore", "pipe", "inherit"] }).trim();

/** @param {string} folder @param {string} program @param {(port: string) => string[]} args */
async function start(folder, program, args) {
  const port = await freePort();
  const child = await startServer(program, args(String(port)), `${folder}/log`, async () => {
    const socket = net.connect(port, "127.0.0.1");
    await once(socket, "connect");
    socket.destroy();
  });
  return { processes: [child], origin: `http://127.0.0.1:${port}` };
}

/** @param {string} folder */
const countRows = (folder) => Number(selectValue(`${folder}/db`, "SELECT count(*) FROM handoffs"));

/** @type {Contender} */
export async function opa(folder) {
  const program = ask("bench/peers/install", "opa");
  peerVersions.OPA ??= ask(program, "version").split(/\s/)[1];
  const flags = ["--server", "--skip-version-check", "--log-level", "error"];
  const { processes, origin } = await start(folder, program, (port) => ["run", ...flags, "--addr", `127.0.0.1:${port}`, "bench/peers/policy.rego", `schema:${SCHEMA}`]);
  const url = `${origin}/v1/data/handoff/verdict`;
  assert.deepEqual((await call(url, "", { input: { evidence } })).result, { compatible: true, failed: [] });
  assert.deepEqual((await call(url, "", { input: { evidence: weakEvidence } })).result.failed, ["confident", "shape"]);
  return { processes, urls: [url], bodies: [`{"input":${submission()}}`], verify: async () => {} };
}

/** @type {Contender} */
export async function diy(folder) {
  const script = ask("bench/peers/install", "diy");
  const { processes, origin } = await start(folder, process.execPath, (port) => [script, port, `${folder}/db`, SCHEMA]);
  const url = `${origin}/v1/handoffs`;
  assert.deepEqual(await call(url, "", { subject: "weak", evidence: weakEvidence }), { ok: false, token: null });
  return { processes, urls: [url], bodies: [submission()], verify: async (answered) => expectStored(countRows(folder) - 1, answered) };
}

/** @type {Contender} */
export async function floor(folder) {
  const { processes, origin } = await start(folder, ask("bench/peers/install", "floor"), (port) => [port, `${folder}/db`]);
  return { processes, urls: [`${origin}/v1/handoffs`], bodies: [submission()], verify: async (answered) => expectStored(countRows(folder), answered) };
}
