// `check` and `test` with artifacts and live facts, and no server.
import assert from "node:assert/strict";
import { once } from "node:events";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { launch, waitForEnd } from "../harness/command.js";
import { binary, startHttp, temporaryFolder } from "../harness/index.js";
import { RECORDED, REPORTS, workplace } from "./support.js";

const NOTE = `name: note
from: me
to: me-later
facts:
  note: {kind: file, workspace: app, path: handoff.md, as: markdown}
entry:
  - id: frontmatter
    of: facts.note.frontmatter
    schema: {properties: {by: {enum: [agent, user]}}}
  - id: filled
    expr: facts.note.sections.all(s, s.text != "")
  - id: ordered
    expr: facts.note.sections.map(s, s.heading) == ["Done", "Next"]
  - id: both
    expr: facts.note.sections[0].text == facts.note.sections[1].text
  - id: listed
    of: facts.note.sections.map(s, s.heading)
    schema: {items: {enum: [Done, Next]}}
`;

const healthContract = (url) => `name: health
from: a
to: b
facts:
  health: {kind: http, url: "${url}/health"}
entry:
  - {id: up, expr: facts.health.status == 200}
  - {id: said, expr: evidence == null}
`;

test("check merges the reports that a glob matches", async (t) => {
  const cli = workplace(t, REPORTS);
  const passed = JSON.parse((await cli(0, "check tested.yaml --artifact junit-1=pass.xml --json")).stdout);
  assert.equal(passed.exit_evidence.artifacts["junit-1"].size, REPORTS["pass.xml"].length);
  const failed = await cli(1, "check tested.yaml --artifact junit-1=pass.xml --artifact junit-2=fail.xml");
  assert.match(failed.stdout, /failed tests-pass: .*failed is 1/);
  assert.equal(failed.stderr, "");
  await cli(1, "check tested.yaml");
  assert.match((await cli(0, "check tested.yaml --artifact report=pass.xml")).stdout, /rename the artifact report to junit/);
});

test("check names the flags that a contract needs", async (t) => {
  const cli = workplace(t, {
    "all.yaml": `${healthContract("https://example.com").replace(
      "entry:",
      "  again: {kind: run, workspace: app, command: make}\nentry:\n  - {id: ran, expr: facts.again.exit_code == 0}",
    )}`,
  });
  const { stderr } = await cli(2, "check all.yaml");
  assert.match(stderr, /^all\.yaml:5:\d+: error: .*--allow-http/m);
  assert.match(stderr, /^all\.yaml:6:\d+: error: .*--workspace app=DIR$/m);
  assert.match(stderr, /^all\.yaml:6:\d+: error: .*--allow-run/m);
});

test("check only plans a workspace repair, and leaves no folder behind", async (t) => {
  const TMPDIR = temporaryFolder(t);
  const cli = workplace(t, { "recorded.yaml": RECORDED, "app/OLD-7.md": "# Why\n" }, { TMPDIR });
  assert.match((await cli(2, "check recorded.yaml --workspace app=app")).stderr, /--subject: the fact "record" reads/);

  const words = "check recorded.yaml --subject 7 --workspace app=app:rw";
  assert.match((await cli(1, words)).stdout, /planned repair old-name: .*OLD-7\.md to 7\.md in app\n.*real submission would try/);
  const { repair_receipt } = JSON.parse((await cli(1, `${words} --json`)).stdout);
  assert.deepEqual([repair_receipt.applied, repair_receipt.planned.length], [false, 1]);
  assert.deepEqual(fs.readdirSync(path.join(cli.folder, "app")), ["OLD-7.md"]);
  assert.deepEqual(fs.readdirSync(TMPDIR), []);
});

test("check names the lines of a Markdown file", async (t) => {
  const cli = workplace(t, { "note.yaml": NOTE, "app/handoff.md": "---\nphase: 1\nby: robot\n---\n## Done\nAll.\n\n## Later\n" });
  const { stdout } = await cli(1, "check note.yaml --workspace app=app");
  assert.match(stdout, /failed frontmatter: .*\(line 3\)$/m);
  assert.match(stdout, /failed filled: .*\(line 8\)$/m);
  assert.match(stdout, /failed ordered: .*"Done" on line 5, "Later" on line 8/);
  assert.match(stdout, /failed both: .*\(lines 5, 8\)$/m);
  assert.match(stdout, /failed listed: .*\(line 8\)$/m);
});

test("check has no verdict if a probe cannot answer, unless something else fails", async (t) => {
  const url = await startHttp(t, (request) => request.socket.destroy());
  const cli = workplace(t, { "health.yaml": healthContract(url) });
  const blind = await cli(3, `check health.yaml --allow-http ${url} --json`);
  assert.equal(blind.stdout, "");
  assert.match(blind.stderr, /no verdict: the condition "up" is unknown/);
  await cli(1, `check health.yaml good.txt --allow-http ${url}`);
});

test("an interrupted check is no pass, and leaves no folder behind", async (t) => {
  const TMPDIR = temporaryFolder(t);
  const asked = new EventTarget();
  const url = await startHttp(t, () => asked.dispatchEvent(new Event("request")));
  const { folder } = workplace(t, { "health.yaml": healthContract(url) });
  const check = launch(binary, ["check", "health.yaml", "--allow-http", url], { cwd: folder, env: { TMPDIR } });
  await once(asked, "request");
  assert.equal(fs.readdirSync(TMPDIR).length, 1);
  check.child.kill("SIGINT");
  assert.equal((await waitForEnd(check)).status, 3);
  assert.deepEqual(fs.readdirSync(TMPDIR), []);
});

test("test takes given facts and artifacts, and refuses a case that lacks a live fact", async (t) => {
  const cli = workplace(t, {
    ...REPORTS,
    "recorded.yaml": RECORDED,
    "tested.test.yaml": `cases:
      - {name: computed, artifacts: {junit: fail.xml}, expect: {failing: [tests-pass]}}
      - {name: given wins, artifacts: {junit: fail.xml}, facts: {tests: {exists: true, executed: 1, failed: 0}}, expect: {state: cleared}}`,
    "recorded.test.yaml": "cases: [{name: missing, facts: {record: {exists: false}}, expect: {state: rejected}}]",
    "lacking.test.yaml": "cases: [{name: a, subject: s, evidence: 1, expect: {state: cleared}}]",
  });
  assert.match((await cli(0, "test tested.yaml")).stdout, /2 passed, 0 failed/);
  assert.match((await cli(0, "test recorded.yaml")).stdout, /1 passed, 0 failed/);
  assert.match((await cli(2, "test recorded.yaml lacking.test.yaml")).stderr, /no verdict: .*record.*not given/);
});
