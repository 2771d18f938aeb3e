// Draws panels of horizontal bars as SVG. It has a background of its own, so any page can show it.
import { formatNumber } from "./result.js";

/** @typedef {import("./result.js").Panel} Panel */

const TITLE = "Handgate's benchmarks";
const [MARGIN, PANEL_WIDTH, NAME_WIDTH, AXIS_WIDTH, ROW_HEIGHT] = [20, 430, 130, 235, 24];
const [ABOVE_PANELS, ABOVE_BARS, BELOW_BARS] = [72, 28, 62];

const STYLE = `
  text { font: 13px system-ui, sans-serif; fill: #1f2328 }
  .title { font-size: 18px; font-weight: 600 } .heading { font-size: 14px; font-weight: 600 }
  .note { font-size: 12px; fill: #59636e } .page { fill: #fff; stroke: #d1d9e0 }
  line { stroke: #d1d9e0 } .ours { fill: #0969da } .peer { fill: #8c959f }
  @media (prefers-color-scheme: dark) {
    text { fill: #f0f6fc } .note { fill: #9198a1 } .page { fill: #0d1117; stroke: #3d444d }
    line { stroke: #3d444d } .ours { fill: #4493f8 } .peer { fill: #6e7681 }
  }`;

/** @param {string} words */
const escape = (words) => words.replace(/[&<>]/g, (character) => `&#${character.charCodeAt(0)};`);

/** @param {number} x @param {number} y @param {string} words */
function text(x, y, words, kind = "", anchor = "start") {
  return `<text x="${x.toFixed(1)}" y="${y}" class="${kind}" text-anchor="${anchor}">${escape(words)}</text>`;
}

/** Round values from 0 to `most` or just past it. @param {number} most */
function ticksUpTo(most) {
  const power = 10 ** Math.floor(Math.log10(most / 4));
  const step = power * ([1, 2, 5].find((factor) => 4 * factor * power >= most) ?? 10);
  return Array.from({ length: Math.ceil(most / step) + 1 }, (_, i) => i * step);
}

/** @param {Panel} panel @param {number} left @param {number} top */
function drawPanel({ title, unit, bars }, left, top) {
  const ticks = ticksUpTo(Math.max(...bars.map(({ value }) => value)));
  const x = (/** @type {number} */ value) => NAME_WIDTH + Math.round((AXIS_WIDTH * value) / ticks[ticks.length - 1]);
  const bottom = ABOVE_BARS + bars.length * ROW_HEIGHT;
  const axis = ticks.flatMap((tick) => [
    `<line x1="${x(tick)}" x2="${x(tick)}" y1="${tick ? bottom : ABOVE_BARS}" y2="${bottom + 5}"/>`,
    text(x(tick), bottom + 18, formatNumber(tick), "note", "middle"),
  ]);
  const rows = bars.flatMap(({ name, value }, i) => {
    const y = ABOVE_BARS + i * ROW_HEIGHT;
    return [
      text(NAME_WIDTH - 8, y + 16, name, "", "end"),
      `<rect x="${NAME_WIDTH}" y="${y + 3}" width="${x(value) - NAME_WIDTH}" height="17" class="${name.startsWith("Handgate") ? "ours" : "peer"}"/>`,
      text(x(value) + 6, y + 16, formatNumber(value)),
    ];
  });
  return [
    `<g transform="translate(${left} ${top})">`,
    text(0, 16, title, "heading"),
    `<line x1="${NAME_WIDTH}" x2="${NAME_WIDTH + AXIS_WIDTH}" y1="${bottom}" y2="${bottom}"/>`,
    ...axis,
    text(NAME_WIDTH + AXIS_WIDTH / 2, bottom + 35, unit, "note", "middle"),
    ...rows,
    "</g>",
  ];
}

/** @param {Panel} panel */
const describe = ({ title, unit, bars }) => `${title} (${unit}): ${bars.map(({ name, value }) => `${name} ${formatNumber(value)}`).join("; ")}.`;

/** Two panels to a row. @param {Panel[]} panels @param {string} subtitle */
export function drawChart(panels, subtitle) {
  const width = 2 * (MARGIN + PANEL_WIDTH);
  const drawn = [];
  let height = ABOVE_PANELS;
  for (let first = 0; first < panels.length; first += 2) {
    const row = panels.slice(first, first + 2);
    drawn.push(...row.flatMap((panel, column) => drawPanel(panel, MARGIN + column * PANEL_WIDTH, height)));
    height += ABOVE_BARS + Math.max(...row.map(({ bars }) => bars.length)) * ROW_HEIGHT + BELOW_BARS;
  }
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${height}" viewBox="0 0 ${width} ${height}" role="img" aria-labelledby="title desc">`,
    `<title id="title">${TITLE}</title>`,
    `<desc id="desc">${escape(panels.map(describe).join("\n"))}</desc>`,
    `<style>${STYLE}\n</style>`,
    `<rect x="0.5" y="0.5" width="${width - 1}" height="${height - 1}" rx="6" class="page"/>`,
    text(MARGIN, 34, TITLE, "title"),
    text(MARGIN, 54, subtitle, "note"),
    ...drawn,
    "</svg>\n",
  ].join("\n");
}
