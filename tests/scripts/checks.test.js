// The project's own lint checks must be able to fail.
import assert from "node:assert/strict";
import { test } from "node:test";
import { projectPath, run, temporaryFolder } from "../harness/index.js";

function check(t, script, file, line) {
  return run(projectPath("scripts", script), [file], { cwd: temporaryFolder(t, { [file]: `/* A file. */\n${line}\n` }) });
}

async function expectVerdicts(t, script, { accepted, refused }) {
  for (const [file, line] of accepted) assert.equal((await check(t, script, file, line)).status, 0, `${file}: ${line}`);
  for (const [file, line] of refused) {
    const { status, stdout } = await check(t, script, file, line);
    assert.equal(status, 1, `${file}: ${line}`);
    assert.match(stdout, new RegExp(`^${file}:\\d+:`));
  }
}

test("includes may only point down", (t) =>
  expectVerdicts(t, "check-layers", {
    accepted: [
      ["cli/main.c", '#include "store/store.h"'],
      ["probes/git.c", '#include "contracts/contract.h"'],
      ["contracts/cel/cel.c", '#include "contracts/budget.h"'],
      ["base/json.h", "#include <cjson/cJSON.h>"],
    ],
    refused: [
      ["base/json.c", '#include "contracts/contract.h"'],
      ["contracts/judge.c", '#include "system/clock.h"'],
      ["store/sqlite.c", '#include "contracts/contract.h"'],
      ["probes/git.c", '#include "store/store.h"'],
      ["handoffs/submit.c", "#  include <handlers/request.h>"],
      ["handoffs/evaluation/evaluate.c", '#include "store/store.h"'],
      ["handlers/keys.c", '#include "server/serve.h"'],
      ["server/serve.c", '#include "tests/support/support.h"'],
      ["base/json.c", '#include "base/../cli/command.h"'],
      ["base/json.c", '#include "json.h"'],
      ["extras/new.c", ""],
    ],
  }));

test("cJSON's functions are banned, and its constants are not", (t) =>
  expectVerdicts(t, "check-cjson", {
    accepted: [["base/json.c", "cJSON *node = make(cJSON_Array);"]],
    refused: [
      ["base/json.c", "return cJSON_Parse(text);"],
      ["base/json.c", "release = cJSON_Delete;"],
      ["base/json.c", "if (node->type == cJSON_Array) cJSON_ArrayForEach(item, node);"],
    ],
  }));
