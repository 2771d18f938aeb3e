// What an empty console shows: the command that makes the first handoff.
import { contractPath, get, hasRole, may } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { codeBlock } from "../lib/parts.js";

/** @typedef {import("./layout.js").Link & {subject?: string[]}} Contract */

const STARTER = { name: "first-handoff", from: "worker", to: "successor", entry: [{ id: "has-summary", expr: "has(evidence.summary)" }] };
const CONTRACTS_TRIED = 8;

/** @param {string} text */
const quoted = (text) => `'${text.replaceAll("'", "'\\''")}'`;

/** The key is always the shell's variable, never the one that is signed in. @param {string} path @param {unknown} body @param {boolean} withKey */
function curl(path, body, withKey) {
  const key = withKey ? ['-H "Authorization: Bearer $HANDGATE_KEY"'] : [];
  return [`curl -sS ${quoted(new URL(path, document.baseURI).href)}`, ...key, `-d ${quoted(JSON.stringify(body))}`].join(" \\\n  ");
}

/** @param {Contract} contract @param {boolean} withKey */
function submission({ name, subject: parts }, withKey) {
  const subject = parts ? Object.fromEntries(parts.map((part) => [part, "first"])) : "first";
  return curl("v1/handoffs", { contract: name, subject, evidence: { summary: "Hello" } }, withKey);
}

/**
 * A contract that gives a verdict on evidence alone: with no opening, no earlier handoff, and
 * nothing to look at that may not be there. Those that the caller may submit to come first.
 * @param {import("../lib/page.js").Page} page
 * @param {Contract[]} contracts
 * @returns {Promise<Contract | undefined>}
 */
async function findPlain({ caller, signal }, contracts) {
  const ordered = [...contracts].sort((a, b) => Number(hasRole(caller, b.from)) - Number(hasRole(caller, a.from)));
  const versions = await Promise.all(ordered.slice(0, CONTRACTS_TRIED).map(({ name }) => get(contractPath(name), {}, signal)));
  const isPlain = (/** @type {any} */ contract) => ["params", "upstream", "facts"].every((key) => Object.keys(contract[key] ?? {}).length === 0);
  return versions.map((version) => version.contract).find(isPlain);
}

/** @param {Contract} contract @param {boolean} keyless */
function submitting(contract, keyless) {
  return [
    h("p", {}, "This submits evidence to ", h("code", {}, contract.name), ". If it falls short, the answer says what is missing."),
    codeBlock(submission(contract, !keyless), "command"),
    keyless ? null : h("p", {}, "First set ", h("code", {}, "HANDGATE_KEY"), " to a key with the role ", h("code", {}, contract.from), "."),
  ];
}

function publishing() {
  return [
    h("p", {}, "This publishes a small contract, and submits evidence that meets it."),
    codeBlock(`${curl("v1/contracts", STARTER, true)} &&\n${submission(STARTER, true)}`, "command"),
    h("p", {}, "First set ", h("code", {}, "HANDGATE_KEY"), " to an admin key. The first one is in ", h("code", {}, "admin.key"), " in the server's data folder."),
  ];
}

/** @param {import("../lib/page.js").Page} page @param {Contract[]} contracts */
export async function drawFirstHandoff(page, contracts) {
  const contract = await findPlain(page, contracts);
  return h(
    "div",
    { class: "overview-first" },
    may(page.caller, "read") ? null : h("p", {}, "This key sees only the handoffs of its own roles, and there are none yet."),
    ...(contract ? submitting(contract, page.caller.keyless) : publishing()),
  );
}
