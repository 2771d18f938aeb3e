// Evidence and schemas that other people wrote, unedited.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { expectStatus, outsideData, startServer, temporaryFolder } from "../harness/index.js";
import { redeem } from "./support.js";

function submitFile(server, contract, file, subject) {
  const form = [["contract", contract], ["subject", subject], ["evidence", fs.readFileSync(file), path.basename(file)]];
  return server.request("POST", "/v1/handoffs", { form });
}

test("of GitHub's workflow_run events, the completed ones clear", async (t) => {
  const folder = outsideData(t, "webhooks/github/workflow_run");
  if (!folder) return;
  const server = await startServer(t);
  await server.publish({
    name: "ci-to-deploy",
    from: "ci",
    to: "deployer",
    completion: [{ id: "succeeded", expr: 'evidence.workflow_run.conclusion == "success"' }],
    entry: [
      { id: "completed", expr: 'evidence.action == "completed"' },
      { id: "commit", of: "evidence.workflow_run.head_sha", schema: { type: "string", pattern: "^[0-9a-f]{40}$" } },
      { id: "ordered", expr: "timestamp(evidence.workflow_run.created_at) <= timestamp(evidence.workflow_run.updated_at)" },
    ],
    admission: { deliver: ["/workflow_run/head_sha", "/repository/full_name"] },
  });

  const verdicts = {};
  for (const name of fs.readdirSync(folder)) {
    const { body } = await submitFile(server, "ci-to-deploy", path.join(folder, name), name);
    verdicts[name] = body.token ? (await redeem(server, body.token)).body.evidence : body.next.failures.map(({ condition }) => condition);
  }
  const delivered = {
    workflow_run: { head_sha: "3484a3fb816e0859fd6e1cea078d76385ff50625" },
    repository: { full_name: "octo-org/octo-repo" },
  };
  assert.deepEqual(verdicts, {
    "completed.payload.json": delivered,
    "completed.with-pull-requests.payload.json": delivered,
    "requested.payload.json": ["succeeded", "completed"],
    "requested.with-conclusion.payload.json": ["succeeded", "completed"],
  });
});

test("the Dependabot schema clears its valid documents and rejects its invalid ones", async (t) => {
  const folder = outsideData(t, "schemastore/dependabot-2.0");
  if (!folder) return;
  const contracts = temporaryFolder(t, {
    "dependabot.schema.json": fs.readFileSync(path.join(folder, "schema.json")),
    "dependabot.yaml": "name: dependabot\nfrom: author\nto: merger\nentry: [{id: shape, schema: {$file: dependabot.schema.json}}]\n",
  });
  const server = await startServer(t, { contracts });

  const counts = { valid: 0, invalid: 0 };
  for (const [kind, status] of [["valid", 201], ["invalid", 422]]) {
    for (const name of fs.readdirSync(path.join(folder, kind))) {
      const handoff = expectStatus(await submitFile(server, "dependabot", path.join(folder, kind, name), `${kind}/${name}`), status);
      assert.equal(handoff.next.failures.length === 0, kind === "valid", name);
      counts[kind]++;
    }
  }
  assert.deepEqual(counts, { valid: 32, invalid: 99 });
});
