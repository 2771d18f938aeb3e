import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import fs from "node:fs";
import { test } from "node:test";
import { expectStatus, makeRepository, outsideData, projectPath } from "../harness/index.js";
import { deployWith, redeem, show, startGate, submission, upload } from "./support.js";

const TEXTS = { empty: "", "line ends": "a\r\nb\n\r", marked: "\ufeffé😀\r\n--", nul: "a\0b", "ü%2F?#.txt": "name" };
const FILES = {
  ...Object.fromEntries(Object.entries(TEXTS).map(([name, text]) => [name, Buffer.from(text)])),
  binary: Buffer.from(Array.from({ length: 300_000 }, (_, i) => (i * 7 + (i >> 8)) & 255)),
  utf16: Buffer.from("\ufeff{}", "utf16le"),
};

function uploadAsJson(server, contents, encode) {
  const artifacts = Object.fromEntries(Object.entries(contents).map(([name, content]) => [name, encode(content)]));
  return server.request("POST", "/v1/handoffs", { body: { ...submission("a"), artifacts } });
}

const WAYS = {
  "a form": [FILES, (server) => upload(server, "a", FILES)],
  base64: [FILES, (server) => uploadAsJson(server, FILES, (bytes) => ({ base64: bytes.toString("base64") }))],
  text: [TEXTS, (server) => uploadAsJson(server, TEXTS, (text) => ({ text }))],
};

for (const [way, [contents, send]] of Object.entries(WAYS)) {
  test(`artifacts sent as ${way} come back byte for byte, after kill -9`, async (t) => {
    const server = await startGate(t);
    const handoff = expectStatus(await send(server), 201);
    await server.crash();
    const admission = expectStatus(await redeem(server, handoff.token), 201);
    assert.deepEqual(Object.keys(admission.artifacts).sort(), Object.keys(contents).sort());
    assert.deepEqual(handoff.exit_evidence.artifacts, admission.artifacts);
    for (const name of Object.keys(contents)) {
      const bytes = FILES[name];
      assert.deepEqual(admission.artifacts[name], { size: bytes.length, sha256: createHash("sha256").update(bytes).digest("hex") }, name);
      for (const owner of [`handoffs/${handoff.id}`, `admissions/${admission.id}`]) {
        const reply = await server.request("GET", `/v1/${owner}/artifacts/${encodeURIComponent(name)}`);
        assert.ok(reply.bytes?.equals(bytes), `${name} of ${owner}: ${reply.status}`);
      }
    }
  });
}

test("every outside report gives its counts, and only a whole one with no failure passes", async (t) => {
  const folder = outsideData(t, "reports");
  if (!folder) return;
  const formats = ["junit", "tap", "sarif", "lcov", "cobertura"];
  const reads = { junit: "failed", tap: "failed", sarif: "errors", lcov: "lines - facts.lcov.covered", cobertura: "lines - facts.cobertura.covered" };
  const contract = deployWith({
    facts: Object.fromEntries(formats.map((as) => [as, { kind: "artifact", name: as, as }])),
    entry: formats.map((as) => ({ id: as, when: `facts.${as}.exists`, expr: `facts.${as}.${reads[as]} == 0` })),
  });
  const server = await startGate(t, {}, contract);
  const reports = Object.entries(JSON.parse(fs.readFileSync(`${folder}/expected.json`, "utf8")));
  assert.ok(reports.length > 40);
  for (const [file, wanted] of reports) {
    const format = file.split("/")[0];
    const passes = !wanted.error && (wanted.failed ?? wanted.errors ?? wanted.lines - wanted.covered) === 0;
    const reply = await upload(server, file, { [format]: fs.readFileSync(`${folder}/${file}`) });
    assert.equal(reply.status, passes ? 201 : 422, `${file}: ${reply.text}`);
    const fact = (await show(server, `/v1/handoffs/${reply.body.id}/evidence`)).facts[format];
    if (wanted.error) assert.ok(reply.body.next.failures[0].message.includes(fact.error), `${file}: ${reply.text}`);
    else for (const field of Object.keys(wanted)) assert.equal(fact[field], wanted[field], `${field} of ${file}`);
  }
});

test("each patch case comes out as written, and git applies what is delivered", async (t) => {
  const cases = fs.readFileSync(projectPath("tests/probes/patch/patches.jsonl"), "utf8").trim().split("\n").map((line) => JSON.parse(line));
  const repository = makeRepository(t, {});
  const contract = deployWith({
    facts: { change: { kind: "patch", artifact: "patch", workspace: "app" } },
    entry: [{ id: "applies", expr: "facts.change.applies" }],
    repairs: [{ id: "tidy", for: "applies", kind: "normalize_patch", artifact: "patch" }],
  });
  const server = await startGate(t, { args: ["--workspace", `app=${repository.folder}`] }, contract);
  assert.equal(cases.length, 10);
  for (const { name, base, patch, want } of cases) {
    repository.write("a.txt", base);
    repository.commit(name);
    const handoff = expectStatus(await upload(server, name, { patch }), want === "rejected" ? 422 : 201);
    assert.equal(handoff.inherited_state_check.outcome, want === "repaired" ? "repairable" : want, name);
    assert.equal(repository.git("status", "--porcelain"), "", name);
    assert.equal((await server.request("GET", `/v1/handoffs/${handoff.id}/artifacts/patch`)).text, patch, name);
    if (name === "context not in the file") assert.match(handoff.next.feedback, /line 2 of the file is "two"/);
    if (want === "rejected") continue;

    const admission = expectStatus(await redeem(server, handoff.token), 201);
    const { text } = await server.request("GET", `/v1/admissions/${admission.id}/artifacts/patch`);
    assert.equal(text === patch, want === "compatible", name);
    repository.write(".git/delivered.patch", text);
    repository.git("apply", ".git/delivered.patch");
    if (patch.includes("n.txt")) assert.equal(repository.read("n.txt"), "red\ngreen\nblue\n");
    else assert.equal(repository.read("a.txt"), base.replace("two", "TWO"), name);
    repository.git("clean", "--force", "--quiet");
  }
});
