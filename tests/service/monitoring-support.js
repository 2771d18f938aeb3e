// Reading /metrics, and upsetting a running server's store.
import assert from "node:assert/strict";
import { expectStatus, run } from "../harness/index.js";

/** `text`, and `value('name{labels}')`, which is undefined for a series that is not there. */
export async function scrape(server) {
  const reply = await server.admin("GET", "/metrics");
  expectStatus(reply, 200);
  const lines = reply.text.split("\n").filter((line) => line && !line.startsWith("#"));
  const series = new Map(lines.map((line) => /^handgate_(.*) (\S+)$/.exec(line)).map(([, name, value]) => [name, Number(value)]));
  assert.equal(series.size, lines.length, "a series is there twice");
  return { text: reply.text, names: [...series.keys()], value: (name) => series.get(name) };
}

/** Sets how far into a file the server may write: a number of bytes, or "unlimited". */
export async function limitFileSize(server, size) {
  const result = await run("prlimit", ["--pid", String(server.pid), `--fsize=${size}:`]);
  assert.equal(result.status, 0, result.stderr);
}
