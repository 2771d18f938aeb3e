// What scripts/soak runs.
import { randomUUID } from "node:crypto";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { parseArgs } from "node:util";
import { soak } from "./soak.js";

function readOptions() {
  try {
    const text = { type: "string" };
    const { rounds = "1000", seed = randomUUID().slice(0, 8), db } = parseArgs({ options: { rounds: text, seed: text, db: text } }).values;
    if (!/^[1-9]\d*$/.test(rounds)) throw new Error("--rounds takes a whole number from 1");
    return { rounds: Number(rounds), seed, db };
  } catch (error) {
    console.error(`${error.message}\nusage: scripts/soak [--rounds 1000] [--seed TEXT] [--db URL]`);
    return process.exit(2);
  }
}

const options = readOptions();
const folder = fs.mkdtempSync(path.join(os.tmpdir(), "handgate-soak-"));
console.error(`seed ${options.seed}; after a failure the data stays in ${folder}`);
const afterKill = (round) => round % 100 === 0 && console.error(`round ${round}`);
const counts = await soak(folder, { ...options, afterKill });
fs.rmSync(folder, { recursive: true });
console.log(JSON.stringify({ seed: options.seed, ...counts, seconds: Math.round(process.uptime()) }, null, 2));
