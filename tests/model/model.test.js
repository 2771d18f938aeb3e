// Random operations from several callers against the real service, with a moving clock and restarts.
//
//   MODEL_SEED   the first seed (1)
//   MODEL_RUNS   how many seeds to run (4), each with a server of its own
//   MODEL_STEPS  the bursts of operations in each run (120)
//
// A seed fixes the choices. Who wins a race is still up to the server, so a failure may take several tries.
import assert from "node:assert/strict";
import { test } from "node:test";
import { KINDS, QUALITIES } from "./operations.js";
import { checkLedger } from "./recount.js";
import { Run } from "./run.js";
import { CONTRACTS, STATES } from "./world.js";

const LINES_SHOWN = 60;

/** Since races make runs differ, this many more may follow until all of WANTED has been reached. */
const SPARE_RUNS = 20;

const named = (group, names) => names.map((name) => `${group}: ${name}`);
const WANTED = [
  ...KINDS.map((kind) => `${kind}: accepted`),
  ...named("state", STATES),
  ...named("submit", [...QUALITIES, "upstream_missing", "escalated"]),
  ...named("redeem", ["fresh", "token_spent", "token_void", "token_expired", "resource_busy"]),
  ...named("outcome", ["done", "failed", "unusable", "abandoned", "cancelled"]),
  ...named("token", [...Object.keys(CONTRACTS), "by waiver"]),
  ...named("ending", ["kill -9", "restart"]),
  "renew: lease_lost",
  "reply: lost in a crash",
  "admission: of an older build, by rollback",
];

function setting(name, usual) {
  const value = Number(process.env[name] ?? usual);
  assert.ok(Number.isInteger(value) && value > 0, `${name} must be a whole number above 0`);
  return value;
}

async function play(t, { store, seed, steps }, reached) {
  const run = new Run(seed, reached);
  try {
    await run.start(t, store);
    for (let step = 0; step < steps; step++) await run.step();
    await checkLedger(run);
  } catch (error) {
    const last = run.history.slice(-LINES_SHOWN).join("\n");
    throw new Error(`${error.message}\n\nMODEL_SEED=${seed} MODEL_STEPS=${steps}, which ended with:\n${last}`, { cause: error });
  }
}

async function playAll(t, store) {
  const [first, runs, steps] = [setting("MODEL_SEED", 1), setting("MODEL_RUNS", 4), setting("MODEL_STEPS", 120)];
  const reached = new Set();
  const missing = () => WANTED.filter((name) => !reached.has(name));
  let hasFailed = false;

  for (let done = 0; !hasFailed && done < runs + (missing().length > 0 ? SPARE_RUNS : 0); done++) {
    hasFailed = true;
    await t.test(`seed ${first + done}`, async (inner) => {
      await play(inner, { store, seed: first + done, steps }, reached);
      hasFailed = false;
    });
  }
  if (!hasFailed) assert.deepEqual(missing(), [], "the runs never got to these");
}

test("the promises hold under random operations, on SQLite", (t) => playAll(t, "sqlite"));
test("the promises hold under random operations, on PostgreSQL", (t) => playAll(t, "postgres"));
