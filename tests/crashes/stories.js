// The load: each story takes one subject through a few requests, and remembers what it was told.
import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { expectStatus } from "../harness/index.js";

export const CONTRACT = {
  name: "soak",
  from: "builder",
  to: "deployer",
  subject: ["site", "build"],
  entry: [
    { id: "shape", schema: { type: "object", properties: { risk: { type: "integer" } } } },
    { id: "green", expr: "evidence.green" },
    { id: "safe", expr: "int(evidence.risk) < 5", on_fail: "escalate" },
  ],
  repairs: [{ id: "numbers", for: "shape", kind: "coerce" }],
  admission: { resources: ["${subject.site}"], lease: "24h" },
};

export const digestOf = (content) => `sha256:${createHash("sha256").update(content).digest("hex")}`;

/** Receipts, and the reasons that the stories give, which look like digests so as to be found on a disk. */
export function promisesIn(text, fields = "receipt|reason") {
  return [...text.matchAll(new RegExp(`"(?:${fields})":"(sha256:[0-9a-f]{64})"`, "g"))].map(([, digest]) => digest);
}

function submit(evidence, status, state, receipts = ["compatibility"]) {
  const request = ({ subject, artifact }) => [
    "/v1/handoffs",
    { contract: "soak", subject, evidence: { ...evidence, build: subject.build }, artifacts: { log: { text: artifact } } },
  ];
  return { request, status, state, receipts: ["completion", ...receipts], isSubmission: true };
}

function decide(decision, state, receipts = ["decision"]) {
  return { request: ({ id }, reason) => [`/v1/handoffs/${id}/decisions`, { decision, reason }], status: 200, state, receipts };
}

function finish(outcome, state) {
  const request = ({ admission }, reason) => [`/v1/admissions/${admission}/finish`, { outcome, reason }];
  return { request, status: 200, state, receipts: ["finished"] };
}

const redeem = { request: ({ token }) => ["/v1/admissions", { token }], status: 201, state: "admitted", receipts: ["admission"] };

/** For each step: the answer's status, and the state and new receipts that it leaves. */
const STEPS = {
  pass: submit({ green: true, risk: 1 }, 201, "cleared"),
  repair: submit({ green: true, risk: "1" }, 201, "cleared", ["compatibility", "repair", "compatibility"]),
  reject: submit({ green: false, risk: 1 }, 422, "rejected"),
  escalate: submit({ green: true, risk: 9 }, 422, "escalated"),
  redeem,
  race: { ...redeem, copies: 3 },
  done: finish("done", "finished"),
  fail: finish("failed", "escalated"),
  return: decide("return", "rejected"),
  requeue: decide("requeue", "cleared", ["decision", "completion", "compatibility"]),
  cancel: decide("cancel", "cancelled"),
};

const PLOTS = [
  "pass redeem done",
  "repair race done",
  "reject repair redeem fail cancel",
  "escalate return pass race done",
  "pass requeue redeem done",
];

export class Story {
  /** The steps that took effect: {step, target, options, reply}. One whose answer was lost may have no reply. */
  past = [];
  /** The step that was sent and not answered. */
  pending;
  id;
  token;
  admission;

  constructor(random, build) {
    this.subject = { site: `site-${random.below(24)}`, build };
    this.plan = random.pick(PLOTS.map((plot) => plot.split(" "))).map((name) => ({ name, isKeyed: random.chance(50) }));
    this.artifact = `${build}\n`.repeat(random.chance(5) ? 4000 : 1 + random.below(20));
  }

  get isOver() {
    return this.plan.length === 0;
  }

  #nextTurn() {
    const [{ name, isKeyed }] = this.plan;
    const step = STEPS[name];
    const label = `${this.subject.build}/${this.past.length}/${name}`;
    const [target, body] = step.request(this, digestOf(label));
    return { name, step, target, options: { body, headers: isKeyed && !step.copies ? { "idempotency-key": label } : undefined } };
  }

  /** Takes the pending step as done. `known` is what it made: any of id, token and admission. */
  advance(known, reply) {
    Object.assign(this, known);
    this.past.push({ ...this.pending, reply });
    this.pending = undefined;
    this.plan.shift();
  }

  /** Sends the next step. `ask` gives null if the connection is lost; so does this, or else the step's name. */
  async play(ask) {
    if (STEPS[this.plan[0].name].state === "admitted" && !this.token) {
      const found = await ask("GET", `/v1/handoffs/${this.id}/token`);
      if (!found) return null;
      this.token = expectStatus(found, 200).token;
    }
    const { name, step, target, options } = (this.pending = this.#nextTurn());
    const replies = await Promise.all(Array.from({ length: step.copies ?? 1 }, () => ask("POST", target, options)));
    const [reply, second] = replies.filter((one) => one?.status === step.status);
    assert.ok(!second, `the token of ${this.subject.build} admitted twice`);
    if (reply) {
      assert.ok(!reply.headers["idempotency-replayed"], `the answer to ${name} of ${this.subject.build} was stored without its effect`);
      const { id, token = step.state === "cleared" ? undefined : this.token, state = "admitted" } = reply.body;
      assert.equal(state, step.state, reply.text);
      this.advance(step.state === "admitted" ? { admission: id } : { id, token }, reply);
      return name;
    }
    if (replies.includes(null)) return null;
    for (const refusal of replies) expectStatus(refusal, 409, "resource_busy");
    this.pending = undefined;
    this.plan = [{ name: "cancel", isKeyed: true }];
    return "busy";
  }
}
