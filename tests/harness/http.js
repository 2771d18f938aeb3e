// An HTTP client that sends what it is told to, Host and Origin included, which fetch() does not.
import { randomUUID } from "node:crypto";
import http from "node:http";
import https from "node:https";
import { urlToHttpOptions } from "node:url";
import { toBytes } from "./files.js";
import { PATIENCE_MS } from "./lifetime.js";

/** A multipart body. A field is [name, text], or [name, bytes, filename] for a file. */
function multipart(fields) {
  const boundary = randomUUID();
  const parts = fields.flatMap(([name, content, filename]) => [
    `--${boundary}\r\nContent-Disposition: form-data; name="${name}"`,
    filename ? `; filename="${filename}"\r\nContent-Type: application/octet-stream` : "",
    "\r\n\r\n",
    content,
    "\r\n",
  ]);
  return {
    type: `multipart/form-data; boundary=${boundary}`,
    bytes: Buffer.concat([...parts, `--${boundary}--\r\n`].map(toBytes)),
  };
}

/** {status, headers, text}, and `body` if the text is JSON. */
export function makeReply(status, headers, text) {
  const isJson = /^application\/([\w-]+\+)?json\b/.test(headers["content-type"] ?? "");
  return { status, headers, text, body: isJson ? JSON.parse(text) : undefined };
}

/** makeReply(), except that an artifact has `bytes` too, and its `text` may be lossy. */
export async function readReply(response) {
  const chunks = [];
  for await (const chunk of response) chunks.push(chunk);
  const bytes = Buffer.concat(chunks);
  const isArtifact = response.headers["content-type"] === "application/octet-stream";
  const text = new TextDecoder("utf-8", { fatal: !isArtifact }).decode(bytes);
  return { ...makeReply(response.statusCode, response.headers, text), ...(isArtifact && { bytes }) };
}

/** `url` is as HANDGATE_URL takes it. */
function begin(url, options) {
  if (url.startsWith("unix:")) return http.request({ socketPath: url.slice("unix:".length), ...options });
  // Given a URL, Node 18's https takes its path over that of the options.
  const { protocol, hostname, port } = urlToHttpOptions(new URL(url));
  return (protocol === "https:" ? https : http).request({ hostname, port, ...options });
}

/** One request on a connection of its own, unless `agent` is given. `body` is text, bytes or a JSON value. */
export function send(url, method, target, { key, headers, body, form, ca, agent = false } = {}) {
  let content = form && multipart(form);
  if (body !== undefined) content = { type: "application/json", bytes: toBytes(body) };
  const allHeaders = {
    ...(key && { authorization: `Bearer ${key}` }),
    ...(content && { "content-type": content.type, "content-length": content.bytes.length }),
    ...headers,
  };
  return new Promise((resolve, reject) => {
    const request = begin(url, { method, path: target, headers: allHeaders, ca, agent, timeout: PATIENCE_MS });
    request.on("response", (response) => resolve(readReply(response)));
    request.on("timeout", () => request.destroy(new Error(`no reply to ${method} ${target}`)));
    request.on("error", reject);
    request.end(content?.bytes);
  });
}
