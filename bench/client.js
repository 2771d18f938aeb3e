// Single requests. They go through node:http, which adds less to a measured time than fetch does.
import assert from "node:assert/strict";
import { once } from "node:events";
import http from "node:http";
import { buffer } from "node:stream/consumers";

const agent = new http.Agent({ keepAlive: true, timeout: 5000 });

/**
 * Posts `body`, or gets if there is none. Bytes go as they are, and any other value as JSON.
 * @param {string} url @param {string} [key] @param {unknown} [body]
 * @returns {Promise<{status: number, text: string, ms: number}>}
 */
export async function send(url, key, body, type = "application/json") {
  const bytes = body === undefined || Buffer.isBuffer(body) ? body : JSON.stringify(body);
  const headers = { "content-type": type, ...(key && { authorization: `Bearer ${key}` }) };
  const start = performance.now();
  const [reply] = await once(http.request(url, { method: bytes ? "POST" : "GET", headers, agent }).end(bytes), "response");
  const received = await buffer(reply);
  return { status: reply.statusCode, ms: performance.now() - start, text: received.toString() };
}

/** The reply's JSON. The status must be a success or a rejection. @param {Parameters<typeof send>} request @returns {Promise<any>} */
export async function call(...request) {
  const { status, text } = await send(...request);
  assert.ok(status < 300 || status === 422, `${request[0]} answered ${status}: ${text}`);
  return JSON.parse(text);
}

/** Milliseconds until the answer to a submission, which must clear. @param {Parameters<typeof send>} request */
export async function timeSubmission(...request) {
  const { status, text, ms } = await send(...request);
  assert.equal(status, 201, `a submission did not clear: ${text.slice(0, 2000)}`);
  return ms;
}
