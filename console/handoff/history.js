// What happened to a handoff: second looks, decisions and receipts.
import { diffView } from "../lib/diff.js";
import { h } from "../lib/dom.js";
import { printJson } from "../lib/json.js";
import { markedJson } from "../lib/marked-json.js";
import { resultBadge, timeAgo } from "../lib/parts.js";
import { longText } from "../lib/portions.js";
import { aside, code, failureList, fold, list, section, shortfall, withheld } from "./pieces.js";

/** @typedef {import("./dossier.js").Dossier} Dossier */

/** @type {Record<string, string>} */
const OCCASIONS = { admission: "when the token was redeemed", stale: "when the token was presented", recheck: "on a recheck" };

/** @param {any} change @param {Dossier} dossier @param {boolean} isOpen */
function factChange({ fact, pinned, was, now }, { shown, seesEvidence }, isOpen) {
  const sides = [was, now].map((value) => (value === null ? "" : printJson(value, 2)));
  const make = () => (was === null && now === null && !seesEvidence ? withheld(shown, "this fact's values") : diffView(sides[0], sides[1], { before: "At the check", after: "At this look" }));
  return fold([code(fact), h("span", { class: "handoff-aside" }, pinned ? "changed, and is pinned" : "changed, and is not pinned")], make, isOpen);
}

/** @param {Dossier} dossier */
export function driftSection(dossier) {
  const { drift } = dossier;
  const looks = drift.items.filter((look) => look.freshness !== "fresh").reverse();
  if (looks.length === 0 && !drift.error) return null;
  const rows = list("handoff-looks", looks, (look) => [
    h("p", { class: "cluster" }, resultBadge(look.freshness), h("span", {}, `${OCCASIONS[look.kind] ?? "on a second look"}, `, timeAgo(look.at))),
    look.failures?.length > 0 && printJson(look.failures) !== printJson(dossier.shown.next.failures) && failureList(look.failures),
    ...look.drift.map((/** @type {any} */ change) => factChange(change, dossier, look === looks[0])),
  ], 3);
  return section("What drifted", drift.items.at(-1)?.freshness === "fresh" && "The latest look found it fresh again", shortfall(drift), rows);
}

/** @type {Record<string, string>} */
const DEEDS = { approve: "approved", waive: "waived", return: "returned it", requeue: "requeued it", cancel: "cancelled it", rollback: "rolled back", repin: "repinned it" };

/** @param {Dossier} dossier */
export function decisionsSection({ decisions, seesEvidence, shown }) {
  if (decisions.items.length === 0 && !decisions.error) return null;
  const rows = list("handoff-decisions", [...decisions.items].reverse(), (receipt) => [
    h("p", {}, h("strong", {}, receipt.by), ` ${DEEDS[receipt.decision]} `, receipt.condition ? code(receipt.condition) : null),
    aside(receipt.attempt > 0 && `Attempt ${receipt.attempt}, `, timeAgo(receipt.at)),
    receipt.reason ? h("blockquote", {}, longText(receipt.reason)) : aside(shown.erased ? "The reason is erased." : seesEvidence ? "No reason is stored." : "Your key may not see the reason."),
  ], 10);
  return section("Decisions made", null, shortfall(decisions), rows);
}

/** @param {any} receipt */
function gist(receipt) {
  if (receipt.kind === "completion") return receipt.worker_success === null ? "not judged" : receipt.worker_success ? "succeeded" : "failed";
  if (receipt.kind === "stale") return "token refused";
  return receipt.decision ?? receipt.cause ?? receipt.outcome ?? receipt.freshness ?? receipt.repairs?.join(", ") ?? "";
}

/** @param {Dossier} dossier */
export function receiptsSection({ receipts }) {
  const rows = list("handoff-receipts", [...receipts.items].reverse(), (receipt) => [
    fold([h("strong", {}, receipt.kind), h("span", { class: "handoff-aside" }, gist(receipt)), timeAgo(receipt.at)], () => markedJson(receipt)),
  ], 12);
  return section("Receipts", "Newest first", shortfall(receipts), rows);
}
