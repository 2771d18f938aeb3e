import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { atEnd, binary, eventually, expectStatus, projectPath, run } from "../harness/index.js";
import { clear, listAll, receiptKinds, redeem, show, submit, upload } from "../service/support.js";
import { becomesReady, DATABASE, expectNotReady, expectRefusal, LOG, startOnDisk } from "./support.js";

const IO_ERROR = /disk I\/O error/;

for (const fault of ["fail-sync", "fail-write"]) {
  test(`${fault}: nothing is promised, service returns, and what it then answers survives a power cut`, async (t) => {
    const { disk, server, cutPower } = await startOnDisk(t);
    const { id, token } = await clear(server, "kept");
    const mend = disk.inject(fault, LOG);
    expectRefusal(await upload(server, "refused", { log: randomBytes(100_000) }), IO_ERROR);
    expectRefusal(await redeem(server, token), IO_ERROR);
    await expectNotReady(server, IO_ERROR);
    assert.equal((await show(server, `/v1/handoffs/${id}`)).state, "cleared");

    mend();
    await becomesReady(server);
    const admission = expectStatus(await redeem(server, token), 201);
    await cutPower();
    assert.deepEqual(await show(server, `/v1/admissions/${admission.id}`), admission);
    expectStatus(await redeem(server, token), 409, "token_spent");
    assert.deepEqual((await listAll(server, "/v1/handoffs")).map(({ subject }) => subject), ["kept"]);
    assert.deepEqual(disk.sentTooSoon, []);
  });
}

test("a redemption whose sync failed does not come back after a crash", async (t) => {
  const { disk, server } = await startOnDisk(t);
  const { id, token } = await clear(server, "a");
  expectStatus(await server.admin("POST", "/v1/ledger/seal"), 200);
  const mend = disk.inject("fail-sync", LOG);
  expectRefusal(await redeem(server, token), IO_ERROR);
  await server.kill();
  mend();
  await server.start();
  expectStatus(await redeem(server, token), 201);
  assert.deepEqual(await receiptKinds(server, id), ["completion", "compatibility", "admission"]);
});

/** Another program reads from this moment's state until the function that this gives is called. */
async function holdSnapshot(t, server) {
  const script = "import sqlite3, sys; db = sqlite3.connect(sys.argv[1]); db.executescript('BEGIN; SELECT 1 FROM blobs'); print(flush=True); sys.stdin.read()";
  const reader = spawn("python3", ["-c", script, path.join(server.data, DATABASE)]);
  atEnd(t, () => reader.kill());
  await once(reader.stdout, "data");
  return () => once(reader.stdin.end() && reader, "exit");
}

test("pages that a checkpoint's failed sync lost are written again before the log is reused", async (t) => {
  const { disk, server, cutPower } = await startOnDisk(t);
  const log = randomBytes(100_000);
  const { id } = expectStatus(await upload(server, "early", { log }), 201);
  const release = await holdSnapshot(t, server);
  let count = 0;
  /** Commits enough for a checkpoint, as often as it takes. */
  const fillLogUntil = (what, isDone) =>
    eventually(what, async () => {
      expectStatus(await upload(server, `large-${count++}`, { log: randomBytes(2_100_000) }), 201);
      return isDone();
    });
  const salt = () => fs.readFileSync(path.join(server.data, LOG)).toString("hex", 16, 24);

  // The reader keeps the checkpoint from the log's end, so SQLite counts its pages as folded before they are synced.
  const mend = disk.inject("fail-sync", DATABASE);
  await fillLogUntil("the sync to fail", () => disk.catchUp().seen.lose);
  mend();
  const before = salt();
  await release();
  await fillLogUntil("the log to begin anew", () => salt() !== before);
  await cutPower();
  assert.deepEqual((await server.admin("GET", `/v1/handoffs/${id}/artifacts/log`)).bytes, log);
});

test("a signing key that cannot be synced is not used, and leaves no file", async (t) => {
  const { disk, server, cutPower } = await startOnDisk(t);
  const files = fs.readdirSync(server.data);
  const mend = disk.inject("fail-sync", "signing-keys.json.new");
  expectRefusal(await server.admin("POST", "/v1/signing-keys/rotate"), /Input\/output error/);
  mend();
  assert.deepEqual(fs.readdirSync(server.data), files);
  const { token } = expectStatus(await submit(server, "a"), 201);
  await cutPower();
  expectStatus(await redeem(server, token), 201);
});

test("a full disk", async () => {
  const args = ["--map-root-user", "--mount", process.execPath, projectPath("tests/crashes/full-disk.js")];
  const { status, stdout, stderr } = await run("unshare", args, { env: { HANDGATE_BINARY: binary } });
  assert.equal(status, 0, stdout + stderr);
  assert.match(stdout, /^# pass 1$|ℹ pass 1$/m);
});
