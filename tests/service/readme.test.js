// Runs the sh blocks under the README's "Try it", in order and in one shell. In a block, the text
// after each "# →" must appear in that block's output, white space aside.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { binary, projectPath, run, startServer } from "../harness/index.js";

const SEPARATOR = "=== the end of a block ===";
const squeeze = (text) => text.replace(/\s+/g, "");

function readBlocks() {
  const section = fs.readFileSync(projectPath("README.md"), "utf8").split(/^## /m).find((text) => text.startsWith("Try it\n"));
  assert.ok(section, 'the README has no "## Try it"');
  return [...section.matchAll(/^```sh\n(.*?)^```/gms)].map(([, commands]) => ({
    commands,
    promised: [...commands.matchAll(/^# →(.+)$/gm)].map(([, text]) => text),
  }));
}

test("the README's commands print what it says", async (t) => {
  const blocks = readBlocks();
  assert.notEqual(blocks.length, 0);

  // The server's working folder stands in for a checkout in which scripts/run is running.
  const server = await startServer(t, { contracts: projectPath("examples/contracts") });
  fs.cpSync(projectPath("examples"), path.join(server.folder, "examples"), { recursive: true });
  fs.mkdirSync(path.join(server.folder, "build"));
  fs.symlinkSync(binary, path.join(server.folder, "build/handgate"));

  const script = blocks.map(({ commands }) => `${commands}\necho '${SEPARATOR}'\n`).join("");
  const { stdout } = await run("bash", ["-c", `exec 2>&1\n${script.replaceAll("localhost:7411", new URL(server.url).host)}`], {
    cwd: server.folder,
    env: server.clientEnvironment(null),
  });
  const outputs = stdout.split(SEPARATOR);
  blocks.forEach(({ commands, promised }, i) => {
    assert.notEqual(promised.length, 0, `this block has no "# →" line:\n${commands}`);
    for (const text of promised) {
      assert.ok(squeeze(outputs[i] ?? "").includes(squeeze(text)), `${commands}\ndid not print${text}, but:\n${outputs[i]}`);
    }
  });
});
