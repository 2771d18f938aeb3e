// Compares two texts line by line, in bounded time. It needs no page.

/**
 * A run of lines that both texts have, or that one replaces in the other. Lines count from 0.
 * @typedef {{same: boolean, oldStart: number, newStart: number, removed: string[], added: string[]}} Run
 */

const MAX_EDITS = 1500;
const MAX_STEPS = 20_000_000;

/**
 * Myers's search for the fewest edits. Row `d` holds, for each diagonal, how far `d` edits reach in `before`.
 * @param {string[]} before
 * @param {string[]} after
 * @returns {Int32Array[] | null} null if the texts differ too much
 */
function search(before, after) {
  /** @type {Int32Array[]} */
  const rows = [];
  let steps = 0;
  for (let edits = 0; edits <= MAX_EDITS && steps < MAX_STEPS; edits++) {
    const last = rows[edits - 1];
    const row = new Int32Array(edits + 1);
    rows.push(row);
    for (let index = 0; index <= edits; index++) {
      let x = edits === 0 ? 0 : isInsertion(last, index) ? last[index] : last[index - 1] + 1;
      let y = x - (2 * index - edits);
      for (; x < before.length && y < after.length && before[x] === after[y]; x++, y++) steps++;
      row[index] = x;
      if (x >= before.length && y >= after.length) return rows;
    }
  }
  return null;
}

/** @param {Int32Array} last @param {number} index */
const isInsertion = (last, index) => index === 0 || (index < last.length && last[index - 1] < last[index]);

/**
 * The stretches that both texts have, in order, as [start in before, start in after, length].
 * @param {Int32Array[]} rows
 * @param {number} diagonal where the search ended
 */
function commonStretches(rows, diagonal) {
  const stretches = [];
  let index = (diagonal + rows.length - 1) / 2;
  for (let edits = rows.length - 1; edits >= 0; edits--) {
    const last = rows[edits - 1];
    const inserted = edits > 0 && isInsertion(last, index);
    const start = edits === 0 ? 0 : inserted ? last[index] : last[index - 1] + 1;
    if (rows[edits][index] > start) stretches.push([start, start - (2 * index - edits), rows[edits][index] - start]);
    if (!inserted) index--;
  }
  return stretches.reverse();
}

/**
 * How many items two sequences share at their start, and then at their end.
 * @param {ArrayLike<string>} before
 * @param {ArrayLike<string>} after
 */
export function commonEnds(before, after) {
  const shorter = Math.min(before.length, after.length);
  let head = 0;
  let tail = 0;
  while (head < shorter && before[head] === after[head]) head++;
  while (head + tail < shorter && before[before.length - 1 - tail] === after[after.length - 1 - tail]) tail++;
  return { head, tail };
}

/**
 * Where the texts differ too much for the search, all between their common ends is one replaced run.
 * @param {string} oldText
 * @param {string} newText
 * @param {(line: string) => string} [essence] what of a line is compared
 * @returns {Run[]}
 */
export function diffLines(oldText, newText, essence = (line) => line) {
  const [before, after] = [oldText, newText].map((text) => (text === "" ? [] : text.split("\n")));
  const [oldKeys, newKeys] = [before.map(essence), after.map(essence)];
  const { head, tail } = commonEnds(oldKeys, newKeys);
  const rows = search(oldKeys.slice(head, before.length - tail), newKeys.slice(head, after.length - tail));
  const middle = rows ? commonStretches(rows, before.length - after.length) : [];
  const stretches = [
    [0, 0, head],
    ...middle.map(([x, y, length]) => [x + head, y + head, length]),
    [before.length - tail, after.length - tail, tail],
  ];
  /** @type {Run[]} */
  const runs = [];
  let [oldStart, newStart] = [0, 0];
  for (const [x, y, length] of stretches) {
    if (x > oldStart || y > newStart)
      runs.push({ same: false, oldStart, newStart, removed: before.slice(oldStart, x), added: after.slice(newStart, y) });
    if (length > 0) runs.push({ same: true, oldStart: x, newStart: y, removed: before.slice(x, x + length), added: after.slice(y, y + length) });
    [oldStart, newStart] = [x + length, y + length];
  }
  return runs;
}
