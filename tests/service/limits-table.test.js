// docs/limits.md against the code, and against a server at each limit and one past it.
import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";
import { expectStatus, handgate, projectPath, startService } from "../harness/index.js";
import { LIMITS, memoryCap, peakMemory } from "./limits-support.js";
import { deployWith, startGate, submission, submit, upload } from "./support.js";

const CAP = 400;

test("the table has every setting that is a limit, with its default", async () => {
  const { stdout } = await handgate(["serve", "--help"]);
  const settings = [...stdout.matchAll(/^ {2}(--max-\S+|--\S+-cache|--(?:idle|request|probe)-timeout) .*\((\S+)\)$/gm)];
  assert.deepEqual(
    Object.fromEntries(LIMITS.filter(({ flag }) => flag).map(({ flag, shown }) => [flag, shown])),
    Object.fromEntries(settings.map(([, flag, preset]) => [flag, preset])),
  );
});

test("each fixed limit in the table is the constant that it names", () => {
  const product = (text) => text.split("*").reduce((all, factor) => all * Number(factor), 1);
  for (const { name, value, file, constant } of LIMITS.filter(({ flag }) => !flag)) {
    const source = fs.readFileSync(projectPath(file), "utf8").replace(/UINT64_C\((\d+)\)/g, "$1");
    const [, factors, shift = 0] = source.match(new RegExp(` ${constant} = ([\\d *]+)(?:<< (\\d+))?`)) ?? assert.fail(`${file} has no ${constant}`);
    assert.equal(product(factors) * 2 ** shift, value, name);
  }
});

let serial = 0;
const fresh = () => `s${++serial}`;
const x = (size) => "x".repeat(size);
const times = (count, make) => Array.from({ length: count }, (_, i) => make(i));
const nest = (depth, open, middle, close) => open.repeat(depth) + middle + close.repeat(depth);
const files = (count) => Object.fromEntries(times(count, (i) => [`f${i}`, "x"]));
const publish = (server, keys) => server.admin("POST", "/v1/contracts", deployWith({ name: fresh(), ...keys }));
const publishEntry = (server, condition) => publish(server, { entry: [{ id: "c", ...condition }] });
const post = (server, body, headers) => server.request("POST", "/v1/handoffs", { body, headers });
const makeKey = (server, key) => server.admin("POST", "/v1/keys", { name: fresh(), ...key });

/** A submission under a contract of its own, which has `keys`. */
async function submitUnder(server, keys, fields) {
  const { name } = expectStatus(await publish(server, keys), 201);
  return post(server, { ...submission(fresh()), contract: name, ...fields });
}

/** Passes if `text`, as an artifact, makes `expr` true of the fact `f`. */
function submitFact(server, fact, expr, text) {
  return submitUnder(server, { facts: { f: fact }, entry: [{ id: "c", expr }] }, { artifacts: { a: { text } } });
}

const submitReport = (server, as, text) => submitFact(server, { kind: "artifact", name: "a", as }, "facts.f.tests >= 1", text);

/** A request that the server counts as `size` bytes: its text, and 64 for each of its three headers. */
function sendHeaders(server, size) {
  const bare = "GET /healthz HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\nX: \r\n\r\n".length + 3 * 64;
  return server.request("GET", "/healthz", { headers: { Host: "localhost", Connection: "close", X: x(size - bare) } });
}

function sendPartHeaders(server, size) {
  const head = (name) => `Content-Disposition: form-data; name="${name}"`;
  const parts = [[`${head("contract")}\r\nX: `.padEnd(size, "x"), "deploy"], [head("subject"), fresh()], [head("evidence"), '{"green": true}']];
  const body = `${parts.map(([headers, content]) => `--b\r\n${headers}\r\n\r\n${content}\r\n`).join("")}--b--\r\n`;
  return post(server, body, { "content-type": "multipart/form-data; boundary=b" });
}

function chainedSchemas(count) {
  const links = times(count - 1, (i) => [`d${i}`, i < count - 2 ? { $ref: `#/$defs/d${i + 1}`, minimum: 0 } : { minimum: 0 }]);
  return { $ref: "#/$defs/d0", minimum: 0, $defs: Object.fromEntries(links) };
}

async function waitWithNews(server, seconds) {
  expectStatus(await submit(server, fresh()), 201);
  return server.request("GET", `/v1/inbox/deployer?wait=${seconds}`);
}

// The limit's flag or its constant, the status at the limit and past it, and a request of a given size.
const TRIALS = [
  ["--max-body", 201, 413, (server, n) => post(server, JSON.stringify(submission(fresh())).padEnd(n))],
  ["--max-headers", 200, 431, sendHeaders],
  ["--max-artifacts", 201, 400, (server, n) => upload(server, fresh(), files(n))],
  ["--max-wait", 200, 400, waitWithNews],
  ["form.c LONGEST_PART_HEADERS", 201, 400, sendPartHeaders],
  ["json_read.h JSON_MAX_DEPTH", 201, 400, (server, n) => submit(server, fresh(), { green: true, deep: JSON.parse(nest(n - 1, "[", "", "]")) })],
  ["subject.h SUBJECT_MAX_SIZE", 201, 400, (server, n) => submit(server, x(n))],
  ["artifacts.h ARTIFACT_MAX_NAME", 201, 400, (server, n) => upload(server, fresh(), { [x(n)]: "x" })],
  ["fields.c LONGEST_TEXT", 201, 400, (server, n) => server.admin("POST", `/v1/contracts?reason=${x(n)}`, deployWith({ name: fresh() }))],
  ["idempotency.c LONGEST_KEY", 201, 400, (server, n) => post(server, submission(fresh()), { "idempotency-key": x(n) })],
  ["fields.c LARGEST_LIMIT", 200, 400, (server, n) => server.request("GET", `/v1/handoffs?limit=${n}`)],
  ["reconcile.c MOST_SUBJECTS", 200, 400, (server, n) => server.admin("POST", "/v1/contracts/deploy/reconcile", { scope: {}, subjects: times(n, String), dry_run: true })],
  ["contract.h CONTRACT_MAX_NAME", 201, 400, (server, n) => publish(server, { name: x(n) })],
  ["contract.h CONTRACT_MAX_ITEMS", 201, 400, (server, n) => publish(server, { entry: times(n, (i) => ({ id: `c${i}`, expr: "evidence.green" })) })],
  ["contract.c HIGHEST_LIMIT", 201, 400, (server, n) => publish(server, { limits: { max_attempts: n } })],
  ["admission.c MOST_APPROVALS", 201, 400, (server, n) => publish(server, { admission: { approvals: n } })],
  ["syntax.h CEL_LONGEST_SOURCE", 201, 400, (server, n) => publishEntry(server, { expr: `${"evidence.a == '".padEnd(n - 1, "x")}'` })],
  ["syntax.h CEL_MOST_NESTING", 201, 400, (server, n) => publishEntry(server, { expr: nest(n, "(", "evidence.green", ")") })],
  ["syntax.h CEL_MOST_HEIGHT", 201, 400, (server, n) => publishEntry(server, { expr: `evidence${".a".repeat(n)}` })],
  ["pattern.c LONGEST_SOURCE", 201, 400, (server, n) => publishEntry(server, { schema: { pattern: `^${x(n - 1)}` } })],
  ["pattern_reader.h PATTERN_MAX_NESTING", 201, 400, (server, n) => publishEntry(server, { schema: { pattern: nest(n, "(", "x", ")") } })],
  ["keyword_readers.c DIVISOR_DIGITS", 201, 400, (server, n) => server.admin("POST", "/v1/contracts", JSON.stringify(deployWith({ name: fresh(), entry: [{ id: "c", schema: { multipleOf: "N" } }] })).replace('"N"', "1".repeat(n)))],
  ["analysis.c TALLEST", 201, 400, (server, n) => publishEntry(server, { schema: chainedSchemas(n) })],
  ["placement.h RESOURCE_MAX_NAME", 201, 422, (server, n) => submitUnder(server, { admission: { resources: [`${x(n - 1)}\${subject}`] } }, { subject: "a" })],
  ["xml.h XML_MAX_DEPTH", 201, 422, (server, n) => submitReport(server, "junit", nest(n - 1, "<testsuite>", '<testcase name="a"/>', "</testsuite>"))],
  ["tap.c MOST_LEVELS", 201, 422, (server, n) => submitReport(server, "tap", times(n, (i) => ["ok 1\n", "1..1\n"].map((line) => "    ".repeat(n - 1 - i) + line).join("")).join(""))],
  ["path.c MOST_PATH", 201, 422, (server, n) => submitFact(server, { kind: "patch", artifact: "a" }, "facts.f.valid", `--- /dev/null\n+++ b/${x(n - 2)}\n@@ -0,0 +1 @@\n+x\n`)],
  // These come last, since they end keyless mode.
  ["api_keys.c LONGEST_NAME", 201, 400, (server, n) => makeKey(server, { name: x(n) })],
  ["api_keys.c MOST_ROLES", 201, 400, (server, n) => makeKey(server, { roles: times(n, (i) => `r${i}`) })],
];

async function tryBothSides(server, [, under, over, send], value) {
  expectStatus(await send(server, value + 1), over);
  expectStatus(await send(server, value), under);
  assert.ok(peakMemory(server) < CAP);
}

test("each limit can be reached and not passed", async (t) => {
  const server = await startGate(t, { env: memoryCap(CAP) });
  for (const trial of TRIALS) {
    const { name, value } = LIMITS.find(({ flag, file, constant }) => flag === trial[0] || `${file} ${constant}`.endsWith(`/${trial[0]}`));
    await t.test(name, () => tryBothSides(server, trial, value));
  }
});

test("a setting moves its limit", async (t) => {
  const service = await startService(t);
  const facts = { f: { kind: "http", url: `${service.url}/\${subject}`, as: "text" } };
  const fetchOfSize = (server, n) => {
    service.set(`/${n}`, { body: x(n - 2) });
    return submitUnder(server, { facts, entry: [{ id: "c", expr: "size(facts.f.text) > 0" }] }, { subject: `${n}` });
  };
  const values = { "--max-body": 900_000, "--max-headers": 200_000, "--max-artifacts": 1200, "--max-wait": 3600, "--max-fact-size": 5000 };
  const args = Object.entries(values).map(([flag, value]) => `${flag}=${value}${flag === "--max-wait" ? "s" : ""}`);
  const server = await startGate(t, { args: [...args, "--allow-http", service.url], env: memoryCap(CAP) });
  for (const trial of [...TRIALS.filter(([flag]) => flag in values), ["--max-fact-size", 201, 422, fetchOfSize]]) {
    await t.test(trial[0], () => tryBothSides(server, trial, values[trial[0]]));
  }
});

test("a setting past its ceiling stops the start", async () => {
  for (const setting of ["--max-artifacts=5001", "--max-headers=1025KiB"]) {
    const { status, stderr } = await handgate(["serve", "--listen", "127.0.0.1:0", setting]);
    assert.equal(status, 2);
    assert.match(stderr, new RegExp(`${setting.split("=")[0]} must be at most`));
  }
});
