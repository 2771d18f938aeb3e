// What a user would write instead: Fastify, Ajv, an Ed25519 JWT and SQLite (WAL, synchronous=FULL),
// with one commit for all the requests of a turn of the event loop.
// usage: node diy.js PORT DATABASE SCHEMA
import crypto from "node:crypto";
import fs from "node:fs";
import { createRequire } from "node:module";

/** @typedef {{row: string[], done: (nothing?: unknown) => void}} Waiting */

// Not imports, so that the types can be checked where these packages are not installed.
const [Ajv, openDatabase, fastify] = ["ajv", "better-sqlite3", "fastify"].map(createRequire(import.meta.url));

const [port, file, schema] = process.argv.slice(2);
const hasShape = new Ajv({ allErrors: true }).compile(JSON.parse(fs.readFileSync(schema, "utf8")));
const { privateKey } = crypto.generateKeyPairSync("ed25519");

const db = openDatabase(file);
db.pragma("journal_mode = wal");
db.pragma("synchronous = full");
db.exec("CREATE TABLE handoffs (id INTEGER PRIMARY KEY, subject TEXT UNIQUE, evidence TEXT, receipt TEXT)");
const insert = db.prepare("INSERT INTO handoffs (subject, evidence, receipt) VALUES (?, ?, ?)");
const commit = db.transaction((/** @type {Waiting[]} */ batch) => batch.forEach(({ row }) => insert.run(row)));

/** @type {Waiting[]} */
let waiting = [];

function commitWaiting() {
  const batch = waiting;
  waiting = [];
  commit(batch);
  batch.forEach(({ done }) => done());
}

/** @param {string[]} row */
function store(row) {
  return new Promise((done) => {
    if (waiting.push({ row, done }) === 1) setImmediate(commitWaiting);
  });
}

/** @param {{findings: {confidence: number}[], open_questions: string[], recommended_angle: string | null}} evidence */
function passes(evidence) {
  return (
    hasShape(evidence) &&
    evidence.findings.every(({ confidence }) => confidence >= 0.6) &&
    evidence.open_questions.length <= 3 &&
    evidence.recommended_angle !== null
  );
}

/** @param {object} value */
const encode = (value) => Buffer.from(JSON.stringify(value)).toString("base64url");

/** @param {any} request @param {any} reply */
async function submit({ body: { subject, evidence } }, reply) {
  const ok = passes(evidence);
  const text = JSON.stringify(evidence);
  const digest = crypto.createHash("sha256").update(text).digest("hex");
  const head = `${encode({ alg: "EdDSA" })}.${encode({ sub: subject, digest, exp: Math.floor(Date.now() / 1000) + 3600 })}`;
  const token = ok ? `${head}.${crypto.sign(null, Buffer.from(head), privateKey).toString("base64url")}` : null;
  await store([subject, text, JSON.stringify({ ok, digest })]);
  return reply.code(ok ? 201 : 422).send({ ok, token });
}

fastify().post("/v1/handoffs", submit).listen({ port: Number(port), host: "127.0.0.1" });
