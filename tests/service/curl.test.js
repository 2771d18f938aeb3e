import assert from "node:assert/strict";
import path from "node:path";
import { test } from "node:test";
import { expectStatus, run, temporaryFolder } from "../harness/index.js";
import { redeem, startGate, submission } from "./support.js";

async function curl(server, ...args) {
  const { status, stdout, stderr } = await run("curl", ["-q", "-sS", "--fail-with-body", `${server.url}/v1/handoffs`, ...args]);
  assert.ok(stdout, stderr);
  return { exit: status, ...JSON.parse(stdout) };
}

async function delivered(server, handoff) {
  assert.equal(handoff.exit, 0, JSON.stringify(handoff));
  return expectStatus(await redeem(server, handoff.token), 201).evidence;
}

test("plain curl -d works, and its text is not read as a form", async (t) => {
  const server = await startGate(t);
  const evidence = { green: true, note: "a+b=c&d=100%25" };
  assert.deepEqual(await delivered(server, await curl(server, "-d", JSON.stringify(submission("a", evidence)))), evidence);
});

test("curl -F and --data-urlencode send a file as evidence, small or large", async (t) => {
  const server = await startGate(t);
  for (const size of [10, 2 * 2 ** 20]) {
    const evidence = { green: true, log: "é--\r\n".repeat(size / 8) };
    const file = path.join(temporaryFolder(t, { "answer.json": evidence }), "answer.json");
    const forms = [
      ["-F", "contract=deploy", "-F", `subject=file-${size}`, "-F", `evidence=@${file}`],
      ["-F", "contract=deploy", "-F", `subject=field-${size}`, "-F", `evidence=<${file}`],
      ["-d", "contract=deploy", "-d", `subject=encoded-${size}`, "--data-urlencode", `evidence@${file}`],
    ];
    for (const form of forms) assert.deepEqual(await delivered(server, await curl(server, ...form)), evidence);
  }
});

test("a rejection stops a script that uses --fail-with-body", async (t) => {
  const server = await startGate(t);
  const { exit, state } = await curl(server, "-d", JSON.stringify(submission("a", { green: false })));
  assert.deepEqual({ exit, state }, { exit: 22, state: "rejected" });
});
