// Submissions of which some are repaired and some rejected.
import assert from "node:assert/strict";
import { makeKey, publish, readStoredStats, startHandgate } from "../handgate.js";
import { loadColumns, tableOf } from "../result.js";
import { CONNECTIONS, expectStored, takeTurns, underLoad } from "../rounds.js";
import { submission, weakEvidence, withFinding } from "../work.js";

/** `stored` finds how many there are in the stats. @type {{tenths: number, body: string, reply: string, stored: (stats: any) => number}[]} */
const KINDS = [
  { tenths: 6, body: submission(), reply: "201 compatible", stored: (stats) => stats.handoff_success.passed },
  { tenths: 2, body: submission(withFinding({ confidence: "0.9" })), reply: "201 repairable", stored: (stats) => stats.repair_success.passed },
  {
    tenths: 2,
    body: submission(weakEvidence),
    reply: "422 rejected",
    stored: (stats) => stats.handoff_success.total - stats.handoff_success.passed - stats.repair_success.passed,
  },
];

/** @param {string[]} replies @param {unknown} stats */
function verifyShares(replies, stats) {
  assert.equal(replies.find((reply) => !KINDS.some((kind) => kind.reply === reply)), undefined);
  for (const { tenths, reply, stored } of KINDS) {
    const count = replies.filter((other) => other === reply).length;
    // The warm-up and the run each leave a request on every connection unanswered.
    assert.ok(Math.abs(count - (replies.length * tenths) / 10) <= 2 * CONNECTIONS, `${count} of ${replies.length} replies were ${reply}`);
    expectStored(stored(stats), count);
  }
}

/** @type {import("../rounds.js").Contender} */
async function mixing(folder) {
  const server = await startHandgate(folder);
  await publish(server, { repairs: [{ id: "numbers", for: "shape", kind: "coerce" }] });
  return {
    processes: [server.child],
    urls: [`${server.api}/handoffs`],
    bodies: KINDS.flatMap(({ tenths, body }) => Array(tenths).fill(body)),
    key: await makeKey(server),
    capture: '"outcome":"(%a+)"',
    verify: async (_, replies) => verifyShares(replies, await readStoredStats(folder)),
  };
}

/** @type {import("../result.js").Part} */
export async function mix({ seconds, rounds }) {
  const { samples, summaries } = await takeTurns(rounds, { Handgate: underLoad(mixing, seconds) });
  const [passing, repaired, rejected] = KINDS.map(({ tenths }) => 10 * tenths);
  return {
    title: "Rejections and repairs",
    method: `${passing}% of the submissions pass, ${repaired}% pass once a number in quotes is repaired, and ${rejected}% fail two conditions.
The replies and the store must show those shares, so here wrk also reads each reply. Medians of ${rounds} rounds of ${seconds} s.`,
    tables: [tableOf("Program", summaries, loadColumns("Verdicts"))],
    samples,
  };
}
