// Places roles and contracts in ranks, with the lines between them. Pure geometry: no DOM.
//
// A contract is a box of its own on the line between its roles, so parallel contracts and a role
// that hands over to itself need no special room. A line that passes a rank has a lane of its own
// there and bends only between ranks, so it never runs through a box.

/** @typedef {{name: string, from: string, to: string}} Link */
/** @typedef {{width: number, height: number}} Size */
/** @typedef {{x: number, y: number}} Point */
/** @typedef {Point & Size & {kind: "role" | "contract", name: string}} Box */
/** @typedef {Point[]} Leg  From one rank to the next in four points: straight, then a bend, then straight. */
/** @typedef {{contract: string, legs: Leg[]}} Line  From the `from` role to the contract's box, and on to the `to` role. */
/** @typedef {Size & {boxes: Box[], lines: Line[], vertical: boolean}} Layout  Boxes are in reading order. */
/**
 * @typedef {object} Options
 * @property {(kind: Box["kind"], name: string) => Size} sizeOf
 * @property {boolean} vertical
 * @property {number} [perRank] The most boxes that may stand abreast.
 * @property {number} [room] The breadth to stay within, as far as the broadest rank allows.
 */
/**
 * A box, or a lane. `length` runs with the flow and `breadth` across it.
 * @typedef {object} Cell
 * @property {Box | null} box
 * @property {number} rank
 * @property {number} length
 * @property {number} breadth
 * @property {number} middle
 * @property {Step[]} before
 * @property {Step[]} after
 */
/** @typedef {{early: Cell, late: Cell, earlyPort: number, latePort: number}} Step  Joins neighbouring ranks. */

const MARGIN = 4;
const BOX_GAP = 14;
const LANE_GAP = 8;
const PORT_GAP = 12;
const GUTTER = { least: 30, most: 72 };
const SWEEPS = 4;

/**
 * @template T
 * @param {T[]} items
 * @param {(item: T) => string[]} keysOf
 */
function index(items, keysOf) {
  /** @type {Map<string, T[]>} */
  const found = new Map();
  for (const item of items) {
    for (const key of keysOf(item)) {
      if (!found.get(key)?.push(item)) found.set(key, [item]);
    }
  }
  return found;
}

/**
 * Splits contracts into the pipelines that share no role, the largest first.
 * @template {Link} T
 * @param {T[]} links
 */
export function pipelinesOf(links) {
  const byRole = index(links, (link) => [link.from, link.to]);
  const pipelines = [];
  for (const first of byRole.keys()) {
    const roles = new Set([first]);
    /** @type {Set<T>} */
    const members = new Set();
    for (const role of roles) {
      for (const link of byRole.get(role) ?? []) {
        members.add(link);
        roles.add(link.from).add(link.to);
      }
      byRole.delete(role);
    }
    pipelines.push([...members]);
  }
  return pipelines.sort((a, b) => b.length - a.length);
}

/**
 * Roles in an order in which only the contracts that close a cycle lead backwards.
 * @param {Link[]} links
 */
function flowOrder(links) {
  const leaving = index(links, (link) => [link.from]);
  const arriving = index(links, (link) => (link.from === link.to ? [] : [link.to]));
  const starts = [...leaving.keys()].sort((a, b) => Number(arriving.has(a)) - Number(arriving.has(b)));
  const seen = new Set();
  /** @type {string[]} */
  const finished = [];
  /** @param {string} role */
  const visit = (role) => {
    if (seen.has(role)) return;
    seen.add(role);
    for (const link of leaving.get(role) ?? []) visit(link.to);
    finished.push(role);
  };
  starts.forEach(visit);
  return finished.reverse();
}

class Ranks {
  /** @type {Cell[][]} */
  cells = [];

  /** @param {Options} options */
  constructor(options) {
    this.options = options;
  }

  /** @param {number} rank @param {Box | null} box */
  #add(rank, box) {
    const { width, height } = box ?? { width: 0, height: 0 };
    const [length, breadth] = this.options.vertical ? [height, width] : [width, height];
    /** @type {Cell} */
    const cell = { box, rank, length, breadth, middle: 0, before: [], after: [] };
    (this.cells[rank] ??= []).push(cell);
    return cell;
  }

  /** Adds a box to the first rank from `rank` on that has room. @param {Box["kind"]} kind @param {string} name @param {number} rank */
  addBox(kind, name, rank) {
    const { perRank = Infinity, sizeOf } = this.options;
    while ((this.cells[rank] ?? []).filter((cell) => cell.box).length >= perRank) rank++;
    const { width, height } = sizeOf(kind, name);
    return this.#add(rank, { kind, name, x: 0, y: 0, width, height });
  }

  /** The steps from the earlier of two cells to the later. @param {Cell} one @param {Cell} other */
  join(one, other) {
    const [first, last] = one.rank < other.rank ? [one, other] : [other, one];
    const steps = [];
    for (let early = first; early !== last; ) {
      const late = early.rank + 1 === last.rank ? last : this.#add(early.rank + 1, null);
      const step = { early, late, earlyPort: 0, latePort: 0 };
      early.after.push(step);
      late.before.push(step);
      steps.push(step);
      early = late;
    }
    return { steps, backwards: first !== one };
  }
}

/** Fills the ranks; returns each contract's two halves. @param {Ranks} ranks @param {Link[]} links */
function rankAll(ranks, links) {
  const touching = index(links, (link) => [...new Set([link.from, link.to])]);
  /** @type {Map<string, Cell>} */
  const roles = new Map();
  /** @type {Map<Link, Cell>} */
  const contracts = new Map();
  for (const role of flowOrder(links)) {
    const own = touching.get(role) ?? [];
    const cell = ranks.addBox("role", role, Math.max(0, ...own.map((link) => (contracts.get(link)?.rank ?? -1) + 1)));
    roles.set(role, cell);
    for (const link of own) {
      if (!contracts.has(link)) contracts.set(link, ranks.addBox("contract", link.name, cell.rank + 1));
    }
  }
  return [...contracts].map(([link, cell]) => {
    const [from, to] = /** @type {Cell[]} */ ([roles.get(link.from), roles.get(link.to)]);
    return { contract: link.name, halves: [ranks.join(from, cell), ranks.join(cell, to)] };
  });
}

/** @param {number[]} values */
const mean = (values) => values.reduce((sum, value) => sum + value, 0) / values.length;

/**
 * Puts each cell of a rank as near to its wish as its neighbours allow: cells that would collide
 * are pooled into a run, which settles at the mean of their wishes.
 * @param {Cell[]} rank
 * @param {(cell: Cell) => number} wishOf
 * @param {number} room  Centred on 0.
 */
function settle(rank, wishOf, room) {
  for (const cell of rank) cell.middle = wishOf(cell);
  rank.sort((a, b) => a.middle - b.middle);
  /** @type {{sum: number, count: number}[]} */
  const runs = [];
  let offset = 0;
  const offsets = rank.map((cell, place) => {
    const previous = rank[place - 1];
    if (previous) offset += (previous.breadth + cell.breadth) / 2 + (previous.box || cell.box ? BOX_GAP : LANE_GAP);
    let run = { sum: cell.middle - offset, count: 1 };
    for (let last; (last = runs.at(-1)) && last.sum / last.count > run.sum / run.count; runs.pop()) {
      run = { sum: run.sum + last.sum, count: run.count + last.count };
    }
    runs.push(run);
    return offset;
  });
  const shifts = runs.flatMap((run) => Array(run.count).fill(run.sum / run.count));
  const [head, tail] = [rank[0].breadth / 2, offset + rank[rank.length - 1].breadth / 2];
  const half = Math.max(room, head + tail) / 2;
  rank.forEach((cell, place) => (cell.middle = offsets[place] + Math.min(Math.max(shifts[place], head - half), half - tail)));
}

/** Draws cells towards those they are joined to, which also untangles the lines. @param {Cell[][]} ranks @param {number} room */
function align(ranks, room) {
  /** @param {Cell} cell @param {Cell[]} others */
  const near = (cell, others) => (others.length ? mean(others.map((other) => other.middle)) : cell.middle);
  /** @param {Cell} cell */
  const nearEarlier = (cell) => near(cell, cell.before.map((step) => step.early));
  /** @param {Cell} cell */
  const nearLater = (cell) => near(cell, cell.after.map((step) => step.late));
  for (let sweep = 0; sweep < SWEEPS; sweep++) {
    for (const rank of ranks) settle(rank, nearEarlier, room);
    for (const rank of [...ranks].reverse()) settle(rank, nearLater, room);
  }
  for (const rank of ranks) settle(rank, nearEarlier, room);
}

/** @param {Cell[]} cells */
function extent(cells) {
  const start = cells.reduce((least, cell) => Math.min(least, cell.middle - cell.breadth / 2), Infinity);
  return { start, size: cells.reduce((most, cell) => Math.max(most, cell.middle + cell.breadth / 2), -Infinity) - start };
}

/** Spreads a cell's lines along its sides, so that each arrow can be told from the next. @param {Cell} cell */
function spreadPorts(cell) {
  /** @param {number} place @param {number} count */
  const port = (place, count) => cell.middle + (place - (count - 1) / 2) * Math.min(PORT_GAP, (cell.breadth * 0.7) / count);
  cell.after.sort((a, b) => a.late.middle - b.late.middle);
  cell.after.forEach((step, place) => (step.earlyPort = port(place, cell.after.length)));
  cell.before.sort((a, b) => a.early.middle - b.early.middle);
  cell.before.forEach((step, place) => (step.latePort = port(place, cell.before.length)));
}

/** Where each rank starts and ends along the flow. Lines that swing far get more room. @param {Cell[][]} ranks */
function spansOf(ranks) {
  let start = MARGIN;
  return ranks.map((rank) => {
    const span = { start, end: start + Math.max(...rank.map((cell) => cell.length)) };
    const swings = rank.flatMap((cell) => cell.after.map((step) => Math.abs(step.latePort - step.earlyPort)));
    start = span.end + Math.min(GUTTER.most, GUTTER.least + Math.max(0, ...swings) / 5);
    return span;
  });
}

/**
 * @param {Link[]} links  At least one.
 * @param {Options} options
 * @returns {Layout}
 */
export function layOut(links, options) {
  const { vertical } = options;
  const ranks = new Ranks(options);
  const routes = rankAll(ranks, links);
  align(ranks.cells, (options.room ?? Infinity) - 2 * MARGIN);
  const cells = ranks.cells.flat();
  const across = extent(cells);
  for (const cell of cells) cell.middle += MARGIN - across.start;
  cells.forEach(spreadPorts);
  const spans = spansOf(ranks.cells);

  /** @param {number} along @param {number} aside */
  const point = (along, aside) => (vertical ? { x: aside, y: along } : { x: along, y: aside });
  /** @param {Cell} cell */
  const startOf = (cell) => (spans[cell.rank].start + spans[cell.rank].end - cell.length) / 2;
  /** @param {Step} step */
  const pointsOf = ({ early, late, earlyPort, latePort }) => [
    point(startOf(early) + early.length, earlyPort),
    point(spans[early.rank].end, earlyPort),
    point(spans[late.rank].start, latePort),
    point(startOf(late), latePort),
  ];
  const corner = point(spans[spans.length - 1].end + MARGIN, across.size + 2 * MARGIN);
  return {
    vertical,
    width: corner.x,
    height: corner.y,
    boxes: cells.flatMap((cell) => (cell.box ? [{ ...cell.box, ...point(startOf(cell), cell.middle - cell.breadth / 2) }] : [])),
    lines: routes.map(({ contract, halves }) => ({
      contract,
      legs: halves.flatMap(({ steps, backwards }) => (backwards ? steps.map((step) => pointsOf(step).reverse()).reverse() : steps.map(pointsOf))),
    })),
  };
}
