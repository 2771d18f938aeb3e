// A writer's turn with no SDK: claim, draft, submit, and retry on feedback. draft() is scripted.
type Research = { findings: { claim: string; sources: string[] }[] };
type Handoff = { state: string; attempt: number; next: { feedback: string | null } };

async function post<T>(path: string, body: object): Promise<T | null> {
  const headers = { Authorization: `Bearer ${process.env.HANDGATE_KEY}` };
  const reply = await fetch(process.env.HANDGATE_URL + path, { method: "POST", headers, body: JSON.stringify(body) });
  return JSON.parse((await reply.text()) || "null");
}

// Call your model here.
const draft = ({ findings: [first] }: Research, feedback?: string | null) => ({ text: first.claim, citations: feedback ? first.sources : [] });

const work = await post<{ subject: string; evidence: Research }>("/v1/inbox/writer/claim?wait=30", {});
let handoff: Handoff | null | undefined;
while (work && (!handoff || handoff.state === "rejected")) {
  const evidence = draft(work.evidence, handoff?.next.feedback);
  handoff = await post<Handoff>("/v1/handoffs", { contract: "draft-to-editor", subject: work.subject, evidence });
}
if (work) console.log(work.subject, handoff?.state, "on attempt", handoff?.attempt);
