// The three rates over time: a plot for each under one shared cursor, and the same as a table.
import { h, svg } from "../lib/dom.js";
import { table } from "../lib/parts.js";
import { RATES, counted, percent } from "../lib/rates.js";
import { DAY, periodsOf } from "./figures.js";
import { region } from "./region.js";

/** @typedef {import("./figures.js").Period} Period */
/** @typedef {import("./figures.js").Range} Range */
/** @typedef {import("../lib/rates.js").Rate} Rate */
/** @typedef {import("./figures.js").Stats} Stats */

/** In pixels from the top. Across, everything is in percent, so a plot needs no redrawing to resize. */
const PLOT = { full: 8, none: 88, barsTop: 104, barsBottom: 128, labels: 144, height: 148 };
const LABEL_PLACES = [0, 0.5, 1];

/** @type {Intl.DateTimeFormatOptions} */
const DATE = { month: "short", day: "numeric" };
const utcDay = new Intl.DateTimeFormat("en", { ...DATE, timeZone: "UTC" });
const localDay = new Intl.DateTimeFormat("en", DATE);
const clock = new Intl.DateTimeFormat("en", { hour: "2-digit", minute: "2-digit", hourCycle: "h23" });

/** The server's days are UTC's; shorter periods are told in the reader's own time. @param {Period} period @param {Range} range */
function periodName({ start, end }, { step }) {
  return step === DAY ? `${utcDay.format(start)} (UTC)` : `${localDay.format(start)}, ${clock.format(start)}–${clock.format(end)}`;
}

/** @param {Period} period @param {Range} range */
const tickName = ({ start }, { step, steps }) => (step === DAY ? utcDay : step * steps > DAY ? localDay : clock).format(start);

/** @param {Rate} rate */
const rateText = (rate) => (rate.total ? `${percent(rate)} (${counted(rate)})` : "no data");

/** @param {number} place @param {number} count */
const across = (place, count) => `${(100 * (place + 0.5)) / count}%`;

/** @param {number} share */
const heightOf = (share) => PLOT.none - share * (PLOT.none - PLOT.full);

/** @param {Period[]} periods @param {Range} range */
function drawAxes(periods, range) {
  const levels = [0, 0.5, 1].flatMap((share) => [
    svg("line", { class: "overview-grid", x1: 0, x2: "100%", y1: heightOf(share), y2: heightOf(share) }),
    svg("text", { x: -6, y: heightOf(share) + 4, "text-anchor": "end" }, `${100 * share}%`),
  ]);
  const ticks = LABEL_PLACES.map((share, at) => {
    const label = share === 1 ? "now" : tickName(periods[Math.round(share * range.steps)], range);
    return svg("text", { x: `${100 * share}%`, y: PLOT.labels, "text-anchor": ["start", "middle", "end"][at] }, label);
  });
  return [...levels, ...ticks, svg("line", { class: "overview-grid", x1: 0, x2: "100%", y1: PLOT.barsBottom, y2: PLOT.barsBottom })];
}

/** A period with nothing counted has no point, and no line crosses it. @param {Rate[]} rates */
function drawSeries(rates) {
  const most = Math.max(...rates.map((rate) => rate.total));
  if (most === 0) return [svg("text", { x: "50%", y: heightOf(0.5) - 8, "text-anchor": "middle" }, "Nothing counted in this period")];
  const slot = 100 / rates.length;
  const marks = rates.flatMap(({ passed, total }, place) => {
    if (total === 0) return [];
    const [x, y] = [across(place, rates.length), heightOf(passed / total)];
    const bar = Math.max(2, ((PLOT.barsBottom - PLOT.barsTop) * total) / most);
    const next = rates[place + 1];
    return [
      svg("rect", { class: "overview-bar", x: `${(place + 0.15) * slot}%`, width: `${0.7 * slot}%`, y: PLOT.barsBottom - bar, height: bar }),
      next?.total ? svg("line", { class: "overview-trend", x1: x, y1: y, x2: across(place + 1, rates.length), y2: heightOf(next.passed / next.total) }) : null,
      svg("circle", { class: "overview-point", cx: x, cy: y, r: 2.5 }),
    ];
  });
  const scale = most.toLocaleString("en", { notation: "compact" });
  return [...marks, svg("text", { x: -6, y: PLOT.barsBottom - 6, "text-anchor": "end" }, `max ${scale}`)];
}

/** @param {Period[]} periods @param {Range} range */
function drawTable(periods, range) {
  const rows = periods.filter((period) => RATES.some(({ name }) => period[name].total > 0)).reverse();
  const heading = h("p", { class: "hint" }, `The last ${range.label}, newest first. Periods with nothing counted are left out.`);
  const cells = rows.map((period) => [periodName(period, range), ...RATES.map(({ name }) => rateText(period[name]))]);
  const frame = table(["Period", ...RATES.map((rate) => rate.title)], cells, "The three rates");
  frame.dataset.key = "rates";
  return [heading, frame];
}

/** To a screen reader, a plot is a slider over its periods. */
class Plot {
  #total = h("p", { class: "overview-total" });
  #reading = h("p", { class: "overview-reading", "aria-hidden": "true" });
  #cursor = svg("line", { class: "overview-cursor", y1: 0, y2: PLOT.barsBottom });
  #picture = svg("svg", { width: "100%", height: PLOT.height, "aria-hidden": "true" });
  #showTotal = region(this.#total);
  /** @type {string[]} */
  #readings = [];
  #place = 0;

  /** @param {(typeof RATES)[number]} rate @param {(place: number | null) => void} onPoint */
  constructor(rate, onPoint) {
    this.rate = rate;
    this.onPoint = onPoint;
    this.slider = h("div", { class: "overview-plot", role: "slider", tabindex: 0, "aria-label": `${rate.title} over time`, "aria-valuemin": 0 }, this.#picture);
    this.slider.addEventListener("keydown", (event) => this.#press(event));
    this.slider.addEventListener("pointermove", (event) => this.#hover(event));
    this.slider.addEventListener("pointerdown", (event) => this.#hover(event));
    this.slider.addEventListener("pointerleave", (event) => event.pointerType === "touch" || onPoint(null));
    this.slider.addEventListener("focus", () => onPoint(this.#place));
    this.slider.addEventListener("blur", () => onPoint(null));
    this.element = h("div", { class: `overview-rate overview-${rate.name}` }, h("h3", {}, rate.title), this.#total, this.slider, this.#reading);
  }

  /** @param {number} place */
  #pointNear(place) {
    this.onPoint(Math.max(0, Math.min(this.#readings.length - 1, place)));
  }

  /** @param {KeyboardEvent} event */
  #press(event) {
    const move = { ArrowLeft: -1, ArrowDown: -1, ArrowRight: 1, ArrowUp: 1, Home: -Infinity, End: Infinity }[event.key];
    if (!move || event.altKey || event.metaKey) return;
    event.preventDefault();
    this.#pointNear(this.#place + move);
  }

  /** @param {PointerEvent} event */
  #hover(event) {
    const { left, width } = this.#picture.getBoundingClientRect();
    this.#pointNear(Math.floor(((event.clientX - left) / width) * this.#readings.length));
  }

  /** @param {Stats} stats @param {Period[]} periods @param {Range} range */
  show(stats, periods, range) {
    const { name, counts } = this.rate;
    const whole = stats[name];
    this.#showTotal(whole, () => [h("strong", {}, percent(whole)), h("span", {}, whole.total ? `${counted(whole)} ${counts}` : "no data")]);
    this.#readings = periods.map((period) => `${periodName(period, range)}: ${rateText(period[name])}`);
    this.#picture.replaceChildren(svg("g", {}, ...drawAxes(periods, range), this.#cursor, ...drawSeries(periods.map((period) => period[name]))));
    this.slider.setAttribute("aria-valuemax", String(range.steps));
  }

  /** @param {number | null} place  Null puts the cursor away. */
  point(place) {
    const count = this.#readings.length;
    this.#place = Math.min(place ?? count, count - 1);
    this.slider.setAttribute("aria-valuenow", String(this.#place));
    this.slider.setAttribute("aria-valuetext", this.#readings[this.#place]);
    this.#reading.textContent = place === null ? "" : this.#readings[this.#place];
    this.#cursor.setAttribute("visibility", place === null ? "hidden" : "visible");
    for (const end of ["x1", "x2"]) this.#cursor.setAttribute(end, across(this.#place, count));
  }
}

export function ratesPanel() {
  /** @type {number | null} */
  let pointed = null;
  /** @param {number | null} place */
  const point = (place) => {
    pointed = place;
    for (const plot of plots) plot.point(place);
  };
  const plots = RATES.map((rate) => new Plot(rate, point));
  const figures = h("div", {});
  const showTable = region(figures);
  return {
    element: h(
      "div",
      {},
      h("div", { class: "overview-rates" }, ...plots.map((plot) => plot.element)),
      h("details", { class: "overview-figures" }, h("summary", {}, "Show as a table"), figures),
    ),
    /** @param {Stats} stats  Grouped by `range.by`. @param {Range} range */
    show(stats, range) {
      const periods = periodsOf(stats, range);
      for (const plot of plots) plot.show(stats, periods, range);
      point(pointed);
      showTable(periods, () => drawTable(periods, range));
    },
  };
}
