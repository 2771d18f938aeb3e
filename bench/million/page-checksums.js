// Pages that another program wrote into a store count as damaged until they have the checksums of store/sqlite/disk.c.
import fs from "node:fs";

const PAGE = 4096;
const SUM_AT = PAGE - 8;

/** @param {Buffer} page @param {number} number from 1 */
function stamp(page, number) {
  let [first, second] = [number, 0];
  for (const [from, to] of number === 1 ? [[32, 40], [100, 108], [104, SUM_AT]] : [[0, SUM_AT]]) {
    for (let at = from; at < to; at += 8) {
      first = (first + page.readInt32LE(at) + second) | 0;
      second = (second + page.readInt32LE(at + 4) + first) | 0;
    }
  }
  page.writeInt32BE(first, SUM_AT);
  page.writeInt32BE(second, SUM_AT + 4);
}

/** @param {string} file a database that nothing has open */
export function renewChecksums(file) {
  const [descriptor, page] = [fs.openSync(file, "r+"), Buffer.alloc(PAGE)];
  for (let at = 0; fs.readSync(descriptor, page, 0, PAGE, at) === PAGE; at += PAGE) {
    stamp(page, at / PAGE + 1);
    fs.writeSync(descriptor, page, SUM_AT, PAGE - SUM_AT, at + SUM_AT);
  }
  fs.closeSync(descriptor);
}
