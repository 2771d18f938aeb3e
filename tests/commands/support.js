// What the tests of the commands share.
import assert from "node:assert/strict";
import { once } from "node:events";
import http from "node:http";
import { atEnd, handgate, startServer, temporaryFolder } from "../harness/index.js";

export const REVIEW = `name: review
from: reviewer
to: merger
entry:
  - id: shape
    schema: {$file: review.schema.json}
  - id: confident
    expr: evidence.score >= 0.5
    hint: Look again.
  - id: calm
    when: has(evidence.alarm)
    expr: "!evidence.alarm"
    on_fail: escalate
repairs:
  - {id: unfence, for: shape, kind: parse_json}
admission:
  deliver: [/score]
`;

export const SIZED = `name: sized
from: builder
to: reviewer
subject: [repo, pr]
params:
  base: {type: string, pattern: "^[0-9]{4}$"}
  least: {type: integer}
entry:
  - id: enough
    expr: evidence >= params.least && subject.repo == "app"
    hint: Run at least \${params.least} tests.
`;

export const RECORDED = `name: recorded
from: builder
to: reviewer
facts:
  record: {kind: file, workspace: app, path: "\${subject}.md", as: markdown}
entry:
  - id: recorded
    expr: facts.record.exists
repairs:
  - {id: old-name, for: recorded, kind: rename_file, workspace: app, from: "OLD-\${subject}.md", to: "\${subject}.md"}
`;

export const REPORTS = {
  "tested.yaml": `name: tested
from: builder
to: reviewer
facts:
  tests: {kind: artifact, name: "junit*", as: junit}
entry:
  - id: tests-pass
    expr: facts.tests.exists && facts.tests.executed > 0 && facts.tests.failed == 0
repairs:
  - {id: name, for: tests-pass, kind: rename_artifact, from: report, to: junit}
`,
  "pass.xml": '<testsuite><testcase name="a"/></testsuite>',
  "fail.xml": '<testsuite><testcase name="b"><failure/></testcase></testsuite>',
};

export const FILES = {
  "review.yaml": REVIEW,
  "review.schema.json": { type: "object", required: ["score"], properties: { score: { type: "number" } } },
  "sized.yaml": SIZED,
  "good.txt": '{"score": 0.9, "notes": "private"}',
  "fenced.txt": '```json\n{"score": 0.9}\n```\n',
  "weak.txt": '{"score": 0.1}',
  "alarm.txt": '{"score": 0.9, "alarm": true}',
};

/**
 * Returns `cli(status, words, options)`, which runs the program in `cli.folder`, a folder with FILES and
 * `files`, and fails on another exit status. `words` is a list, or text to split at spaces.
 */
export function workplace(t, files = {}, env = {}) {
  const folder = temporaryFolder(t, { ...FILES, ...files });
  async function cli(status, words, options = {}) {
    const args = typeof words === "string" ? words.split(" ") : words;
    const result = await handgate(args, { cwd: folder, ...options, env: { ...env, ...options.env } });
    assert.equal(result.status, status, `handgate ${args.join(" ")}\n${result.stdout}${result.stderr}`);
    return result;
  }
  return Object.assign(cli, { folder });
}

/** A workplace whose commands go, with the admin key, to `cli.server`, which has both contracts. */
export async function connectedWorkplace(t, files) {
  const server = await startServer(t);
  const cli = workplace(t, files, server.clientEnvironment());
  await cli(0, "publish review.yaml sized.yaml");
  return Object.assign(cli, { server });
}

/** The URL of a server that is not Handgate. */
export async function startStranger(t, answer) {
  const server = http.createServer(answer).listen(0, "127.0.0.1");
  await once(server, "listening");
  atEnd(t, () => new Promise((done) => server.close(done)));
  return `http://127.0.0.1:${server.address().port}`;
}
