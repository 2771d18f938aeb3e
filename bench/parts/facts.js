// Submissions whose checks read a large JUnit report, a repository's state and a patch, at full size and at a tenth.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { timeSubmission } from "../client.js";
import { readStoredStats, startHandgate } from "../handgate.js";
import { inScratch, kill, output, settle } from "../processes.js";
import { atMost, formatNumber } from "../result.js";
import { median } from "../rounds.js";

const [CASES, FILES] = [75_000, 10_000];
const RUNS = 7;
const [MOST_MS, MOST_GROWTH] = [500, 15];

/** Each contract's conditions check the counts. `artifact` is the extension of the file that goes with it. */
const KINDS = [
  { contract: "junit", size: CASES, artifact: "xml", name: `A JUnit report of ${formatNumber(CASES)} cases` },
  { contract: "git", size: FILES, name: `A \`git\` fact on ${formatNumber(FILES)} files, ${FILES / 100} of them edited` },
  { contract: "patch", size: FILES, artifact: "patch", name: `A \`patch\` to ${FILES / 100} of ${formatNumber(FILES)} files` },
];

/** Makes a report of $2 cases, and a packed repository of $3 files with a hundredth of them edited, and that as a patch. */
const MAKE_INPUTS = `
  awk -v cases="$2" -f bench/facts/junit.awk >"$1/$2.xml"
  git init -q -b main "$1/repositories/$3"
  awk -v files="$3" -f bench/facts/repository.awk | git -C "$1/repositories/$3" fast-import --quiet
  cd "$1/repositories/$3"
  git reset -q --hard
  sed -i '20s/return/return -/' src/*/file0.c
  git diff >"../../$3.patch"`;

/** @param {string} folder @param {(typeof KINDS)[number]} kind @param {number} size @param {number} run @returns {Promise<[Buffer, string]>} the body and its type */
async function makeForm(folder, { contract, artifact }, size, run) {
  const form = new FormData();
  for (const [name, value] of Object.entries({ contract, "subject.size": size, "subject.run": run, evidence: "{}" })) form.set(name, String(value));
  // A report of its own for each run, since one that is stored already costs less.
  if (artifact) form.set(contract, new Blob([fs.readFileSync(`${folder}/${size}.${artifact}`, "utf8"), artifact === "xml" ? `<!-- run ${run} -->` : ""]));
  const encoded = new Response(form);
  return [Buffer.from(await encoded.arrayBuffer()), String(encoded.headers.get("content-type"))];
}

/** @param {string} folder */
async function measure(folder) {
  for (const share of [10, 1]) await output("bash", ["-eo", "pipefail", "-c", MAKE_INPUTS, "bash", folder, `${CASES / share}`, `${FILES / share}`]);
  const flags = ["--contracts", "bench/facts/contracts", "--workspace", `repositories=${path.resolve(folder, "repositories")}`];
  const { child, api, admin } = await startHandgate(folder, flags);
  const samples = KINDS.map((kind) => ({ kind, tenth: /** @type {number[]} */ ([]), full: /** @type {number[]} */ ([]) }));
  for (const { kind, tenth, full } of samples) {
    await settle([child]);
    for (let run = 1; run <= RUNS; run++) {
      tenth.push(await timeSubmission(`${api}/handoffs`, admin, ...(await makeForm(folder, kind, kind.size / 10, run))));
      full.push(await timeSubmission(`${api}/handoffs`, admin, ...(await makeForm(folder, kind, kind.size, run))));
    }
  }
  await kill(child);
  assert.equal((await readStoredStats(folder, flags)).handoff_success.passed, 2 * RUNS * KINDS.length, "not all that was answered is stored");
  return { samples, reportSize: fs.statSync(`${folder}/${CASES}.xml`).size };
}

/** @type {import("../result.js").Part} */
export async function facts() {
  const { samples, reportSize } = await inScratch(measure);
  const medians = samples.map(({ kind, full, tenth }) => ({ name: kind.name, full: median(full), tenth: median(tenth) }));
  return {
    title: "Facts",
    method: `From the request to the stored verdict; medians of ${RUNS}. The report has ${Math.round(reportSize / 1e6)} MB.`,
    tables: [{ columns: ["Work", "Time, ms", "At a tenth of the size, ms"], rows: medians.map(({ name, full, tenth }) => [name, full, tenth]) }],
    goals: medians.flatMap(({ name, full, tenth }) => [atMost(name, full, MOST_MS, " ms"), atMost(`${name}, against a tenth`, full / tenth, MOST_GROWTH, " ×")]),
    samples,
  };
}
