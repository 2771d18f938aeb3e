// Which decisions to put before this caller. The server judges each again; this only spares people a sure refusal.
import { hasRole, may } from "../lib/api.js";
import { failedConditions } from "../lib/seam.js";
import { kinds } from "./kinds.js";

/**
 * @typedef {import("./kinds.js").Handoff} Handoff
 * @typedef {import("../lib/page.js").Caller} Caller
 * @typedef {{id: string, description?: string, waivable?: boolean}} Condition
 * @typedef {{approvers?: string, waivable: Condition[], ready: string[], mayDrift: boolean, currentVersion: number}} Terms What the contract says about deciding.
 * @typedef {{names: string[], likely?: string, conditions: Condition[], obstacle?: string, needsAnotherKey?: boolean}} Offer
 */

/** By state, the decisions that people mostly come for. @type {Record<string, string[]>} */
const likelyIn = {
  awaiting_approval: ["approve"],
  escalated: ["waive", "return"],
  rejected: ["waive"],
  expired: ["requeue"],
};

/** The ids of the conditions that block it, also for a caller from whom their messages are withheld. @param {Handoff} handoff */
export function blockingConditions(handoff) {
  if (handoff.next.failures) return handoff.next.failures.flatMap(({ condition, warning }) => (condition && !warning ? [condition] : []));
  return failedConditions(handoff);
}

/** Cleared work has no failure yet, but a `ready` condition may stand in the way of its redemption. @param {Handoff} handoff @param {Terms} terms */
function conditionsToWaive(handoff, terms) {
  if (handoff.successor_admission) return [];
  const blocking = handoff.state === "cleared" ? terms.ready : blockingConditions(handoff);
  return terms.waivable.filter(
    ({ id }) => blocking.includes(id) && !handoff.waivers?.some(({ condition }) => condition === id),
  );
}

/** @param {Caller} caller @param {Handoff} handoff @param {Terms | undefined} terms Without them, nothing that depends on them is offered. @returns {Offer} */
export function offerFor(caller, handoff, terms) {
  const mayApprove = may(caller, "approve");
  const isApprover = !terms?.approvers || hasRole(caller, terms.approvers);
  const hasApproved = handoff.approvals?.given.some(({ key_id }) => key_id === caller.key_id);
  const conditions = terms && handoff.decisions.includes("waive") ? conditionsToWaive(handoff, terms) : [];
  const hasEvidence = handoff.exit_evidence !== null;
  /** @type {Record<string, boolean>} */
  const isOfUse = {
    approve: isApprover && !hasApproved,
    waive: isApprover && conditions.length > 0,
    requeue: hasEvidence,
    rollback: hasEvidence,
    repin: may(caller, "admin") && terms !== undefined && terms.currentVersion !== handoff.successor_entry_conditions.version,
  };
  const mayRecheck =
    hasEvidence && terms?.mayDrift !== false && handoff.decisions.includes("cancel") &&
    (may(caller, "read") || hasRole(caller, handoff.from) || hasRole(caller, handoff.to));
  const names = Object.keys(kinds).filter((name) =>
    name === "recheck" ? mayRecheck : mayApprove && handoff.decisions.includes(name) && (isOfUse[name] ?? true),
  );
  const likely = likelyIn[handoff.state]?.find((name) => names.includes(name));
  const offer = { names: likely ? [likely, ...names.filter((name) => name !== likely)] : names, likely, conditions };

  const who = caller.keyless ? "You are not signed in" : "Your key lacks it";
  if (!mayApprove && !handoff.decisions.includes("cancel")) return offer; // over, so nobody is waited for
  if (!mayApprove) return { ...offer, needsAnotherKey: true, obstacle: `Deciding takes a key with the right “approve”. ${who}.` };
  const awaitsApproval = handoff.decisions.includes("approve");
  if (awaitsApproval && hasApproved) return { ...offer, obstacle: "You have approved this state already. The rest must come from other keys." };
  if (!isApprover && (awaitsApproval || conditions.length > 0))
    return { ...offer, needsAnotherKey: true, obstacle: `${awaitsApproval ? "Approving" : "Waiving"} takes the role “${terms?.approvers}”. ${who}.` };
  return offer;
}
