// A contract's document in words: conditions, facts, repairs and admission.
import { h } from "../lib/dom.js";
import { badge, card, links, terms } from "../lib/parts.js";
import { block, code, codes, quiet, tag } from "./common.js";
import { outline } from "./outline.js";

const LONGEST_UNFOLDED = 12;
const STAGES = [
  { key: "completion", title: "Completion conditions", question: "Did the worker do its own job?" },
  { key: "entry", title: "Entry conditions", question: "Can the successor start?" },
  {
    key: "ready",
    title: "Ready conditions",
    question: "Are the successor's surroundings ready? Judged only at redemption.",
  },
];

/** @param {any} value @param {string} what */
function folded(value, what) {
  const text = outline(value);
  const count = text.split("\n").length;
  if (count <= LONGEST_UNFOLDED) return block(text);
  return h("details", {}, h("summary", {}, `${what}, ${count} lines`), block(text));
}

/** @param {string} name @param {any[]} tags @param {string | undefined} description @param {Node} body */
const rule = (name, tags, description, body) =>
  h(
    "li",
    {},
    h("div", { class: "cluster" }, h("h3", {}, name), ...tags),
    description ? h("p", { class: "contracts-prose" }, description) : null,
    body,
  );

/** @param {string} title @param {string} lead @param {Node[]} rules */
const section = (title, lead, rules) =>
  rules.length > 0 ? [card({ title, note: lead }, h("ul", { class: "contracts-rules" }, ...rules))] : [];

/** @param {any} condition @param {string} stage @param {any} contract */
function consequence(condition, stage, contract) {
  if (condition.on_fail === "warn") return tag("Only warns");
  if (condition.on_fail === "escalate") return badge("amber", "person", "Escalates to a person");
  return tag(stage === "ready" ? "Holds the token back" : `Returns to ${condition.return_to ?? contract.from}`);
}

/** @param {any} condition @param {string} stage @param {any} contract */
function conditionRule(condition, stage, contract) {
  const repairs = (contract.repairs ?? []).filter((/** @type {any} */ repair) =>
    [repair.for].flat().includes(condition.id),
  );
  const tags = [consequence(condition, stage, contract), condition.waivable ? tag("Waivable") : null];
  const body = terms("contracts-terms", [
    ["Only when", "when" in condition && block(String(condition.when).trimEnd())],
    ["Must hold", "expr" in condition && block(String(condition.expr).trimEnd())],
    ["Value", "of" in condition && block(String(condition.of).trimEnd())],
    ["Must fit", "schema" in condition && folded(condition.schema, "JSON Schema")],
    ["Formats", condition.formats === false && "Not asserted"],
    ["Hint", condition.hint],
    ["Repairs", repairs.length > 0 && codes(repairs.map((/** @type {any} */ repair) => repair.id))],
  ]);
  return rule(condition.id, tags, condition.description, body);
}

/** A fact or a repair, whose keys depend on its kind. @param {string} name @param {any} written */
function kindRule(name, { kind, description, ...keys }) {
  const setting = (/** @type {[string, any]} */ [key, value]) =>
    h("span", {}, quiet(`${key} `), code(typeof value === "string" ? value : outline(value)));
  const settings = Object.entries(keys).filter(([key]) => key !== "id");
  return rule(name, [tag(kind)], description, h("div", { class: "contracts-settings" }, settings.map(setting)));
}

/** @param {any} contract the document */
export function ruleCards(contract) {
  const schemas = (/** @type {any} */ named) =>
    Object.entries(named ?? {}).map(([name, schema]) => rule(name, [], undefined, folded(schema, "JSON Schema")));
  const facts = Object.entries(contract.facts ?? {}).map(([name, fact]) => kindRule(name, fact));
  const repairs = (contract.repairs ?? []).map((/** @type {any} */ repair) => kindRule(repair.id, repair));
  return [
    ...STAGES.flatMap(({ key, title, question }) =>
      section(
        title,
        question,
        (contract[key] ?? []).map((/** @type {any} */ condition) => conditionRule(condition, key, contract)),
      ),
    ),
    ...section("Facts", "What Handgate looks at, whatever the evidence says.", facts),
    ...section("Repairs", "Each runs once, in this order, and only while a condition that it is for fails.", repairs),
    ...section("Params", "Set by whoever opens the handoff, never by the worker.", schemas(contract.params)),
    ...section("Schemas", "For conditions and params to refer to.", schemas(contract.schemas)),
  ];
}

/** @param {string | string[]} given `all`, `none` or a list */
const selection = (given) => (given === "all" ? "All" : given === "none" || given.length === 0 ? "None" : codes(given));

/** The defaults are spelled out, since they bind as much as what is written. @param {any} contract the document */
export function admissionCard({ admission = {}, limits = {}, subject, upstream = [] }) {
  const above = [upstream].flat().map((name) => h("a", { href: links.contract(name) }, name));
  const limit = (/** @type {any} */ value) => (value === "none" ? "No limit" : String(value));
  return card(
    "Admission and limits",
    terms("contracts-terms", [
      ["Subject", subject ? codes(subject) : "One string"],
      ["Upstream", above.length > 0 && h("span", { class: "contracts-codes" }, above)],
      ["Evidence delivered", selection(admission.deliver ?? "all")],
      ["Artifacts delivered", selection(admission.artifacts ?? "all")],
      ["Facts delivered", selection(admission.facts ?? "none")],
      ["Approvals", String(admission.approvals || "None")],
      ["Approvers", admission.approvers],
      ["Token lasts", limit(admission.ttl ?? "24h")],
      ["Resources", admission.resources && selection(admission.resources)],
      ["Ordered by", admission.order_by && code(admission.order_by)],
      ["Lease", admission.lease ?? "1h"],
      ["If abandoned", admission.on_abandon === "requeue" ? "Requeued" : "Escalated"],
      ["Attempts", limit(limits.max_attempts ?? 3)],
      ["Rounds", limit(limits.max_rounds ?? "none")],
      ["Repair changes", limit(limits.max_repair_changes ?? 100)],
    ]),
  );
}
