// Writes the fixture of the current format: HANDGATE_BINARY=build/handgate node tests/backup/make-fixture.js
// It never replaces one. Until a format is released, its fixture may be deleted and made again.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import zlib from "node:zlib";
import { eventually, startService, temporaryFolder } from "../harness/index.js";
import { DEPLOY } from "../service/support.js";
import { clockAt, emptyTables, fixturePath, formatOf } from "./fixtures.js";
import { backUp, everything, newPlace, restore, tablesOf, verifiedLedger } from "./support.js";
import { HOOKS, admit, filesIn, finish, hand, populate, startWorld } from "./world.js";

const DAY = 86400;

/** A store that has been restored once, with work that is old enough to be pruned. */
async function placeWithPast(t, clock) {
  const env = clock.environment;
  const [first, second] = [await newPlace(t, "sqlite"), await newPlace(t, "sqlite")];
  const server = await startWorld(t, first, { env });
  await server.publish(DEPLOY);
  await hand(server, "deploy", "voided");
  await finish(server, await admit(server, await hand(server, "deploy", "pruned")));
  await server.publish({ ...DEPLOY, name: "verify", from: "deployer", to: "tester", upstream: ["deploy"] });
  await admit(server, await hand(server, "deploy", "still needed"));
  await hand(server, "verify", "still needed");
  const file = await backUp(t, first, env);
  await server.stop();
  clock.advance(3 * DAY);
  await restore(file, second, { env });
  return second;
}

test("make the fixture", async (t) => {
  const clock = clockAt(t, Date.parse("2026-01-05T09:00:00Z"));
  const env = clock.environment;
  const place = await placeWithPast(t, clock);
  const receiver = await startService(t);
  receiver.set("/down", { status: 500 });
  const notify = [{ url: `${receiver.url}/down`, events: ["awaiting_approval"], secret: { env: "SECRET" } }];
  const config = ["--config", path.join(temporaryFolder(t, { "handgate.json": { hooks: HOOKS, notify } }), "handgate.json")];
  const server = await startWorld(t, place, { env, config, args: ["--retention", "2d"] });
  await populate(server);
  const ledger = await verifiedLedger(t, server);

  let empty;
  await eventually(() => `rows in ${empty}`, async () => {
    empty = emptyTables(await tablesOf(path.join(place.data, "handgate.db")));
    return empty.length === 0;
  });
  const answers = await everything(server);
  const backup = fs.readFileSync(await backUp(t, place, env), "base64");
  assert.deepEqual(await everything(server), answers, "the store is not at rest");
  await server.stop();

  const fixture = JSON.stringify({ now: clock.now, files: filesIn(place.data), backup, answers, ledger });
  fs.mkdirSync(path.dirname(fixturePath(1)), { recursive: true });
  fs.writeFileSync(fixturePath(formatOf(place.data)), zlib.brotliCompressSync(fixture), { flag: "wx" });
});
