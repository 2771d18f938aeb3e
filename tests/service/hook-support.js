// A server with hooks, and deliveries as each kind of sender makes them.
import { createHmac, randomUUID } from "node:crypto";
import path from "node:path";
import { eventually, expectStatus, startServer, temporaryFolder } from "../harness/index.js";
import { DEPLOY, listAll } from "./support.js";

export const secretOf = (word) => `whsec_${Buffer.from(word.padEnd(32, ".")).toString("base64")}`;
export const SECRET = secretOf("current");
export const OLD_SECRET = secretOf("old");
export const ENVIRONMENT = { SECRET, OLD_SECRET };
export const HOOK = { verify: "github", secret: { env: "SECRET" }, contract: "deploy", subject: "payload.sha", evidence: "payload.run" };

export const hexSignature = (secret, text) => createHmac("sha256", secret).update(text).digest("hex");

export function standardHeaders({ secret, body, id, time = Math.floor(Date.now() / 1000) }) {
  const signature = createHmac("sha256", Buffer.from(secret.slice("whsec_".length), "base64")).update(`${id}.${time}.${body}`).digest("base64");
  return { "webhook-id": id, "webhook-timestamp": time, "webhook-signature": `v1,${signature}` };
}

const SENDERS = {
  github: ({ secret, body, id, event }) => ({ "x-github-delivery": id, "x-github-event": event, "x-hub-signature-256": `sha256=${hexSignature(secret, body)}` }),
  gitea: ({ secret, json, id, event }) => ({ "x-gitea-delivery": id, "x-gitea-event": event, "x-gitea-signature": hexSignature(secret, json) }),
  gitlab: ({ secret, id, event }) => ({ "idempotency-key": id, "x-gitlab-event": event, "x-gitlab-token": secret }),
  signingGitlab: (delivery) => ({ "idempotency-key": delivery.id, "x-gitlab-event": delivery.event, ...standardHeaders(delivery) }),
  standard: standardHeaders,
};

/** The options of a request that delivers `payload`, which is text or a value. */
export function signed(payload, { sender = "github", secret = SECRET, id = randomUUID(), event = "run", asForm = false, time } = {}) {
  const json = typeof payload === "string" ? payload : JSON.stringify(payload);
  const body = asForm ? new URLSearchParams({ payload: json }).toString() : json;
  const type = asForm ? "application/x-www-form-urlencoded" : "application/json";
  return { body, headers: { "content-type": type, ...SENDERS[sender]({ secret, json, body, id, event, time }) } };
}

export const post = (server, request, hook = "ci") => server.request("POST", `/v1/hooks/${hook}`, request);

/** The answer to a genuine delivery. */
export async function deliver(server, payload, { status = 200, hook, ...options } = {}) {
  return expectStatus(await post(server, signed(payload, options), hook), status);
}

export const configure = (t, hooks) => ["--config", path.join(temporaryFolder(t, { "handgate.json": { hooks } }), "handgate.json")];

/** By default it has the hook "ci", with `hook`'s keys changed. A null `contract` is not published. */
export async function startHooks(t, { hook, hooks = { ci: { ...HOOK, ...hook } }, contract = DEPLOY, args = [] } = {}) {
  const server = await startServer(t, { args: [...configure(t, hooks), "--require-keys", ...args], env: ENVIRONMENT });
  if (contract) await server.publish(contract);
  return server;
}

/** A hook's deliveries, once none of them waits. */
export function settled(server, hook = "ci") {
  return eventually("no delivery to wait", async () => {
    const all = await listAll(server, `/v1/hooks/${hook}/deliveries`);
    return all.every(({ outcome }) => outcome !== "waiting") && all;
  });
}
