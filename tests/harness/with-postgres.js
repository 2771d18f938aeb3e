// Runs a command beside a PostgreSQL server of its own, whose URL it gets in $HANDGATE_TEST_POSTGRES.
//
//   node tests/harness/with-postgres.js ctest --test-dir build-test
import { spawnSync } from "node:child_process";
import { sharedPostgres } from "./postgres.js";

const [program, ...args] = process.argv.slice(2);
const { url } = await sharedPostgres();
const { status, error } = spawnSync(program, args, { stdio: "inherit", env: { ...process.env, HANDGATE_TEST_POSTGRES: url } });
if (error) throw error;
process.exitCode = status ?? 1;
