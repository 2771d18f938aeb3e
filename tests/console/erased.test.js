import assert from "node:assert/strict";
import { test } from "node:test";
import { MARKUP, expectAccessibleInBothThemes, startBrowser } from "../harness/browser.js";
import { expectStatus } from "../harness/index.js";
import { MARKER, marked, pass, QUOTING } from "../service/erasure-support.js";
import { startGate } from "../service/support.js";

test("an open page drops erased evidence, and says why", async (t) => {
  const [server, browser] = await Promise.all([startGate(t, {}, QUOTING), startBrowser(t)]);
  const { id } = await pass(server, "deploy", "a", marked());
  const page = await browser.open(t, server, `#/handoffs/${id}`);
  const evidence = page.getByRole("region", { name: "Evidence", exact: true });
  await evidence.getByText(MARKER).first().waitFor();

  expectStatus(await server.admin("POST", `/v1/handoffs/${id}/erase`, { reason: `A leak ${MARKUP}` }), 200);
  await evidence.getByText("An admin erased the evidence").waitFor();
  await evidence.getByText(`A leak ${MARKUP}`).waitFor();
  assert.ok(!(await page.content()).includes(MARKER));
  await expectAccessibleInBothThemes(page);

  await page.getByRole("navigation", { name: "Breadcrumb" }).getByRole("link", { name: "Handoffs" }).click();
  await page.getByRole("row").getByText("Erased", { exact: true }).waitFor();
});
