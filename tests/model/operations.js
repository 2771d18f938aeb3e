// What callers do. Each maker gives a request and what the book must know of it, or nothing if it has no target.
import { APPROVERS, CONTRACTS, SUBJECTS, UNDECIDED, contractText, makeEvidence, workOf } from "./world.js";

const EVIDENCE = { good: 9, middling: 2, weak: 3, repairable: 4, "repairable but weak": 1, malformed: 1, unfinished: 1 };

/** The states in which each decision is likely to be taken. Now and then it is tried in any. */
const DECISIONS = {
  approve: ["awaiting_approval"],
  waive: ["rejected", "escalated"],
  return: ["escalated", "cleared"],
  requeue: ["escalated", "expired", "cleared"],
  cancel: ["admitted", "escalated", "cleared"],
  rollback: ["finished", "superseded"],
  repin: UNDECIDED,
};

const someone = (random, role) => `${role}-${1 + random.below(2)}`;
const anyContract = (random) => random.weighted({ draft: 3, publish: 3, deploy: 4 });

function open(random) {
  const body = { contract: anyContract(random), subject: random.pick(SUBJECTS) };
  return { by: "admin", path: "/v1/handoffs/open", body, works: [workOf(body)] };
}

function submit(random, book) {
  const contract = anyContract(random);
  const drafts = [...book.admissions.values()].filter(({ contract: name, outcome }) => name === "draft" && !outcome);
  const subject = (contract === "publish" && random.pick(drafts)?.subject) || random.pick(SUBJECTS);
  const work = workOf({ contract, subject });
  const earlier = random.chance(10) && book.sent.findLast((sent) => sent.work === work);
  const quality = earlier ? "the same again" : random.weighted(EVIDENCE);
  const serial = book.sent.length;
  const evidence = earlier ? earlier.evidence : makeEvidence(quality, serial, serial - (random.chance(30) ? 20 : 0));
  const by = someone(random, CONTRACTS[contract].from);
  const headers = contract === "draft" && random.chance(30) ? { prefer: "respond-async" } : {};
  book.sent.push({ work, evidence });
  return { by, path: "/v1/handoffs", headers, body: { contract, subject, evidence }, works: [work], detail: quality };
}

function redeem(random, book) {
  const detail = random.weighted({ fresh: 6, expired: 1, void: 1, spent: 1 });
  const token = random.pick([...book.tokens.values()].filter((one) => book.standingOf(one) === detail).slice(-6));
  if (!token) return undefined;
  const by = someone(random, token.aud);
  return { by, path: "/v1/admissions", body: { token: token.text }, token, works: [token.work], detail };
}

function claim(random) {
  const contract = anyContract(random);
  const role = CONTRACTS[contract].to;
  return { by: someone(random, role), path: `/v1/inbox/${role}/claim`, contract, works: [] };
}

function onAdmission(random, book, action, body) {
  const all = [...book.admissions.values()];
  const admission = random.pick(random.chance(75) ? all.filter(({ outcome }) => !outcome) : all.slice(-8));
  if (!admission) return undefined;
  const by = random.chance(90) ? admission.by : someone(random, CONTRACTS[admission.contract].to);
  return { by, path: `/v1/admissions/${admission.id}/${action}`, body, admission, works: body ? [workOf(admission)] : [] };
}

function finish(random, book) {
  const detail = random.weighted({ done: 3, failed: 2, unusable: 1 });
  const operation = onAdmission(random, book, "finish", { outcome: detail, reason: "by chance" });
  return operation && { ...operation, detail };
}

function decide(decision, random, book) {
  const all = [...book.handoffs.values()];
  const handoff = random.pick(random.chance(90) ? all.filter(({ state }) => DECISIONS[decision].includes(state)) : all);
  if (!handoff) return undefined;
  const body = { decision, reason: "by chance", ...(decision === "waive" && { condition: "score" }) };
  if (decision === "approve" || decision === "waive") {
    body.state_digest = (random.chance(90) ? handoff : random.pick(all)).state_digest ?? undefined;
  }
  const by = decision === "repin" ? "admin" : random.pick(APPROVERS);
  return { by, path: `/v1/handoffs/${handoff.id}/decisions`, body, handoff, works: [workOf(handoff)] };
}

/** If the reply is lost, the next try sends the same text, and learns the version from that. */
function publish(random, book) {
  const contract = anyContract(random);
  const version = book.versions[contract] + 1;
  return { by: "admin", path: "/v1/contracts?reason=chance", body: contractText(contract, version), version, works: [] };
}

function reconcile(random) {
  const contract = anyContract(random);
  const scope = { site: random.pick(SUBJECTS).site };
  const within = SUBJECTS.filter(({ site }) => site === scope.site);
  const body = { scope, subjects: within.filter(() => random.chance(70)), dry_run: random.chance(20) };
  const works = body.dry_run ? [] : within.map((subject) => workOf({ contract, subject }));
  return { by: "admin", path: `/v1/contracts/${contract}/reconcile`, body, works };
}

const MAKERS = {
  open, submit, redeem, claim, finish, publish, reconcile,
  renew: (random, book) => onAdmission(random, book, "renew"),
  rotate: () => ({ by: "admin", path: "/v1/signing-keys/rotate", works: [] }),
  ...Object.fromEntries(Object.keys(DECISIONS).map((name) => [name, (random, book) => decide(name, random, book)])),
};

const WEIGHTS = {
  open: 3, submit: 32, redeem: 16, claim: 7, renew: 5, finish: 9, publish: 2, reconcile: 2, rotate: 1,
  approve: 16, waive: 4, return: 3, requeue: 4, cancel: 3, rollback: 4, repin: 2,
};

export const KINDS = Object.keys(MAKERS);
export const QUALITIES = Object.keys(EVIDENCE);

function makeOperation(random, book) {
  for (;;) {
    const kind = random.weighted(WEIGHTS);
    const operation = MAKERS[kind](random, book);
    if (operation) return { kind, ...operation };
  }
}

/** Operations to send at once. Some are sent twice, to race themselves. */
export function makeBurst(random, book) {
  const burst = Array.from({ length: random.pick([1, 1, 2, 3, 4, 6]) }, () => makeOperation(random, book));
  return burst.flatMap((operation) => (random.chance(12) ? [operation, { ...operation }] : [operation]));
}

/** For a failure's report. */
export function describe({ kind, detail, by, path, body, token, reply }) {
  const content = kind === "publish" ? body.name : JSON.stringify(token ? { handoff: token.handoff, jti: token.jti } : body);
  const { code, id, state, fence } = reply?.body ?? {};
  const answer = reply ? [reply.status, code, id, state, fence].filter(Boolean).join(" ") : "no reply";
  return `${by}: ${kind}${detail ? ` (${detail})` : ""} ${path} ${content ?? ""} -> ${answer}`;
}
