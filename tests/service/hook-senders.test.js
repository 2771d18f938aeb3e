import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { expectStatus, handgate, outsideData, temporaryFolder } from "../harness/index.js";
import { deliver, ENVIRONMENT, hexSignature, HOOK, OLD_SECRET, post, SECRET, secretOf, settled, signed, startHooks } from "./hook-support.js";
import { deployWith, listAll } from "./support.js";

const green = (sha) => ({ sha, run: { green: true, note: "é + 100% & more" } });
const SENDERS = [["github"], ["github", { asForm: true }], ["gitea"], ["gitea", { asForm: true }], ["gitlab"], ["gitlab", { sender: "signingGitlab" }], ["standard"]];

for (const [verify, way = {}] of SENDERS) {
  test(`${verify} ${JSON.stringify(way)} is taken with either secret, once, and with no other`, async (t) => {
    const contract = deployWith({ entry: [{ id: "whole", expr: 'evidence.note == "é + 100% & more"' }] });
    const server = await startHooks(t, { contract, hook: { verify, secret: [{ env: "SECRET" }, { env: "OLD_SECRET" }] } });
    const options = { sender: verify, ...way };
    const isPlain = options.sender === "gitlab";
    const genuine = signed(green("a"), { ...options, id: "first" });

    const forged = [signed(green("a"), { ...options, secret: secretOf("other") }), { body: genuine.body }, { body: "{not json", key: server.adminKey }];
    if (!isPlain) forged.push({ ...genuine, body: genuine.body.replace("true", "1") }, { ...genuine, body: `${genuine.body} ` });
    for (const request of forged) expectStatus(await post(server, request), 401, "invalid_signature");
    assert.deepEqual(await settled(server), []);

    const first = expectStatus(await post(server, genuine), 200);
    assert.deepEqual(first, { id: first.id, outcome: "taken", code: null, handoff: first.handoff, state: "cleared", duplicate: false });
    assert.deepEqual(expectStatus(await post(server, genuine), 200), { ...first, duplicate: true });
    assert.deepEqual(await deliver(server, green("z"), { ...options, id: "first" }), { ...first, duplicate: true });
    const signsId = ["standard", "signingGitlab"].includes(options.sender);
    assert.equal((await deliver(server, green("a"), { ...options, event: "other" })).duplicate, !signsId);
    assert.equal((await deliver(server, green("b"), { ...options, secret: OLD_SECRET })).state, "cleared");
    assert.equal((await listAll(server, "/v1/handoffs")).length, 2);
    assert.ok(!server.log.includes(SECRET));
  });
}

test("a GitHub signature must be whole, and a form is the same delivery as its JSON", async (t) => {
  const server = await startHooks(t);
  const { body, headers } = signed(green("a"));
  const hex = hexSignature(SECRET, body);
  for (const signature of ["", "sha256=", hex, `sha1=${hex}`, `sha256=${hex.slice(0, -2)}`, `sha256=${hex}00`, `sha256=${hex}x`]) {
    expectStatus(await post(server, { body, headers: { ...headers, "x-hub-signature-256": signature } }), 401, "invalid_signature");
  }
  expectStatus(await post(server, { body, headers }, "nobody"), 404, "not_found");
  assert.equal((await deliver(server, body)).duplicate, false);
  assert.equal((await deliver(server, body, { asForm: true })).duplicate, true);
});

test("Standard Webhooks: the time must be near, any listed signature will do, and `type` is the event", async (t) => {
  const server = await startHooks(t, { hook: { verify: "standard", when: 'event == "run.done"' } });
  const now = Math.floor(Date.now() / 1000);
  const at = (time) => signed({ type: "run.done", ...green("a") }, { sender: "standard", time });
  for (const time of [now - 400, now + 400, now * 1000, `${now}.0`, -now]) {
    assert.match(expectStatus(await post(server, at(time)), 401, "invalid_signature").detail, /webhook-timestamp/);
  }
  const { body, headers } = at(now - 200);
  for (const change of [{ "webhook-id": "other" }, { "webhook-timestamp": now }]) {
    expectStatus(await post(server, { body, headers: { ...headers, ...change } }), 401, "invalid_signature");
  }
  const several = `v1a,AAAA v1,${"A".repeat(43)}= ${headers["webhook-signature"]} v2,x`;
  assert.equal(expectStatus(await post(server, { body, headers: { ...headers, "webhook-signature": several } }), 200).state, "cleared");
  assert.equal((await deliver(server, green("b"), { sender: "standard" })).outcome, "ignored");
});

test("real events of GitHub and GitLab pass through", async (t) => {
  const folder = outsideData(t, "webhooks");
  if (!folder) return;
  const github = {
    ...HOOK,
    when: 'payload.action == "completed"',
    subject: { repo: "payload.repository.full_name", run: "payload[event].id" },
    evidence: { status: "payload[event].conclusion", sha: "payload[event].head_sha" },
  };
  const gitlab = {
    ...HOOK,
    verify: "gitlab",
    when: 'event == "Pipeline Hook"',
    subject: { repo: "payload.project.path_with_namespace", run: "payload.object_attributes.id" },
    evidence: "payload.object_attributes",
  };
  const contract = deployWith({ subject: ["repo", "run"], entry: [{ id: "green", expr: 'evidence.status == "success" && size(evidence.sha) == 40' }] });
  const server = await startHooks(t, { hooks: { github, gitlab }, contract });

  const events = fs.readdirSync(path.join(folder, "github")).flatMap((event) => fs.readdirSync(path.join(folder, "github", event)).map((name) => ["github", event, `${event}/${name}`]));
  events.push(["gitlab", "Pipeline Hook", "pipeline-event.json"], ["gitlab", "Job Hook", "job-event.json"]);
  const results = {};
  for (const [sender, event, name] of events) {
    const text = fs.readFileSync(path.join(folder, sender, name), "utf8");
    const answer = await deliver(server, text, { hook: sender, sender, event });
    assert.deepEqual(await deliver(server, text, { hook: sender, sender, event, asForm: sender === "github" }), { ...answer, duplicate: true });
    results[name] = answer.state ?? answer.outcome;
  }
  assert.deepEqual(results, {
    "check_run/completed.payload.json": "cleared",
    "check_suite/completed.payload.json": "cleared",
    "ping/payload.json": "ignored",
    "workflow_job/completed.failure.with-organization.payload.json": "rejected",
    "workflow_job/completed.success.with-organization.payload.json": "cleared",
    "workflow_run/completed.payload.json": "cleared",
    "workflow_run/completed.with-pull-requests.payload.json": "cleared",
    "workflow_run/requested.payload.json": "ignored",
    "workflow_run/requested.with-conclusion.payload.json": "ignored",
    "pipeline-event.json": "cleared",
    "job-event.json": "ignored",
  });
  assert.deepEqual([(await settled(server, "github")).length, (await settled(server, "gitlab")).length], [9, 2]);
});

test("a mistake in a hook stops the start with its place and cause", async (t) => {
  const good = ["hooks:", "  ci:", "    verify: github", "    secret: {env: SECRET}", "    contract: deploy", "    subject: payload.sha", ""].join("\n");
  const mistakes = [
    [good.replace("github", "githbu"), /:3:5: "verify" must be one of .*did you mean "github"/],
    [good.replace("env: SECRET", "env: UNSET"), /:4:5: .*UNSET/],
    [good.replace("{env: SECRET}", "hunter2"), /:4:5: (?!.*hunter2)/],
    [good.replace("github", "standard").replace("SECRET", "PLAIN"), /:4:5: a Standard Webhooks secret is whsec_/],
    [good.replace("deploy", "[deploy]"), /:5:5: "contract" must be/],
    [good.replace("payload.sha", "{sha: paylod.sha}"), /:6:15: in "sha": .*did you mean "payload"/],
    [`${good}    whn: "true"\n`, /:7:5: .*did you mean "when"/],
    [`${good}    when:\n`, /:7:5: "when" must be an expression/],
    [good.replace("    subject: payload.sha\n", ""), /:2:3: the hook "ci" lacks "subject"/],
    ["hooks: [ci]\n", /:1:1: "hooks" must map/],
  ];
  for (const [text, wanted] of mistakes) {
    const folder = temporaryFolder(t, { "handgate.yaml": text });
    const flags = ["--listen", "127.0.0.1:0", "--data", path.join(folder, "data"), "--config", path.join(folder, "handgate.yaml")];
    const { status, stderr } = await handgate(["serve", ...flags], { env: { ...ENVIRONMENT, PLAIN: "plain words" } });
    assert.equal(status, 2, stderr);
    assert.match(stderr, new RegExp(`handgate\\.yaml${wanted.source}`));
  }
});
