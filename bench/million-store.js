// Fills a store quickly. A real server makes one handoff of each contract and state. SQL then copies
// their rows, receipts included, under new ids and subjects and over 90 days. The server seals and
// tallies the copies itself. Their receipts still name the originals, so the ledger does not verify.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { startHandgate } from "./contenders.js";
import { renewChecksums } from "./page-checksums.js";

const SPAN_MS = 90 * 24 * 3600 * 1000;
const CONTRACTS = 12;

/** Of 20 copies. The other states, and the contract "rare", have only their originals, which are made the oldest. */
const MIX = { finished: 12, cleared: 4, rejected: 2, admitted: 1, cancelled: 1 };

const entry = [{ id: "ready", expr: "evidence.ready" }];

/** @param {string} api @param {string} key */
export const client = (api, key) => async (/** @type {string} */ path, /** @type {unknown} */ body = undefined) => {
  const headers = { "content-type": "application/json", authorization: `Bearer ${key}` };
  const reply = await fetch(api + path, { method: body ? "POST" : "GET", headers, body: JSON.stringify(body) });
  const answer = /** @type {any} */ (await reply.json());
  assert.ok(reply.ok || answer.state, `${path}: ${JSON.stringify(answer)}`);
  return answer;
};

/** @param {string} data @param {string} python a statement, with the connection `db` @param {string} sql */
function runSql(data, python, sql) {
  const script = `import sqlite3, sys; db = sqlite3.connect(sys.argv[1]); sql = sys.stdin.read(); ${python}`;
  return execFileSync("python3", ["-c", script, `${data}/handgate.db`], { input: sql, encoding: "utf8" }).trim();
}

/** @type {(data: string, sql: string) => string} */
const ask = (data, sql) => runSql(data, "print(db.execute(sql).fetchone()[0])", sql);

/** @param {ReturnType<typeof client>} call @param {string} contract @param {unknown} subject @param {string} state */
async function makeOriginal(call, contract, subject, state) {
  const evidence = { ready: state !== "rejected", summary: "Three findings, each with a source.", files: ["notes.md"] };
  const { id, token } = await call("/handoffs", { contract, subject, evidence });
  if (state === "cancelled") await call(`/handoffs/${id}/decisions`, { decision: "cancel", reason: "No longer needed." });
  if (state === "admitted" || state === "finished") {
    const admission = await call("/admissions", { token });
    if (state === "finished") await call(`/admissions/${admission.id}/finish`, { outcome: "done" });
  }
  assert.equal((await call(`/handoffs/${id}`)).state, state);
  return id;
}

/** The originals' ids, each as often as it is to be copied. Odd contracts have subjects with parts. @param {ReturnType<typeof client>} call */
async function makeOriginals(call) {
  await call("/contracts", { name: "rare", from: "archivist", to: "historian", entry, admission: { approvals: 1, approvers: "curator" } });
  await call("/handoffs", { contract: "rare", subject: "The-First-Record", evidence: { ready: true } });
  const ids = [];
  for (let i = 0; i < CONTRACTS; i++) {
    const name = `step-${i}`;
    await call("/contracts", { name, from: `role-${i}`, to: `role-${i + 1}`, entry, admission: { ttl: "none" }, ...(i % 2 && { subject: ["repo", "pr"] }) });
    for (const [state, share] of Object.entries(MIX))
      ids.push(...Array(share).fill(await makeOriginal(call, name, i % 2 ? { repo: "acme/first", pr: state } : state, state)));
  }
  return ids;
}

/** Copies the rows of `table` whose `owner` is an original. @param {string} data @param {string} table @param {string} owner @param {Record<string, string>} changes */
function copying(data, table, owner, changes) {
  const columns = ask(data, `SELECT group_concat(name) FROM pragma_table_info('${table}')`).split(",");
  return `INSERT INTO ${table} SELECT ${columns.map((name) => changes[name] ?? `o.${name}`)}
    FROM copies AS c CROSS JOIN temp.original_${table} AS o ON o.${owner} = c.original;`;
}

/** @param {string} data @param {string[]} originals @param {number} count */
function copyOriginals(data, originals, count) {
  const start = Date.now() - SPAN_MS;
  const subject = "iif(o.subject LIKE '%=%', 'pr=' || c.i || '&repo=acme%2Fapp-' || (c.i % 97), 'post-' || c.i)";
  const admission = "substr(c.id, 1, 24) || printf('%012x', c.i)";
  const keep = (/** @type {string} */ table, /** @type {string} */ owner) =>
    `CREATE TEMP TABLE original_${table} AS SELECT * FROM ${table}; CREATE INDEX temp.by_${table} ON original_${table} (${owner});`;
  const oldestId = `'${start.toString(16).padStart(12, "0").replace(/^.{8}/, "$&-")}-7000-8000-000000000000'`;

  runSql(data, "db.executescript(sql)", `
    PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA cache_size = -300000; BEGIN;
    ${keep("handoffs", "id")} ${keep("events", "handoff")} ${keep("admissions", "handoff")}
    CREATE TEMP TABLE mix (place INTEGER PRIMARY KEY, original TEXT);
    INSERT INTO mix VALUES ${originals.map((id, place) => `(${place}, '${id}')`)};
    CREATE TEMP TABLE copies AS
      WITH RECURSIVE up(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM up WHERE i < ${count}),
        timed AS (SELECT i, ${start} + i * ${Math.floor(SPAN_MS / count)} AS at FROM up)
      SELECT i, at, (SELECT original FROM mix WHERE place = i * 101 % ${originals.length}) AS original,
        printf('%08x-%04x-7000-8000-', at >> 16, at & 65535) || lower(hex(randomblob(6))) AS id FROM timed;
    ${copying(data, "handoffs", "id", { id: "c.id", subject, created_at: "c.at", updated_at: "c.at", admission: `iif(o.admission IS NULL, NULL, ${admission})`,
      token_expires_at: `iif(o.state = 'cleared', c.at + ${40 * SPAN_MS}, NULL)` })}
    ${copying(data, "events", "handoff", { position: "NULL", handoff: "c.id", at: "c.at" })}
    ${copying(data, "admissions", "handoff", { id: admission, token_id: "c.id", handoff: "c.id", subject, at: "c.at" })}
    INSERT INTO admission_parts SELECT * FROM (
      SELECT contract, substr(subject, 1, instr(subject, '&') - 1), at, id FROM admissions WHERE subject LIKE '%app-%' UNION ALL
      SELECT contract, substr(subject, instr(subject, '&') + 1), at, id FROM admissions WHERE subject LIKE '%app-%');
    DROP TRIGGER receipts_never_change;
    UPDATE events SET handoff = ${oldestId} WHERE handoff = (SELECT id FROM handoffs WHERE contract = 'rare');
    UPDATE handoffs SET id = ${oldestId}, created_at = ${start} WHERE contract = 'rare';
    ${ask(data, "SELECT sql FROM sqlite_schema WHERE name = 'receipts_never_change'")};
    COMMIT; PRAGMA journal_mode = WAL;`);
}

/** @param {import("node:child_process").ChildProcess} child */
export async function stop(child) {
  if (child.kill()) await once(child, "exit");
}

/** @param {string} data a folder that does not exist yet @param {number} count */
export async function fillStore(data, count) {
  const { child, api, admin } = await startHandgate(data);
  const originals = await makeOriginals(client(api, admin));
  await stop(child);
  copyOriginals(data, originals, count);
  renewChecksums(`${data}/handgate.db`);
}

/** Waits until the running server has sealed and tallied every event. @param {string} data */
export async function awaitDuties(data) {
  const left = `SELECT (SELECT max(position) FROM events) - min((SELECT position FROM tally_cursor),
    coalesce((SELECT last_position FROM checkpoints ORDER BY number DESC LIMIT 1), 0))`;
  for (let events; (events = Number(ask(data, left))) > 0; await sleep(10_000)) console.error(`${events} events are still to be sealed or tallied`);
}
