// What needs a person now: which handoffs, why, and for how long.
import { h } from "../lib/dom.js";
import { icon, links, stateBadge, subjectText } from "../lib/parts.js";
import { seamMarks } from "../lib/seam.js";
import { relativeTime } from "../lib/text.js";

export const WAITING_STATES = "escalated,awaiting_approval";
const SHOWN = 5;
const REASON_LENGTH = 240;

/** @param {any} handoff */
function reasonOf(handoff) {
  if (handoff.state === "awaiting_approval") {
    const { given, needed } = handoff.approvals;
    return `Passed its checks; ${given.length} of ${needed} approvals given.`;
  }
  /** @type {{condition: string | null, message: string, warning?: boolean}[]} */
  const failures = (handoff.next.failures ?? []).filter((/** @type {{warning?: boolean}} */ failure) => !failure.warning);
  if (failures.length === 0) return withheldReason(handoff);
  // A failure with no condition is a limit that was reached or a reason that someone gave.
  const [given, failed] = [failures.find((one) => !one.condition), failures.find((one) => one.condition)];
  const reason = [given?.message, failed && `${failed.condition}: ${failed.message}`].filter(Boolean).join(" ");
  const letters = [...reason.replace(/\s+/g, " ")];
  return letters.slice(0, REASON_LENGTH).join("") + (letters.length > REASON_LENGTH ? "…" : "");
}

/** Who may not read the failures may still read which conditions failed. @param {any} handoff */
function withheldReason(handoff) {
  const outcome = handoff.successor_admission?.outcome;
  if (outcome) return `The successor's work ended as ${outcome}.`;
  const entry = handoff.repair_receipt?.revalidation ?? handoff.inherited_state_check;
  const failed = [handoff.exit_evidence, entry].flatMap((check) => check?.conditions ?? []).filter((one) => one.result === "fail");
  return failed.length ? `Failed ${failed.map((one) => one.id).join(", ")}.` : "A person must decide how it goes on.";
}

/** Such as "waiting 47 min". @param {any} handoff */
export function waitOf(handoff) {
  const ago = relativeTime(handoff.updated_at);
  return ago.endsWith(" ago") ? `waiting ${ago.slice(0, -" ago".length)}` : "just now";
}

/** @param {any} handoff */
function drawItem(handoff) {
  return h(
    "li",
    { class: "overview-wait" },
    h("span", { class: "overview-wait-state" }, stateBadge(handoff.state)),
    h(
      "div",
      { class: "overview-wait-what" },
      h("a", { href: links.handoff(handoff.id) }, subjectText(handoff.subject)),
      h("span", { class: "overview-wait-contract" }, handoff.contract),
      h("p", { class: "overview-wait-why" }, reasonOf(handoff)),
    ),
    h("span", { class: "overview-wait-seam" }, seamMarks(handoff)),
    h("span", { class: "overview-wait-time", title: `Since ${new Date(handoff.updated_at).toLocaleString()}` }, waitOf(handoff)),
  );
}

/** Such as "3", or "25+" where there is a further page. @param {{items: unknown[], next: string | null}} waiting */
export const waitingCount = ({ items, next }) => `${items.length}${next ? "+" : ""}`;

/** @param {{items: any[], next: string | null}} waiting */
export function drawWaiting(waiting) {
  const { items, next } = waiting;
  if (items.length === 0) return [h("p", { class: "overview-calm" }, icon("passed"), "Nothing is escalated or awaiting approval.")];
  // With only the newest page at hand, the longest wait is not known, so the order stays the server's.
  const ordered = next ? items : [...items].sort((a, b) => Date.parse(a.updated_at) - Date.parse(b.updated_at));
  const list = h("ul", { class: "overview-waits" }, ...ordered.slice(0, SHOWN).map(drawItem));
  if (items.length <= SHOWN) return [list];
  const all = h("a", { href: links.handoffs({ state: WAITING_STATES }) }, `See all ${waitingCount(waiting)}`);
  return [list, h("p", { class: "overview-more" }, `These are the ${SHOWN} ${next ? "newest" : "that have waited longest"}. `, all)];
}
