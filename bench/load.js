// Applies load with wrk.
import assert from "node:assert/strict";
import fs from "node:fs";
import { inScratch, output } from "./processes.js";

/**
 * @typedef {object} Target
 * @property {string[]} urls  they share the connections, with one wrk each
 * @property {string[]} bodies  sent in turn; each request has a new word in place of <unique>
 * @property {string} [key]
 * @property {string} [capture]  a Lua pattern. With it, the caller judges the statuses; without, none may be 400 or more
 *
 * @typedef {object} Load
 * @property {number} answered
 * @property {number} rate  answers a second
 * @property {number} p50  in ms; of several URLs, the worst
 * @property {number} p99
 * @property {string[]} replies  with `capture`: each reply's status, a space and what was captured
 */

/** @param {string} text what load.lua printed @param {Target} target @returns {Load} */
function readLoad(text, { capture }) {
  const { answered, refused, lost, seconds, p50, p99 } = JSON.parse(text.slice(text.lastIndexOf("{")));
  assert.ok(answered > 0 && lost === 0, `${answered} requests were answered, and ${lost} broke off or timed out`);
  assert.ok(capture || refused === 0, `${refused} of ${answered} replies had a status of 400 or more`);
  return { answered, rate: answered / seconds, p50, p99, replies: text.match(/(?<=^reply ).*/gm) ?? [] };
}

/** @param {Target} target @param {number} connections @param {number} seconds @returns {Promise<Load>} */
export function applyLoad(target, connections, seconds) {
  const { urls, bodies, key, capture } = target;
  const options = ["-t1", `-c${connections / urls.length}`, `-d${seconds}s`, "--timeout", "30s", "-s", "bench/load.lua"];
  return inScratch(async (folder) => {
    fs.writeFileSync(`${folder}/bodies`, bodies.join("\n"));
    const args = ["--", `${folder}/bodies`, ...(capture ? [capture] : [])];
    const texts = await Promise.all(urls.map((url) => output("wrk", [...options, url, ...args], { HANDGATE_KEY: key })));
    return texts.map((text) => readLoad(text, target)).reduce((a, b) => ({
      answered: a.answered + b.answered,
      rate: a.rate + b.rate,
      p50: Math.max(a.p50, b.p50),
      p99: Math.max(a.p99, b.p99),
      replies: a.replies.concat(b.replies),
    }));
  });
}
