// A program's wall clock, through libfaketime: it stands still until the test moves it.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { temporaryFolder } from "./files.js";

function findLibrary() {
  const folders = ["", ...fs.readdirSync("/usr/lib")].map((folder) => path.join("/usr/lib", folder));
  const library = folders.map((folder) => `${folder}/faketime/libfaketimeMT.so.1`).find(fs.existsSync);
  assert.ok(library, "libfaketime is missing: run scripts/install test");
  return library;
}

export class Clock {
  /** In milliseconds. It starts at a whole second. */
  now = Date.parse("2031-03-01T22:30:00Z");

  /** It lasts as long as test `t`. */
  constructor(t) {
    this.file = path.join(temporaryFolder(t), "now");
    this.advance(0);
  }

  advance(seconds) {
    this.now += Math.round(seconds * 1000);
    fs.writeFileSync(`${this.file}.new`, new Date(this.now).toISOString().slice(0, -1).replace("T", " "));
    fs.renameSync(`${this.file}.new`, this.file);
  }

  /** The variables that put a program on this clock. */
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
