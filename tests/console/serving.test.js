import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";
import { expectStatus, projectPath, startServer } from "../harness/index.js";

const TYPES = { html: "text/html; charset=utf-8", js: "text/javascript; charset=utf-8", css: "text/css; charset=utf-8", svg: "image/svg+xml" };

test("the console's files", async (t) => {
  const server = await startServer(t, { args: ["--require-keys"] });

  await t.test("are all served without a key, as they are, under the policy", async () => {
    const names = fs.readdirSync(projectPath("console"), { recursive: true }).filter((name) => /(^|\/)[^./][^/]*\.\w+$/.test(name));
    assert.ok(names.includes("lib/dom.js"));
    for (const name of names) {
      const { status, text, headers } = await server.request("GET", name === "index.html" ? "/?from=mail" : `/console/${name}`);
      assert.equal(status, 200, name);
      assert.equal(text, fs.readFileSync(projectPath(`console/${name}`), "utf8"), name);
      assert.equal(headers["content-type"], TYPES[name.split(".").pop()]);
      assert.equal(headers["x-content-type-options"], "nosniff");
      assert.match(headers["content-security-policy"], /^default-src 'none';.*frame-ancestors 'none'; require-trusted-types-for 'script'/);
      assert.doesNotMatch(headers["content-security-policy"], /unsafe|\*|data:|http/);
    }
  });

  await t.test("are sent again only if they differ from the browser's copy", async () => {
    const { headers } = await server.request("GET", "/");
    assert.equal(headers["cache-control"], "no-cache");
    const ask = (path, tag) => server.request("GET", path, { headers: { "If-None-Match": tag } });
    for (const tag of [headers.etag, `"other", W/${headers.etag}`, "*"]) {
      const reply = await ask("/", tag);
      assert.deepEqual([reply.status, reply.headers.etag], [304, headers.etag]);
    }
    expectStatus(await ask("/console/main.js", headers.etag), 200);
    assert.equal((await server.admin("GET", "/v1/caller")).headers["cache-control"], "no-store");
  });

  await t.test("are all that a path can reach", async () => {
    const paths = ["", "lib", "lib/", "index.html", "none.js", "..%2Fopenapi.yaml", "..%2Fhandgate-data%2Fadmin.key", "lib/..%2Fmain.js", "lib/a/b.js"];
    for (const path of paths) expectStatus(await server.request("GET", `/console/${path}`), 404, "not_found");
  });
});
