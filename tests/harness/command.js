// Running programs.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { projectPath } from "./files.js";
import { PATIENCE_MS } from "./lifetime.js";

/** The program under test. */
export const binary = path.resolve(process.env.HANDGATE_BINARY || projectPath("build/handgate"));

const SANITIZER_REPORT = /(ERROR|WARNING|SUMMARY): \w+Sanitizer|\.[ch]:\d+:\d+: runtime error:/;

export function expectNoSanitizerReport(output) {
  assert.ok(!SANITIZER_REPORT.test(output), `a sanitizer reported:\n${output}`);
}

/** The developer's own settings and proxies must not reach what is tested. */
function environment(extra) {
  const inherited = Object.entries(process.env).filter(([name]) => !/^HANDGATE_|^NODE_TEST_|_proxy$/i.test(name));
  return {
    ...Object.fromEntries(inherited),
    ASAN_OPTIONS: "abort_on_error=1",
    UBSAN_OPTIONS: "halt_on_error=1:print_stacktrace=1",
    ...extra,
  };
}

/** libfaketime's files outlive a kill -9, and would stop a later process with the same id. */
function removeClockFiles(pid) {
  for (const name of ["faketime_shm", "sem.faketime_sem"]) fs.rmSync(`/dev/shm/${name}_${pid}`, { force: true });
}

/** Starts a program. `stdout` and `stderr` grow as it writes; `ended` gives {status, signal}. */
export function launch(program, args, { env, cwd, input = "" } = {}) {
  const child = spawn(program, args, { env: environment(env), cwd });
  const launched = { child, stdout: "", stderr: "", running: true };
  for (const stream of ["stdout", "stderr"]) {
    child[stream].setEncoding("utf8").on("data", (text) => (launched[stream] += text));
  }
  child.on("error", (error) => (launched.stderr += `${error.message}\n`));
  child.stdin.on("error", () => {}); // A program may exit without reading its input.
  child.stdin.end(input);
  launched.ended = new Promise((resolve) => {
    child.on("close", (status, signal) => {
      launched.running = false;
      if (env?.FAKETIME_TIMESTAMP_FILE) removeClockFiles(child.pid);
      resolve({ status, signal });
    });
  });
  return launched;
}

/** Waits for a launched program to end, and kills it if it hangs. */
export async function waitForEnd(launched) {
  const timer = setTimeout(() => launched.child.kill("SIGKILL"), PATIENCE_MS);
  const end = await launched.ended;
  clearTimeout(timer);
  expectNoSanitizerReport(launched.stderr);
  return end;
}

/** Runs a program to its end: {status, stdout, stderr}. Options are `env`, `cwd` and `input`. */
export async function run(program, args, options) {
  const launched = launch(program, args, options);
  const { status, signal } = await waitForEnd(launched);
  assert.ok(!signal && status >= 0, `${program} ${args.join(" ")} ended by ${signal}:\n${launched.stderr}`);
  return { status, stdout: launched.stdout, stderr: launched.stderr };
}

/** run() for the program under test. */
export function handgate(args, options) {
  return run(binary, args, options);
}
