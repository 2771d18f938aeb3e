// Choices that a seed repeats.
import { createHash } from "node:crypto";

export class Random {
  #drawn = 0;

  constructor(seed) {
    this.seed = seed;
  }

  /** A whole number from 0 up to `bound`, which is left out. */
  below(bound) {
    return createHash("sha256").update(`${this.seed}/${this.#drawn++}`).digest().readUInt32BE() % bound;
  }

  chance(percent) {
    return this.below(100) < percent;
  }

  /** Undefined if there are none. */
  pick(items) {
    return items[this.below(items.length || 1)];
  }

  /** A key of `weights`, each as likely as its value says. */
  weighted(weights) {
    return this.pick(Object.entries(weights).flatMap(([name, weight]) => Array(weight).fill(name)));
  }
}
