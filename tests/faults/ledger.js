import assert from "node:assert/strict";
import { handgate, temporaryFolder } from "../harness/index.js";

/** Fails unless the server's exported ledger verifies by its public keys. */
export async function expectSoundLedger(t, server) {
  const exported = await handgate(["ledger", "export"], { env: server.clientEnvironment() });
  const keys = await server.request("GET", "/.well-known/jwks.json");
  const cwd = temporaryFolder(t, { "ledger.jsonl": exported.stdout, "jwks.json": keys.text });
  const { status, stdout, stderr } = await handgate(["ledger", "verify", "ledger.jsonl", "--keys", "jwks.json"], { cwd });
  assert.equal(status, 0, exported.stderr + stdout + stderr);
}
