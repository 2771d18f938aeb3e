import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";
import { eventually } from "../harness/index.js";
import { DEPLOY, listAll, show } from "../service/support.js";
import { STORES, backUp, everything, expectRestored, newPlace, restore, verifiedLedger } from "./support.js";
import { admit, filesIn, finish, hand, populate, startWorld } from "./world.js";

/** Four callers that go through whole handoffs until they are stopped. `finished` has their ids. */
function startLoad(server) {
  const load = { finished: [], isOn: true };
  const callers = [0, 1, 2, 3].map(async (caller) => {
    for (let build = 0; load.isOn; build++) {
      const handoff = await hand(server, "load", `caller-${caller}`, { green: true, build });
      await finish(server, await admit(server, handoff));
      load.finished.push(handoff.id);
    }
  });
  load.stop = () => {
    load.isOn = false;
    return Promise.all(callers);
  };
  return load;
}

/** Each handoff stands where the receipts that were copied with it leave it. */
async function expectOneMoment(source, copy, answered) {
  const { items } = await show(copy, "/v1/handoffs?contract=load&limit=500");
  const finished = items.filter(({ state }) => state === "finished").map(({ id }) => id);
  assert.deepEqual(answered.filter((id) => !finished.includes(id)), []);
  for (const { id, state } of items) {
    const [theirs, ours] = await Promise.all([source, copy].map((server) => listAll(server, `/v1/handoffs/${id}/receipts`)));
    assert.equal(ours.at(-1).state, state);
    if (state === "finished") assert.deepEqual(ours, theirs);
    else assert.deepEqual([state, ours.slice(0, -1)], ["escalated", theirs.slice(0, ours.length - 1)]);
  }
}

for (const from of STORES) {
  test(`a backup of ${from} under load`, async (t) => {
    const place = await newPlace(t, from);
    const source = await startWorld(t, place);
    await source.publish(DEPLOY);
    await source.publish({ ...DEPLOY, name: "load", admission: { resources: ["${subject}"] } });
    await populate(source);
    const before = await everything(source, "load");
    const ledger = await verifiedLedger(t, source);

    const load = startLoad(source);
    await eventually("some load", () => load.finished.length >= 8);
    const answered = [...load.finished];
    const file = await backUp(t, place).finally(load.stop);
    assert.equal(fs.statSync(file).mode & 0o777, 0o600);

    for (const to of STORES) {
      await t.test(`is restored into ${to}`, async (inner) => {
        const target = await newPlace(inner, to);
        await restore(file, target);
        assert.deepEqual(fs.readdirSync(target.data).sort(), ["admin.key", ...(target.db ? [] : ["handgate.db"]), "kept", "signing-keys.json"]);
        assert.deepEqual(filesIn(target.data, "kept"), filesIn(place.data, "kept"));
        const copy = await startWorld(inner, target);
        await expectRestored(copy, before);
        await expectOneMoment(source, copy, answered);
        await admit(copy, await hand(copy, "deploy", "afterwards"));
        assert.deepEqual((await verifiedLedger(inner, copy)).slice(0, ledger.length), ledger);
      });
    }
  });
}
