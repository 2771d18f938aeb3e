import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { expectStatus, handgate, run } from "../harness/index.js";
import { clear, deployWith, redeem, upload } from "../service/support.js";
import { becomesReady, DATABASE, expectNotReady, expectRefusal, LOG, startSqliteGate } from "./support.js";

const DAMAGED = /the store is damaged: .*restore a backup/;
const [PAGE, LOG_HEADER, FRAME] = [4096, 32, 4120];

/** Two tokens that are out, and one that is spent. */
async function startWithHistory(t) {
  const server = await startSqliteGate(t, {}, deployWith({ description: "in-the-contract" }));
  const out = await clear(server, "out", { green: true, target: "in-the-evidence" });
  const filed = expectStatus(await upload(server, "filed", { log: "in-the-artifact ".repeat(2000) }), 201);
  const spent = await clear(server, "spent");
  expectStatus(await redeem(server, spent.token), 201);
  const expectWhole = async () => {
    expectStatus(await redeem(server, spent.token), 409, "token_spent");
    assert.equal(expectStatus(await redeem(server, out.token), 201).evidence.target, "in-the-evidence");
    expectStatus(await redeem(server, filed.token), 201);
  };
  return { server, tokens: { out: out.token, filed: filed.token, spent: spent.token }, expectWhole, file: (name) => path.join(server.data, name) };
}

/** Changes the file in place. Gives a function that puts back the pages that it changed. */
function edit(file, change) {
  const whole = fs.readFileSync(file);
  const changed = Buffer.from(whole);
  change(changed);
  assert.ok(!changed.equals(whole));
  const overwrite = (wanted) => {
    const descriptor = fs.openSync(file, "r+");
    for (let at = 0; at < whole.length; at += PAGE) {
      const [before, after, page] = [whole, changed, wanted].map((bytes) => bytes.subarray(at, at + PAGE));
      if (!before.equals(after)) fs.writeSync(descriptor, page, 0, page.length, at);
    }
    fs.closeSync(descriptor);
  };
  overwrite(changed);
  return () => overwrite(whole);
}

const flipAt = (at) => (bytes) => (bytes[at] ^= 1);
const pageOf = (bytes, text) => bytes.lastIndexOf(text) - (bytes.lastIndexOf(text) % PAGE);
const zeroPageOf = (text) => (bytes) => bytes.fill(0, pageOf(bytes, text), pageOf(bytes, text) + PAGE);
const flipEach = (pattern) => (bytes) => {
  for (const { index } of bytes.toString("latin1").matchAll(pattern)) bytes[index + 1] ^= 1;
};

test("a damaged page delivers nothing and admits nobody, and serves again once it is put back", async (t) => {
  const { server, tokens, expectWhole, file } = await startWithHistory(t);
  for (const [what, token, change] of [
    ["a bit of the evidence", tokens.out, flipEach("in-the-evidence")],
    ["a bit of the contract", tokens.out, flipEach("in-the-contract")],
    ["a bit of an artifact", tokens.filed, flipEach("in-the-artifact")],
    ["a bit of a handoff's state", tokens.spent, flipEach(/admitted(?!_at)/g)],
    ["a page of zeros", tokens.filed, zeroPageOf("in-the-artifact")],
  ]) {
    t.diagnostic(what);
    await server.stop();
    const mend = edit(file(DATABASE), change);
    await server.start();
    expectRefusal(await redeem(server, token), DAMAGED);
    await expectNotReady(server, DAMAGED);
    mend();
    await becomesReady(server);
  }
  await expectWhole();
});

test("a database that is cut under a running server admits nobody until it is whole again", async (t) => {
  const { server, tokens, expectWhole, file } = await startWithHistory(t);
  await server.restart();
  const whole = fs.readFileSync(file(DATABASE));
  const kept = pageOf(whole, "in-the-artifact");
  fs.truncateSync(file(DATABASE), kept);
  expectRefusal(await redeem(server, tokens.filed), DAMAGED);
  await expectNotReady(server, DAMAGED);
  fs.appendFileSync(file(DATABASE), whole.subarray(kept));
  await becomesReady(server);
  await expectWhole();
});

test("a bit that flips in the log of a running server is not delivered", async (t) => {
  const { server, tokens, expectWhole, file } = await startWithHistory(t);
  expectStatus(await server.admin("POST", "/v1/ledger/seal"), 200);
  const mend = edit(file(LOG), flipEach("in-the-artifact"));
  expectRefusal(await redeem(server, tokens.filed), DAMAGED);
  await expectNotReady(server, DAMAGED);
  mend();
  await becomesReady(server);
  await expectWhole();
});

function readFolder(folder) {
  return Object.fromEntries(fs.readdirSync(folder).map((name) => [name, fs.readFileSync(path.join(folder, name))]));
}

async function expectEachRefused(server, damages) {
  const whole = readFolder(server.data);
  for (const [what, damage] of Object.entries(damages)) {
    damage();
    const damaged = readFolder(server.data);
    const { status, stderr } = await handgate(["serve", "--listen", "127.0.0.1:0", "--data", server.data]);
    assert.notEqual(status, 0, what);
    assert.match(stderr, DAMAGED, `${what}: ${stderr}`);
    assert.deepEqual(readFolder(server.data), damaged, `${what}: the files were changed`);
    for (const [name, bytes] of Object.entries(whole)) fs.writeFileSync(path.join(server.data, name), bytes, { mode: 0o600 });
  }
  await server.start();
}

test("a database with a damaged header, or cut short, is refused untouched", async (t) => {
  const { server, expectWhole, file } = await startWithHistory(t);
  await server.stop();
  const database = file(DATABASE);
  await expectEachRefused(server, {
    "the magic": () => edit(database, flipAt(3)),
    "the room for checksums": () => edit(database, (bytes) => (bytes[20] = 0)),
    "the list of free pages": () => edit(database, flipAt(35)),
    "the schema": () => edit(database, flipEach("CREATE TABLE admissions")),
    "half the file": () => fs.truncateSync(database, 20 * PAGE),
  });
  await expectWhole();
});

test("a log that was damaged after a crash is refused untouched, where SQLite would forget its end", async (t) => {
  const { server, expectWhole, file } = await startWithHistory(t);
  await server.kill();
  const [log, index] = [file(LOG), file("handgate.db-shm")];
  const frames = new Uint32Array(Uint8Array.from(fs.readFileSync(index)).buffer)[4];
  const inFrame = (number) => LOG_HEADER + (number - 1) * FRAME + 2000;
  await expectEachRefused(server, {
    "the header": () => edit(log, flipAt(17)),
    "the middle": () => edit(log, flipAt(inFrame(frames >> 1))),
    "the middle, with no index": () => edit(log, flipAt(inFrame(frames >> 1))) && fs.rmSync(index),
    "the last commit": () => edit(log, flipAt(inFrame(frames))),
    "a cut": () => fs.truncateSync(log, LOG_HEADER + (frames - 1) * FRAME),
    "no log": () => fs.rmSync(log),
    "an emptied database": () => fs.truncateSync(file(DATABASE), 0),
  });
  await expectWhole();
});

test("other programs find the file sound, and a page-wise copy of it serves", async (t) => {
  const { server, expectWhole, file } = await startWithHistory(t);
  await server.stop();
  const copy = path.join(server.folder, "copy");
  const script = "import sqlite3, sys; a, b = map(sqlite3.connect, sys.argv[1:]); a.backup(b); print(*b.execute('PRAGMA integrity_check')); a.close(); b.close()";
  assert.equal((await run("python3", ["-c", script, file(DATABASE), copy])).stdout, "('ok',)\n");
  fs.renameSync(copy, file(DATABASE));
  await server.start();
  await expectWhole();
});
