// What others can verify without trusting Handgate's own code: receipts and tokens.
import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { test } from "node:test";
import * as jose from "jose";
import { expectStatus } from "../harness/index.js";
import { clear, DEPLOY, listAll, redeem, startGate, submit } from "./support.js";

function sortKeys(_, value) {
  if (value === null || typeof value !== "object" || Array.isArray(value)) return value;
  return Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)));
}

const digestOf = (value) => `sha256:${createHash("sha256").update(JSON.stringify(value, sortKeys)).digest("hex")}`;

test("the receipts form a chain that can be recomputed, and quote no evidence", async (t) => {
  const server = await startGate(t, {}, {
    ...DEPLOY,
    entry: [{ id: "shape", schema: { properties: { green: { type: "boolean" } } } }, ...DEPLOY.entry],
    repairs: [{ id: "types", for: "shape", kind: "coerce" }],
  });
  expectStatus(await server.request("POST", "/v1/handoffs/open", { body: { contract: "deploy", subject: "a" } }), 201);
  expectStatus(await submit(server, "a", { green: "private" }), 422);
  const handoff = await clear(server, "a", { green: "true" });
  const admission = expectStatus(await redeem(server, handoff.token), 201);
  const body = { outcome: "unusable", reason: "private" };
  expectStatus(await server.request("POST", `/v1/admissions/${admission.id}/finish`, { body }), 200);

  const receipts = await listAll(server, `/v1/handoffs/${handoff.id}/receipts`);
  assert.deepEqual(
    receipts.map(({ kind, attempt }) => `${kind} ${attempt}`),
    ["opened 0", "completion 1", "compatibility 1", "completion 2", "compatibility 2", "repair 2", "compatibility 2", "admission 2", "finished 2"],
  );
  receipts.forEach(({ digest, ...content }, i) => {
    assert.equal(digest, digestOf(content));
    assert.equal(content.previous, receipts[i - 1]?.digest ?? null);
    assert.equal(content.handoff, handoff.id);
  });
  const { exit_evidence, inherited_state_check, repair_receipt } = handoff;
  assert.deepEqual(
    [exit_evidence, inherited_state_check, repair_receipt, repair_receipt.revalidation, admission].map(({ receipt }) => receipt),
    receipts.slice(3, 8).map(({ digest }) => digest),
  );
  assert.doesNotMatch(JSON.stringify(receipts), /private/);
});

test("an outside library verifies a token from the JWKS", async (t) => {
  const server = await startGate(t, { args: ["--issuer", "https://gate.example.com"] });
  const handoff = await clear(server, "café 42");
  const keys = jose.createRemoteJWKSet(new URL("/.well-known/jwks.json", server.url));
  const wanted = { algorithms: ["EdDSA"], issuer: "https://gate.example.com", audience: "deployer" };
  const { payload, protectedHeader } = await jose.jwtVerify(handoff.token, keys, wanted);

  assert.ok(protectedHeader.kid);
  const { jti, iat, exp, ...claims } = payload;
  assert.ok(jti);
  assert.equal(exp - iat, 24 * 60 * 60);
  assert.equal(exp * 1000, Date.parse(handoff.expires_at));
  assert.deepEqual(claims, {
    iss: "https://gate.example.com",
    aud: "deployer",
    sub: "café 42",
    handoff: handoff.id,
    contract: "deploy",
    version: 1,
    state_digest: handoff.state_digest,
    receipt: handoff.inherited_state_check.receipt,
  });
});

test("a token that this server did not sign as it stands is invalid", async (t) => {
  const [server, other] = await Promise.all([startGate(t), startGate(t)]);
  const { token } = await clear(server, "a");
  const [header, payload, signature] = token.split(".");
  const claims = jose.decodeJwt(token);
  const { privateKey } = await jose.generateKeyPair("EdDSA");
  const invalid = {
    "another server's": (await clear(other, "a")).token,
    "signed by another key": await new jose.SignJWT(claims).setProtectedHeader(jose.decodeProtectedHeader(token)).sign(privateKey),
    "with a changed claim": [header, jose.base64url.encode(JSON.stringify({ ...claims, sub: "b" })), signature].join("."),
    "with alg none": new jose.UnsecuredJWT(claims).encode(),
    "without its signature": `${header}.${payload}.`,
    "cut short": token.slice(0, -2),
    "with a fourth part": `${token}.${signature}`,
  };
  for (const [name, text] of Object.entries(invalid)) {
    assert.equal((await redeem(server, text)).body.code, "invalid_token", name);
  }
  expectStatus(await redeem(server, token), 201);
});
