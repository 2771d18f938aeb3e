// The limits on how a server is set up, each from both sides.
import assert from "node:assert/strict";
import path from "node:path";
import { test } from "node:test";
import { expectStatus, handgate, startServer, temporaryFolder } from "../harness/index.js";
import { LIMITS } from "./limits-support.js";

const limitOf = (name) => LIMITS.find(({ constant }) => constant === name).value;

test("a configuration file may be as large as its limit", async (t) => {
  const most = limitOf("SETTINGS_LARGEST_FILE");
  const padded = (size) => "issuer: padded\n#".padEnd(size, "x");
  const folder = temporaryFolder(t, { "fits.yaml": padded(most), "over.yaml": padded(most + 1) });
  await startServer(t, { args: ["--config", path.join(folder, "fits.yaml")] });
  const refused = await handgate(["serve", "--config", "over.yaml", "--listen", "127.0.0.1:0"], { cwd: folder });
  assert.equal(refused.status, 2);
  assert.match(refused.stderr, /over\.yaml.*limit/);
});

test("a check may repair as many workspaces as its limit", async (t) => {
  const most = limitOf("MOST_KEYS");
  const names = Array.from({ length: most + 1 }, (_, i) => `w${i}`);
  const server = await startServer(t, { args: names.map((name) => `--workspace=${name}=${temporaryFolder(t, { old: "" })}:rw`) });
  async function submit(count) {
    const facts = Object.fromEntries(names.slice(0, count).map((name) => [name, { kind: "file", workspace: name, path: "note" }]));
    const entry = Object.keys(facts).map((name) => ({ id: name, expr: `facts.${name}.exists` }));
    const repairs = entry.map(({ id }) => ({ id, for: id, kind: "rename_file", workspace: id, from: "old", to: "note" }));
    await server.publish({ name: `of-${count}`, from: "a", to: "b", facts, entry, repairs });
    return server.admin("POST", "/v1/handoffs", { contract: `of-${count}`, subject: "s", evidence: null });
  }
  assert.match(expectStatus(await submit(most + 1), 503, "could_not_check").detail, new RegExp(`at most ${most} workspaces`));
  expectStatus(await submit(most), 201);
});
