// The publishing example, and its writer in two languages.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import typescript from "typescript";
import { binary, expectStatus, projectPath, run, startServer, temporaryFolder } from "../harness/index.js";

const example = (...parts) => projectPath("examples", ...parts);

test("a post goes from research to the site", async () => {
  const { status, stdout, stderr } = await run(example("publishing/run"), [], { env: { HANDGATE_BINARY: binary } });
  assert.equal(status, 0, stdout + stderr);
  assert.match(stdout, /made-up\.example[^]*Say why logs are good[^]*state_changed[^]*published with fence 1/);
  assert.match(stdout, /The site says: A log lets readers go on while one writer writes\./);
});

const writers = {
  Python: () => ["python3", [example("publishing/writer.py")]],
  TypeScript: (t) => {
    const source = fs.readFileSync(example("publishing/writer.mts"), "utf8");
    const { outputText } = typescript.transpileModule(source, { compilerOptions: { target: "es2022", module: "es2022" } });
    return [process.execPath, [path.join(temporaryFolder(t, { "writer.mjs": outputText }), "writer.mjs")]];
  },
};

for (const [language, command] of Object.entries(writers)) {
  test(`the writer in ${language} claims, is rejected once, and clears`, async (t) => {
    const server = await startServer(t, { contracts: example("contracts") });
    await server.publish(fs.readFileSync(example("publishing/contracts/draft-to-editor.yaml"), "utf8"));
    const evidence = fs.readFileSync(example("research-to-writer/fenced-answer.txt"), "utf8");
    const research = expectStatus(await server.admin("POST", "/v1/handoffs", { contract: "research-to-writer", subject: "p", evidence }), 201);

    const env = server.clientEnvironment(await server.makeKey({ roles: ["writer"] }));
    const { stdout, stderr } = await run(...command(t), { env });
    assert.equal(stdout, "p cleared on attempt 2\n", stderr);
    assert.equal(expectStatus(await server.admin("GET", `/v1/handoffs/${research.id}`), 200).state, "finished");
  });
}
