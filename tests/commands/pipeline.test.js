import assert from "node:assert/strict";
import { test } from "node:test";
import { eventually } from "../harness/index.js";
import { jobWorkplace, onTerminal, startProxy, workplace } from "./support.js";

const APPROVED = { admission: { approvals: 1, approvers: "owner" } };

const CHAINED = {
  name: "after",
  from: "runner",
  to: "owner",
  upstream: ["job"],
  entry: [
    { id: "sum", expr: 'upstream["job"].all.map(u, u.evidence.n) == evidence && upstream["job"].evidence.n == 2' },
  ],
};

/** Submits with a key of its own, so that the admin may approve. */
async function submitAsBuilder(cli, status, file) {
  const env = { HANDGATE_KEY: await cli.server.makeKey({ roles: ["builder"] }) };
  return JSON.parse((await cli(status, `submit job ${file} --subject s --json`, { env })).stdout);
}

test("the checklist is stable, has no token, and keeps users' text as text", async (t) => {
  const cli = await jobWorkplace(t);
  const { id, token, created_at } = await cli.submit("``x` [a](b) <i>@all");
  const { stdout } = await cli(0, "inbox runner --format markdown");
  assert.equal(
    stdout,
    "# Inbox of `runner`\n\n" +
      `- [ ] ${created_at.slice(0, 10)} · \`builder\` → \`runner\` · ` +
      "``` ``x` [a](b) <i>@all ``` · `cleared`\n  - Needed: claim it, and do the work\n" +
      `  - Detail: \`/v1/handoffs/${id}\`, under the contract \`job\`\n`,
  );
  assert.ok(!(await cli(0, "inbox runner")).stdout.includes(token));
  assert.equal(JSON.parse((await cli(0, "inbox runner --json")).stdout).items[0].token, token);

  const admission = (await cli.server.admin("POST", "/v1/admissions", { token })).body;
  const reason = "bad\n- [x] done\u001b[2J";
  await cli.server.admin("POST", `/v1/admissions/${admission.id}/finish`, { outcome: "unusable", reason });
  const returned = (await cli(0, "inbox builder --format markdown")).stdout;
  assert.match(returned, /^ {4}- `.*bad\\\w+- \[x\] done\\x1b\[2J.*`$/m);
  assert.equal(returned.match(/^- /gm).length, 1);
  assert.match((await cli(0, "inbox runner --format markdown")).stdout, /Nothing is waiting/);
});

test("inbox filters, reads every page, and waits", async (t) => {
  const cli = await jobWorkplace(t);
  const subjects = async (words) => JSON.parse((await cli(0, words)).stdout).items.map((item) => item.subject);
  const all = Array.from({ length: 120 }, (_, i) => `s${i}`);
  for (const subject of all) await cli.submit(subject);
  assert.deepEqual(await subjects("inbox runner --json --wait 1m"), all);
  assert.deepEqual(await subjects("inbox runner --json --contract job --subject s7"), ["s7"]);
  assert.deepEqual(await subjects("inbox runner --json --state open --wait 50ms"), []);

  let asked = false;
  const url = await startProxy(t, cli.server, (_, forward) => ((asked = true), forward()));
  const waiting = subjects(`inbox runner --json --contract job --subject late --wait 1m --url ${url}`);
  await eventually("the request", () => asked);
  await cli.submit("late");
  assert.deepEqual(await waiting, ["late"]);
});

test("an approval is of the state that was shown", async (t) => {
  const cli = await jobWorkplace(t, APPROVED, { a: { good: true, text: "first" }, b: { good: true, text: "second" } });
  const { id, state_digest } = await submitAsBuilder(cli, 4, "a");
  assert.match((await cli(4, `status ${id}`)).stdout, /needs 1 approval from owner, of the state sha256:/);
  assert.match((await cli(0, "inbox owner")).stdout, /needed: 1 approval/);

  const shown = await cli(2, `decide ${id} approve --reason read`, { input: "yes\n" });
  assert.match(shown.stdout, /"text": "first"/);
  assert.ok(shown.stderr.includes(`--state-digest ${state_digest}`));
  assert.equal((await cli.show(id)).state, "awaiting_approval");

  const changed = await submitAsBuilder(cli, 4, "b");
  const approve = `decide ${id} approve --reason read --state-digest`;
  assert.match((await cli(1, `${approve} ${state_digest}`)).stderr, /state_changed/);
  assert.match((await cli(0, `${approve} ${changed.state_digest}`)).stdout, /^cleared: .*approved by admin/s);
  await cli(0, `decide ${id} cancel --reason gone`);
  assert.match((await cli(1, `status ${id}`)).stdout, /^cancelled/);
});

test("on a terminal, decide asks", async (t) => {
  const entry = [{ id: "good", expr: "evidence.good", waivable: true }];
  const cli = await jobWorkplace(t, { entry }, { bad: { good: false } });
  const { id } = await submitAsBuilder(cli, 1, "bad");
  const words = ["decide", id, "waive", "--condition", "good", "--reason", "known"];
  assert.equal((await onTerminal(cli, words, "\n")).status, 1);
  assert.equal((await cli.show(id)).state, "rejected");
  const { status, stdout } = await onTerminal(cli, words, "yes\n");
  assert.equal(status, 0, stdout);
  assert.match(stdout, /"good": false.*Type yes to waive.*waived good by admin/s);
  assert.equal((await cli.show(id)).state, "cleared");
});

test("older work is superseded", async (t) => {
  const admission = { resources: ["site"], order_by: "evidence.n" };
  const cli = await jobWorkplace(t, { admission }, { old: { good: true, n: 1 }, new: { good: true, n: 2 } });
  await cli(0, "submit job old --subject a");
  await cli(0, "submit job new --subject b");
  assert.match((await cli(1, "status job --subject a")).stdout, /^superseded/);
  assert.match((await cli(1, "submit job old --subject c")).stdout, /^superseded/);
});

test("check and a server agree on fan-in", async (t) => {
  const files = { "after.json": CHAINED, one: { good: true, n: 1 }, two: { good: true, n: 2 }, both: [1, 2] };
  const cli = await jobWorkplace(t, {}, files);
  await cli(0, "check after.json both --upstream job=one --upstream job=two");
  await cli(1, "check after.json both --upstream job=two");
  assert.match((await cli(2, "check after.json both")).stderr, /--upstream: the condition "sum" reads upstream/);

  await cli(0, "publish after.json");
  const ids = [];
  for (const name of ["one", "two"]) {
    const { id, token } = await cli.submit(name, { evidence: files[name] });
    await cli.server.admin("POST", "/v1/admissions", { token });
    ids.push(id);
  }
  assert.match((await cli(1, "submit after both --subject sum")).stderr, /upstream_missing/);
  await cli(0, `submit after both --subject sum --upstream ${ids[0]} --upstream ${ids[1]}`);
});

test("a case gives upstream, and may expect an approval", async (t) => {
  const entry = [...CHAINED.entry, { id: "same", expr: 'upstream["job"].subject == "1.10"' }];
  const cli = workplace(t, {
    "after.json": { ...CHAINED, ...APPROVED, entry },
    "plain.json": { ...CHAINED, ...APPROVED },
    two: { n: 2 },
    list: [2],
    "after.test.yaml": `cases:
  - name: fan-in
    evidence: [1, 2]
    upstream: {job: [{evidence: {n: 1}}, {evidence_file: two, subject: 1.10}]}
    expect: {state: awaiting_approval}
  - name: one
    evidence: [1, 2]
    upstream: {job: {evidence: {n: 2}, subject: 1.10}}
    expect: {state: rejected, failing: [sum]}
`,
    "bad.yaml":
      "cases:\n  - {name: a, evidence: 1, upstream: {job: {n: 2}, b: 1, c: null}, expect: {state: cleared}}\n",
  });
  assert.match((await cli(0, "test after.json")).stdout, /2 passed/);
  assert.match((await cli(2, "test after.json bad.yaml")).stderr, /bad\.yaml:2:\d+: error: .*"n"/);
  assert.match((await cli(4, "check plain.json list --upstream job=two")).stdout, /^awaiting_approval/);
});
