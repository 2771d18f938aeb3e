// The book's admissions: a token admits once, a resource has one holder, and fences only rise.
import assert from "node:assert/strict";
import { isAccepted, mayHaveHappened } from "./replies.js";
import { CONTRACTS, LEASE_SECONDS, repaired, resourcesOf, workOf } from "./world.js";

const isEntry = ({ kind }) => kind === "redeem" || kind === "claim";

/** An admission must come from a request of this step, which either got it or lost its reply. */
function findEntry(book, burst, view) {
  const answered = burst.filter((operation) => isEntry(operation) && operation.reply?.body?.id === view.id);
  assert.ok(answered.length <= 1, `the admission ${view.id} was given out twice`);
  const fits = ({ token, contract }) => (token ? token.receipt === view.tokenReceipt : contract === view.contract);
  const lost = burst.filter((operation) => isEntry(operation) && !operation.reply && fits(operation));
  const entry = [...answered, ...lost].find(({ by }) => by === view.by);
  assert.ok(entry && fits(entry), `nobody asked for the admission ${view.id}`);
  if (!entry.reply) book.reached.add("admission: whose reply was lost");
  return entry;
}

function begin(book, burst, view) {
  const { id, handoff, contract, subject, by, fence, state_digest: digest, tokenReceipt: receipt } = view;
  const entry = findEntry(book, burst, view);
  assert.ok(![...book.admissions.values()].some((other) => other.receipt === receipt), `a token of ${handoff} admitted twice`);
  assert.ok(entry.detail !== "void" && !(book.tokens.get(receipt)?.exp * 1000 <= book.now), `a dead token admitted ${id}`);
  book.checkPass(view);
  assert.deepEqual(view.evidence, repaired(book.states.get(digest)), `${id} delivered other evidence than was checked`);
  if (entry.reply) assert.deepEqual([entry.reply.body.evidence, entry.reply.body.fence], [view.evidence, fence]);

  const isLeased = CONTRACTS[contract].locks.length > 0 || view.lease_expires_at !== null;
  assert.ok(isLeased || entry.kind !== "claim" || !entry.reply, `the claim ${id} has no lease`);
  const leaseEnd = isLeased ? book.now + LEASE_SECONDS * 1000 : null;
  const admission = { id, handoff, contract, subject, by, fence, receipt, leaseEnd, state_digest: digest, at: book.now, outcome: null };
  book.admissions.set(id, admission);
  return admission;
}

const hasRunOut = (book, { leaseEnd }) => leaseEnd !== null && leaseEnd <= book.now;

/** Renewing and finishing are for the redeemer, and for as long as it holds the lease. */
function checkHolderRequest(book, operation) {
  const { kind, admission, by, detail, reply } = operation;
  if (!reply) return;
  const isRepeat = kind === "finish" && admission.outcome === detail;
  const isLost = admission.outcome ? !isRepeat : hasRunOut(book, admission);
  if (by !== admission.by) assert.equal(reply.status, 403, `${by} may not ${kind} ${admission.id}`);
  else if (isLost) assert.equal(reply.status, 409, `${admission.id} was over before this ${kind}`);
}

/** The outcomes that this step must, or may, have given an admission. */
function possibleOutcomes(book, burst, admission) {
  if (hasRunOut(book, admission)) return ["abandoned", ...(burst.some(({ kind }) => kind === "cancel") ? ["cancelled"] : [])];
  const finishes = burst.filter((one) => one.kind === "finish" && one.admission === admission && mayHaveHappened(one));
  if (finishes.some(isAccepted)) return [finishes.find(isAccepted).detail];

  const cancels = burst.filter((one) => one.kind === "cancel" && one.handoff.id === admission.handoff);
  const below = workOf({ contract: "publish", subject: admission.subject });
  const downstream = burst.filter(({ works }) => admission.contract === "draft" && works.includes(below));
  return [
    null,
    ...finishes.map(({ detail }) => detail),
    ...cancels.filter(mayHaveHappened).map(() => "cancelled"),
    ...downstream.filter(mayHaveHappened).map(() => "done"),
  ];
}

function follow(book, burst, admission, view) {
  const outcomes = possibleOutcomes(book, burst, admission);
  assert.ok(outcomes.includes(view.outcome), `${admission.id} has the outcome ${view.outcome}, not one of ${JSON.stringify(outcomes)}`);
  const renewals = burst.filter((one) => one.kind === "renew" && one.admission === admission && mayHaveHappened(one));
  const renewed = admission.leaseEnd && book.now + LEASE_SECONDS * 1000;
  const ends = renewals.some(isAccepted) ? [renewed] : [admission.leaseEnd, ...renewals.map(() => renewed)];
  const leaseEnd = view.lease_expires_at && Date.parse(view.lease_expires_at);
  assert.ok(ends.includes(leaseEnd), `the lease of ${admission.id} ends at ${view.lease_expires_at}`);
  assert.equal(view.fence, admission.fence, `the fence of ${admission.id} changed`);

  Object.assign(admission, { leaseEnd, outcome: view.outcome, endedAt: view.outcome && book.now });
  if (view.outcome) book.reached.add(`outcome: ${view.outcome}`);
}

/** Two admissions of one step may have come in either order, so they are taken by their fences. */
function checkFences(book, admitted) {
  for (const admission of [...admitted].sort((a, b) => a.fence - b.fence)) {
    for (const name of resourcesOf(admission)) {
      const highest = book.fences.get(name) ?? 0;
      assert.ok(admission.fence > highest, `${admission.id} got fence ${admission.fence} on ${name}, which has had ${highest}`);
      book.fences.set(name, admission.fence);
    }
  }
}

/** Whoever still holds a resource must have its highest fence, which no two can. */
function checkHolders(book) {
  for (const admission of [...book.admissions.values()].filter(({ outcome }) => !outcome)) {
    for (const name of resourcesOf(admission)) {
      assert.equal(admission.fence, book.fences.get(name), `${name} was given to another while ${admission.id} held it`);
    }
  }
}

/** A fresh token that nothing else in the step got in the way of admits, or names a real holder. */
function checkRefusal(book, burst, operation) {
  const { code, holder } = operation.reply.body;
  if (code === "resource_busy") {
    const admission = book.admissions.get(holder.admission);
    const isHolding = admission && (!admission.outcome || admission.endedAt === book.now);
    assert.ok(isHolding && resourcesOf(admission).includes(holder.resource), `${holder.admission} does not hold ${holder.resource}`);
  } else if (burst.length === 1 && operation.detail === "fresh" && operation.token.exp * 1000 > book.now) {
    const wasRequeued = [...book.admissions.values()].some(({ endedAt }) => endedAt === book.now);
    assert.ok(wasRequeued && code === "token_void", `a fresh token was refused as ${code}`);
  } else if (operation.detail === "spent") {
    assert.equal(code, "token_spent");
  }
}

/** Brings the book's admissions up to date with a step. Returns the new ones. */
export function checkAdmissions(book, burst, seen) {
  burst.filter(({ admission }) => admission).forEach((operation) => checkHolderRequest(book, operation));
  const admitted = seen.admissions.filter(({ id }) => !book.admissions.has(id)).map((view) => begin(book, burst, view));
  seen.admissions.forEach((view) => follow(book, burst, book.admissions.get(view.id), view));
  checkFences(book, admitted);
  checkHolders(book);
  burst.filter(({ kind, reply }) => kind === "redeem" && reply?.body.code).forEach((one) => checkRefusal(book, burst, one));
  return admitted;
}
