// A disk that keeps only what was synced, worked out from the trace of disk_shim.c.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { projectPath, run, temporaryFolder } from "../harness/index.js";
import { promisesIn } from "./stories.js";

/** A page's end may split a digest, but not both of its halves. */
const HALF = 32;
const BLOCK = 4096;

function applyChanges(content, changes) {
  const room = Buffer.alloc(changes.reduce((most, { offset, bytes }) => Math.max(most, offset + bytes.length), content.length));
  let size = content.copy(room);
  for (const { kind, offset, bytes } of changes) {
    if (kind === "truncate") room.fill(0, (size = offset));
    else size = Math.max(size, offset + bytes.copy(room, offset));
  }
  return room.subarray(0, size);
}

/** A disk takes a long write block by block, and a power cut can keep any of them. */
function inBlocks(change) {
  if (change.kind !== "write") return [change];
  const blocks = [];
  for (let at = 0, end; at < change.bytes.length; at = end) {
    end = at + BLOCK - ((change.offset + at) % BLOCK);
    blocks.push({ ...change, offset: change.offset + at, bytes: change.bytes.subarray(at, end) });
  }
  return blocks;
}

class Disk {
  /** How many records of each kind there were, also by file: "sync" and "sync handgate.db". */
  seen = {};
  /** The promises in all that was sent, once for each time; and those of them that were not on disk by then. */
  sent = [];
  sentTooSoon = [];
  #read = 0;
  #halves = new Set();
  /** By path, as a process sees them. A folder has `entries`, which are the synced ones. */
  #nodes = new Map();

  constructor(root, controls) {
    this.root = root;
    this.data = path.join(root, "data");
    this.controls = controls;
    this.trace = path.join(controls, "trace");
    this.#nodes.set(root, { entries: new Map() });
    fs.writeFileSync(this.trace, "");
    this.env = {
      LD_PRELOAD: path.join(controls, "shim.so"),
      ASAN_OPTIONS: "abort_on_error=1:verify_asan_link_order=0",
      DISK_ROOT: root,
      DISK_TRACE: this.trace,
      DISK_FAULTS: controls,
    };
  }

  /** `fault` is fail-write, fail-sync, skip-sync or stall-sync, and spares the first `spared` calls. Gives a function that ends it. */
  inject(fault, name, spared = 0) {
    const sign = path.join(this.controls, `${fault}.${name}`);
    fs.writeFileSync(sign, ".".repeat(spared));
    return () => fs.rmSync(sign);
  }

  #node(file) {
    if (!this.#nodes.has(file)) this.#nodes.set(file, { content: Buffer.alloc(0), changes: [] });
    return this.#nodes.get(file);
  }

  #sync(file) {
    const node = this.#node(file);
    if (node.entries) node.entries = new Map([...this.#nodes].filter(([name]) => path.dirname(name) === file));
    else this.#keep(node, node.changes);
  }

  #keep(node, changes) {
    node.content = applyChanges(node.content, changes);
    node.changes = [];
    for (const { bytes } of changes) {
      for (const [digits] of bytes.toString("latin1").matchAll(/[0-9a-f]{32,}/g)) {
        for (let at = 0; at + HALF <= digits.length; at++) this.#halves.add(digits.slice(at, at + HALF));
      }
    }
  }

  #send(text) {
    for (const promise of promisesIn(text)) {
      this.sent.push(promise);
      if (!this.#halves.has(promise.slice(-2 * HALF, -HALF)) && !this.#halves.has(promise.slice(-HALF))) this.sentTooSoon.push(promise);
    }
  }

  #follow(kind, file, offset, bytes) {
    for (const name of [kind, `${kind} ${path.basename(file)}`]) this.seen[name] = (this.seen[name] ?? 0) + 1;
    if (kind === "write" || kind === "truncate") this.#node(file).changes.push({ kind, offset, bytes });
    if (kind === "sync") this.#sync(file);
    // As in Linux: the writes are given up, processes still read them, and the next sync succeeds.
    if (kind === "lose") this.#node(file).changes = this.#node(file).changes?.filter((change) => change.kind !== "write");
    if (kind === "mkdir") this.#nodes.set(file, { entries: new Map() });
    if (kind === "rename" || kind === "link") this.#nodes.set(bytes.toString(), this.#node(file));
    if (kind === "rename" || kind === "unlink") this.#nodes.delete(file);
    if (kind === "send") this.#send(bytes.toString("latin1"));
  }

  /** Takes in the records that are new and whole. */
  catchUp() {
    const trace = fs.readFileSync(this.trace);
    for (let end; (end = trace.indexOf("\n", this.#read) + 1) > 0; ) {
      const [, kind, offset, size, file] = trace.toString("utf8", this.#read, end).match(/^(\w+) (\d+) (\d+) (.*)/);
      if (end + Number(size) > trace.length) break;
      this.#read = end + Number(size);
      this.#follow(kind, file, Number(offset), trace.subarray(end, this.#read));
    }
    return this;
  }

  #restore(file, node, isLucky) {
    this.#nodes.set(file, node);
    if (!node.entries) {
      this.#keep(node, node.changes.flatMap(inBlocks).filter(isLucky));
      return fs.writeFileSync(file, node.content, { mode: 0o600 });
    }
    fs.mkdirSync(file, { mode: 0o700 });
    for (const [name, entry] of node.entries) this.#restore(name, entry, isLucky);
  }

  /** With the server killed: leaves what was synced, and those other writes for which `isLucky()` is true. */
  cutPower(isLucky = () => false) {
    const top = this.catchUp().#nodes.get(this.root);
    fs.rmSync(this.root, { recursive: true });
    this.#nodes.clear();
    this.#restore(this.root, top, isLucky);
    fs.truncateSync(this.trace, (this.#read = 0));
  }
}

let shim;

/** A server that has `disk.env` and keeps its data in `disk.data` is on this disk. */
export async function makeDisk(t) {
  const disk = new Disk(fs.realpathSync(temporaryFolder(t)), temporaryFolder(t, shim && { "shim.so": shim }));
  if (!shim) {
    const built = await run("cc", ["-D_GNU_SOURCE", "-shared", "-fPIC", "-o", disk.env.LD_PRELOAD, projectPath("tests/crashes/disk_shim.c")]);
    assert.equal(built.status, 0, built.stderr);
    shim = fs.readFileSync(disk.env.LD_PRELOAD);
  }
  return disk;
}
