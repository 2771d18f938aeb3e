// Which seam broke: the worker, the boundary, or neither because a repair bridged them.
import { h } from "./dom.js";
import { icon, links, stateBadge, subjectText, timeAgo } from "./parts.js";

/** @typedef {import("./parts.js").Tone} Tone */
/** @typedef {"passed" | "failed" | "waived" | "unknown" | "none"} Mark */
/**
 * @typedef {object} Seam
 * @property {Mark} worker by the completion conditions
 * @property {Mark} boundary by the entry conditions, before any repair
 * @property {Mark} repair by the entry conditions, after it
 * @property {"pending" | "worker" | "both" | "boundary" | "unknown" | "waived" | "repaired" | "none"} broke
 * @property {Tone} tone
 * @property {string} text
 */

const COMMIT = /\b([0-9a-f]{12})[0-9a-f]{28}\b/g;

/** @type {Record<Seam["broke"], [Tone, string]>} */
const VERDICTS = {
  pending: ["grey", "No verdict yet"],
  worker: ["red", "The worker failed"],
  both: ["red", "The worker and the boundary failed"],
  boundary: ["red", "The boundary failed"],
  unknown: ["grey", "Not all could be checked"],
  waived: ["amber", "A failure was waived"],
  repaired: ["violet", "A repair bridged the two"],
  none: ["green", "Passed its checks when it was submitted"],
};

/** @type {Record<Mark, [Tone, string, string]>} */
const MARKS = {
  passed: ["green", "check", "passed"],
  failed: ["red", "cross", "failed"],
  waived: ["amber", "person", "waived"],
  unknown: ["grey", "question", "not known"],
  none: ["grey", "dash", "none"],
};

/**
 * @param {boolean} hasPassed
 * @param {{result: string}[] | null | undefined} conditions
 * @returns {Mark}
 */
function markOf(hasPassed, conditions) {
  const has = (/** @type {string} */ result) => conditions?.some((condition) => condition.result === result);
  if (has("fail")) return "failed";
  if (has("waived")) return "waived";
  if (has("unknown")) return "unknown";
  return hasPassed ? "passed" : "failed";
}

/** @param {any} evidence */
function workerMark(evidence) {
  if (!evidence || (evidence.worker_success === null && !evidence.conditions?.length)) return "none";
  return evidence.worker_success ? "passed" : markOf(evidence.worker_success === null, evidence.conditions);
}

/** @param {any} check */
function checkMark(check) {
  if (!check) return "none";
  const mark = markOf(check.outcome !== "rejected", check.conditions);
  // What fails in a compatible check only warns.
  return mark === "failed" && check.outcome === "compatible" ? "passed" : mark;
}

/**
 * @param {Pick<Seam, "worker" | "boundary" | "repair">} marks
 * @returns {Seam["broke"]}
 */
function whatBroke({ worker, boundary, repair }) {
  const entry = repair === "none" ? boundary : repair;
  if (worker === "failed") return entry === "failed" ? "both" : "worker";
  if (entry === "failed") return "boundary";
  if (entry === "none") return "pending";
  if (worker === "unknown" || entry === "unknown") return "unknown";
  if (worker === "waived" || entry === "waived") return "waived";
  return repair === "passed" ? "repaired" : "none";
}

/**
 * @param {any} handoff or one of its attempts
 * @returns {Seam}
 */
export function seamOf(handoff) {
  /** @type {Pick<Seam, "worker" | "boundary" | "repair">} */
  const marks = {
    worker: workerMark(handoff.exit_evidence),
    boundary: checkMark(handoff.inherited_state_check),
    repair: checkMark(handoff.repair_receipt?.revalidation),
  };
  const broke = whatBroke(marks);
  return { ...marks, broke, tone: VERDICTS[broke][0], text: VERDICTS[broke][1] };
}

/**
 * @param {string} name
 * @param {Mark} mark
 */
function seamMark(name, mark) {
  const [tone, iconName, word] = name === "Repair" && mark === "passed" ? ["violet", "wrench", "bridged"] : MARKS[mark];
  return h("span", { class: `seam-mark seam-${mark} tone-${tone}` }, icon(iconName), name, h("span", { class: "visually-hidden" }, `: ${word}. `));
}

/** @param {any} handoff or one of its attempts */
export function seamMarks(handoff) {
  const { worker, boundary, repair, text } = seamOf(handoff);
  return h("span", { class: ["seam", repair === "passed" && "seam-bridged"], title: text }, seamMark("Worker", worker), seamMark("Boundary", boundary), seamMark("Repair", repair));
}

/** @param {any} handoff */
function handoffRow(handoff) {
  const subject = subjectText(handoff.subject);
  const tries = [handoff.round > 1 && `round ${handoff.round}`, handoff.attempt > 1 && `attempt ${handoff.attempt}`].filter(Boolean);
  const first = handoff.next?.failures?.[0];
  const failure = first ? [first.condition, first.message].filter(Boolean).join(": ") : handoff.successor_admission?.reason;
  return h("tr", { "data-id": handoff.id },
    h("td", { class: "rows-subject" },
      h("a", { href: links.handoff(handoff.id), title: subject }, subject.replace(COMMIT, "$1…")),
      (failure || tries.length > 0) && h("div", { class: "rows-note" }, [...tries, failure].filter(Boolean).join(" · "))),
    h("td", { class: "rows-contract" }, h("div", null, handoff.contract), h("div", { class: "rows-note" }, `${handoff.from} → ${handoff.to}`)),
    h("td", { class: "rows-state" }, stateBadge(handoff.state)),
    h("td", { class: "rows-seam" }, seamMarks(handoff)),
    h("td", { class: "rows-time" }, timeAgo(handoff.updated_at)));
}

/**
 * The table of handoffs. Where it is narrow, each row is a card.
 * @param {any[]} handoffs
 */
export function handoffRows(handoffs) {
  const headings = { subject: "Subject", contract: "Contract", state: "State", seam: "Seam", time: "Updated" };
  return h("div", { class: "rows" },
    h("table", { class: "table" },
      h("thead", null, h("tr", null, Object.entries(headings).map(([name, text]) => h("th", { scope: "col", class: `rows-${name}` }, text)))),
      h("tbody", null, handoffs.map(handoffRow))));
}
