// Says in plain words which seam broke and who acts next.
import { WAITING_STATES } from "../lib/parts.js";
import { seamOf } from "../lib/seam.js";

/**
 * @typedef {import("./dossier.js").Dossier} Dossier
 * @typedef {import("../lib/parts.js").Tone} Tone
 * @typedef {{tone: Tone, headline: string, detail: string[]}} Verdict every second part of `detail` is a name
 */

/** The same marks as in a list's row, so that the two cannot disagree. @param {Dossier} dossier */
export const seamShown = ({ shown, brief }) => seamOf(shown, brief.value?.conditions);

/** @type {Record<string, string>} */
const ENTRY_WORDS = { passed: "are met", waived: "are not all met, but that was waived", unknown: "could not all be checked" };

/** A sentence in parts, so that its names can stand out. @param {TemplateStringsArray} words @param {...string} names */
const naming = (words, ...names) => words.flatMap((part, index) => [part, names[index] ?? ""]);

/** @param {Tone} tone @param {string} headline @param {string[]} detail @returns {Verdict} */
const say = (tone, headline, detail) => ({ tone, headline, detail });

/** @param {Dossier} dossier @returns {Verdict | null} null if the checks let it pass */
function failedCheck(dossier) {
  const { shown } = dossier;
  const { from, to, exit_evidence: exit, repair_receipt: repair } = shown;
  const seam = seamShown(dossier);
  const entry = seam.repair === "none" ? seam.boundary : seam.repair;
  const workerFailed = seam.worker === "failed";
  const boundaryFailed = entry === "failed";
  if (workerFailed && boundaryFailed)
    return say("red", "The worker failed, and so did the boundary.", naming`${from} did not finish its own job, and ${to} cannot start from what it left.`);
  if (workerFailed)
    return say("red", "The worker failed.", [...naming`${from} did not finish its own job. The entry conditions of ${to} `, `${ENTRY_WORDS[entry]}.`]);
  if (seam.broke === "unknown") return say("grey", "Not all could be checked.", naming`Some conditions on the work of ${from} have no result.`);
  if (!boundaryFailed) return null;
  const detail = exit.worker_success ? naming`${from} did its own job, but ${to} cannot start from what it left.` : naming`${to} cannot start from what ${from} left.`;
  return say("red", repair.applied ? "The boundary failed, and a repair did not bridge it." : "The boundary failed.", detail);
}

/** The receipt that brought the handoff to its state, if all receipts are at hand. @param {Dossier} dossier */
export function lastMove({ receipts }) {
  const moves = receipts.isCut || receipts.error ? [] : receipts.items.filter((receipt) => receipt.state);
  return moves.filter((receipt, index) => receipt.state !== moves[index - 1]?.state).at(-1);
}

/** What stopped a handoff whose checks had passed. @param {Dossier} dossier */
function laterSetback(dossier) {
  const { shown, isEarlier } = dossier;
  const { from, to, state, successor_admission: admission } = shown;
  if (isEarlier || !["rejected", "escalated", "finished"].includes(state)) return null;
  const cause = lastMove(dossier);
  const outcome = cause?.kind === "finished" ? cause.outcome : admission?.outcome;
  if (cause?.decision === "return") return say("amber", "A person sent it back.", naming`The checks passed, and ${cause.by} returned it.`);
  if (cause?.kind === "stale" || cause?.freshness === "stale")
    return say("red", "The boundary failed after the check.", naming`The work of ${from} passed, but no longer does: ${to} cannot start from it.`);
  if (outcome === "unusable")
    return say("red", "The boundary failed where no condition looks.", naming`The checks passed, but ${to} could not use what it got: the contract has a gap.`);
  if (outcome === "failed") return say("red", "The successor failed.", naming`The handoff passed, and ${to} then failed at its own work.`);
  if (outcome === "abandoned") return say("red", "The successor went silent.", naming`The handoff passed, and ${to} let its lease run out.`);
  return state === "finished" ? null : say("amber", "It passed its checks, and was stopped.", ["Its receipts say what stopped it."]);
}

/** @param {Dossier} dossier @returns {Verdict} */
export function verdictOf(dossier) {
  const { shown } = dossier;
  const { from, to, state, exit_evidence: exit } = shown;
  if (state === "checking") return say("blue", "The check is under way.", naming`${from} has sent its evidence, and there is no verdict on it yet.`);
  if (!exit && state === "open") return say("blue", "Nothing has been handed over yet.", naming`The rules are pinned, and ${from} has sent no evidence.`);
  if (!exit) return say("grey", "Nothing was judged.", naming`No evidence from ${from} has had a verdict.`);
  const failure = failedCheck(dossier) ?? laterSetback(dossier);
  if (failure) return failure;
  if (state === "expired" && !dossier.isEarlier) return say("amber", "It passed, but its token ran out.", naming`${to} did not redeem the token in time, so nothing was admitted.`);
  if (seamShown(dossier).broke === "waived")
    return say("amber", "A waiver let it pass.", naming`The work of ${from} fails a condition, and a person set that aside for this state.`);
  if (shown.repair_receipt.applied)
    return say("violet", "A repair bridged the boundary.", naming`${to} could not start from what ${from} left. A declared repair mended it, and the second check passed.`);
  const detail = exit.worker_success ? naming`${from} did its own job, and the entry conditions of ${to} are met.` : naming`The work of ${from} meets the entry conditions of ${to}.`;
  if (state === "awaiting_approval") return say("amber", "It passed its checks, and needs approval.", detail);
  return say(["cancelled", "superseded"].includes(state) ? "grey" : "green", "The handoff passed its checks.", detail);
}

/** @type {Record<string, string>} */
const TURNS = {
  open: "submits its evidence.",
  checking: "needs to act: Handgate keeps checking until it has a verdict.",
  rejected: "mends what is wrong and submits again.",
  escalated: "decides how it goes on. Until then no evidence is taken.",
  awaiting_approval: "approves or returns it.",
  cleared: "redeems the token and starts.",
  expired: "submits again, or a person requeues it: the token ran out unused.",
  admitted: "is at work, and reports when it ends.",
  finished: "needs to act: this round is over.",
  cancelled: "needs to act: this round was cancelled.",
  superseded: "needs to act: newer work took its place.",
};

/** @param {any} handoff @returns {{who: string, does: string}} */
export function turnOf(handoff) {
  const needsPerson = WAITING_STATES.includes(handoff.state);
  return { who: handoff.next.role ?? (needsPerson ? "A person" : "Nobody"), does: TURNS[handoff.state] };
}
