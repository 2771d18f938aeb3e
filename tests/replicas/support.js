// Several servers on one PostgreSQL database.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { expectStatus, handgate, sharedPostgres, startServer, temporaryFolder } from "../harness/index.js";

export async function newDatabase() {
  return (await sharedPostgres()).createDatabase();
}

export function hasAdminKey(server) {
  return fs.existsSync(path.join(server.data, "admin.key"));
}

/**
 * Starts servers at once, each with its own data folder and all with one key file. `each` holds the options of
 * startServer() for each, or is their number. The admin key is handed to all, as an operator would.
 */
export async function startReplicas(t, each, { db, keys = path.join(temporaryFolder(t), "keys.json") } = {}) {
  db ??= await newDatabase();
  const list = Array.isArray(each) ? each : Array(each).fill({});
  const replicas = await Promise.all(
    list.map((options) => startServer(t, { db, ...options, args: ["--signing-keys", keys, ...(options.args ?? [])] })),
  );
  const value = replicas.find(hasAdminKey).adminKey;
  for (const replica of replicas) Object.defineProperty(replica, "adminKey", { value });
  return Object.assign(replicas, { db, keys });
}

/** The result of a `serve` that must not come up. */
export async function refusedStart(t, args) {
  const data = path.join(temporaryFolder(t), "data");
  const result = await handgate(["serve", "--listen", "127.0.0.1:0", "--data", data, ...args]);
  assert.doesNotMatch(result.stderr, /listening on/);
  return { ...result, data };
}

export function expectUnavailable(reply) {
  expectStatus(reply, 503, "store_unavailable");
  assert.match(reply.headers["retry-after"], /^\d+$/);
}

/** Exports and verifies the ledger. Gives its receipts, in its order. */
export async function verifiedReceipts(t, server) {
  const env = server.clientEnvironment();
  const exported = await handgate(["ledger", "export"], { env });
  assert.equal(exported.status, 0, exported.stderr);
  const keys = await server.request("GET", "/.well-known/jwks.json");
  const cwd = temporaryFolder(t, { "ledger.jsonl": exported.stdout, "jwks.json": keys.text });
  const verified = await handgate(["ledger", "verify", "ledger.jsonl", "--keys", "jwks.json"], { cwd });
  assert.equal(verified.status, 0, verified.stdout + verified.stderr);
  return exported.stdout.trim().split("\n").flatMap((line) => JSON.parse(line).receipts ?? []);
}
