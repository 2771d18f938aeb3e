// Where tests find files and where they put them.
import assert from "node:assert/strict";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { atEnd } from "./lifetime.js";

const root = fileURLToPath(new URL("../..", import.meta.url));

/** The path of one of the project's own files. */
export function projectPath(...parts) {
  return path.resolve(root, ...parts);
}

/** A folder that lasts as long as test `t`. `files` maps relative paths to text, bytes or JSON values. */
export function temporaryFolder(t, files = {}) {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), "handgate-test-"));
  atEnd(t, () => fs.rmSync(folder, { recursive: true, force: true }));
  for (const [name, content] of Object.entries(files)) {
    const file = path.join(folder, name);
    fs.mkdirSync(path.dirname(file), { recursive: true });
    fs.writeFileSync(file, toBytes(content));
  }
  return folder;
}

/** Text and bytes as they are, any other value as JSON. */
export function toBytes(content) {
  if (Buffer.isBuffer(content)) return content;
  return Buffer.from(typeof content === "string" ? content : JSON.stringify(content));
}

/**
 * The path of an outside test file, under $HANDGATE_TEST_DATA or ../shared/data. Without that folder
 * it marks `t` as skipped and gives null, upon which the test must return; with $CI set it fails.
 */
export function outsideData(t, relative) {
  const folder = process.env.HANDGATE_TEST_DATA || projectPath("../shared/data");
  if (fs.existsSync(folder)) return path.join(folder, relative);
  assert.ok(!process.env.CI, `CI is set, so the outside test data must be in ${folder}`);
  t.skip(`no outside test data in ${folder}`);
  return null;
}
