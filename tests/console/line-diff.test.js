import assert from "node:assert/strict";
import { test } from "node:test";
import { diffLines } from "../../console/lib/line-diff.js";

const side = (runs, name) => runs.flatMap((run) => run[name]);

function longestCommon([first, ...rest], others) {
  if (first === undefined) return 0;
  const at = others.indexOf(first);
  return Math.max(longestCommon(rest, others), at < 0 ? 0 : 1 + longestCommon(rest, others.slice(at + 1)));
}

test("every pair of short texts is rebuilt from its runs, with the fewest changes", () => {
  const texts = Array.from({ length: 63 }, (_, index) => [...(index + 1).toString(2).slice(1)]);
  for (const before of texts)
    for (const after of texts) {
      const runs = diffLines(before.join("\n"), after.join("\n"));
      assert.deepEqual([side(runs, "removed"), side(runs, "added")], [before, after]);
      assert.equal(side(runs.filter((run) => run.same), "added").length, longestCommon(before, after));
    }
});

test("texts that differ too much keep their common ends", () => {
  const text = (letter) => ["head", ...Array.from({ length: 50_000 }, (_, index) => letter + index), "tail"].join("\n");
  assert.deepEqual(diffLines(text("a"), text("b")).map((run) => [run.same, run.added.length]), [[true, 1], [false, 50_000], [true, 1]]);
});
