// The server's wall clock, through libfaketime: it stands still until the test moves it.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";

function findLibrary() {
  const folders = ["", ...fs.readdirSync("/usr/lib")].map((folder) => path.join("/usr/lib", folder));
  const library = folders.map((folder) => `${folder}/faketime/libfaketimeMT.so.1`).find(fs.existsSync);
  assert.ok(library, "libfaketime is missing: run scripts/install test");
  return library;
}

export class Clock {
  /** In milliseconds, always a whole second. */
  now = Date.parse("2031-03-01T22:30:00Z");

  constructor(folder) {
    this.file = path.join(folder, "now");
    this.advance(0);
  }

  advance(seconds) {
    this.now += seconds * 1000;
    fs.writeFileSync(`${this.file}.new`, new Date(this.now).toISOString().slice(0, 19).replace("T", " "));
    fs.renameSync(`${this.file}.new`, this.file);
  }

  get environment() {
    return {
      TZ: "UTC",
      LD_PRELOAD: findLibrary(),
      FAKETIME_TIMESTAMP_FILE: this.file,
      FAKETIME_NO_CACHE: "1",
      FAKETIME_DONT_FAKE_MONOTONIC: "1",
      // ASan wants to be the first library. It works as the second, since libfaketime has no allocator.
      ASAN_OPTIONS: "abort_on_error=1:verify_asan_link_order=0",
    };
  }
}

function isOurChild(pid) {
  try {
    return fs.readFileSync(`/proc/${pid}/status`, "utf8").includes(`\nPPid:\t${process.pid}\n`);
  } catch {
    return false;
  }
}

/** libfaketime's files in /dev/shm outlive a kill -9, and would stop a later process with the same id. */
export function removeSharedMemory() {
  for (const name of fs.readdirSync("/dev/shm")) {
    const pid = name.match(/faketime_(?:shm|sem)_(\d+)$/)?.[1];
    if (pid && isOurChild(pid)) fs.rmSync(`/dev/shm/${name}`);
  }
}
