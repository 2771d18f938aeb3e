// Stored fixtures, one for each format: a data folder, a backup of it, and what the API said of it.
import fs from "node:fs";
import path from "node:path";
import zlib from "node:zlib";
import { Clock, projectPath } from "../harness/index.js";

export const fixturePath = (format) => projectPath("tests/backup/fixtures", `format-${format}.json.br`);
export const formatOf = (data) => fs.readFileSync(path.join(data, "handgate.db")).readUInt32BE(60);
export const readFixture = (format) => JSON.parse(zlib.brotliDecompressSync(fs.readFileSync(fixturePath(format))));

/** Those of `tables` that have no rows. Only PostgreSQL's replicas make agreements, and a restore drops them. */
export const emptyTables = (tables) => Object.keys(tables).filter((name) => name !== "agreements" && tables[name].rows.length === 0);

/** A clock that stands at `now`. */
export function clockAt(t, now) {
  const clock = new Clock(t);
  clock.advance((now - clock.now) / 1000);
  return clock;
}
