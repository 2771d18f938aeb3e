// The work that every contender gets: one contract, and 2 KB of evidence that meets it.
import fs from "node:fs";

const text = fs.readFileSync("bench/evidence.json", "utf8").replace(/\n\s*/g, "");

export const contract = JSON.parse(fs.readFileSync("bench/contract.json", "utf8"));
export const evidence = JSON.parse(text);

/** The evidence with its first finding changed. @param {object} changes */
export const withFinding = (changes) => ({ ...evidence, findings: [{ ...evidence.findings[0], ...changes }, ...evidence.findings.slice(1)] });

/** Fails the conditions "shape" and "confident". */
export const weakEvidence = withFinding({ confidence: 0.1, sources: [] });

/** A body for load.js. @param {object} [other] in place of the usual evidence */
export const submission = (other) => `{"contract":"bench","subject":"<unique>","evidence":${other ? JSON.stringify(other) : text}}`;

/** Where size on disk is measured no two handoffs have the same evidence, which a store could keep once. */
export const distinctSubmission = submission({ ...evidence, reasoning: `<unique> ${evidence.reasoning}` });
