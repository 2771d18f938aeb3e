import assert from "node:assert/strict";
import fs from "node:fs";
import { describe, test } from "node:test";
import { projectPath } from "../harness/index.js";
import { runScenario } from "../harness/scenario.js";

const files = fs
  .readdirSync(projectPath("tests/scenarios"), { recursive: true })
  .filter((name) => name.endsWith(".scenario"))
  .map((name) => `tests/scenarios/${name}`)
  .sort();
assert.notEqual(files.length, 0);

describe("scenarios", { concurrency: 3 }, () => {
  for (const file of files) {
    const source = fs.readFileSync(projectPath(file), "utf8");
    test(file, (t) => runScenario(t, source, file));
    test(`${file}, with kill -9 between the steps`, (t) => runScenario(t, source, file, { crashing: true }));
    test(`${file}, on PostgreSQL`, (t) => runScenario(t, source, file, { store: "postgres" }));
    // For the time's sake, only these. HANDGATE_TEST_STORE=postgres runs all of them so.
    if (file.includes("/promises/")) {
      test(`${file}, on PostgreSQL with kill -9`, (t) => runScenario(t, source, file, { store: "postgres", crashing: true }));
    }
  }
});
