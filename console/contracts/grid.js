// A table whose rows become cards on a phone.
import { h } from "../lib/dom.js";

/** The first cell of a row names it. @param {string} label @param {string[]} titles @param {any[][]} rows */
export function grid(label, titles, rows) {
  const cell = (/** @type {any} */ content, /** @type {number} */ column) =>
    column === 0 ? h("th", { scope: "row" }, content) : h("td", { "data-title": titles[column] }, content);
  const table = h(
    "table",
    { class: "table contracts-grid", "aria-label": label },
    h("thead", {}, h("tr", {}, ...titles.map((title) => h("th", { scope: "col" }, title)))),
    h("tbody", {}, ...rows.map((row) => h("tr", {}, ...row.map(cell)))),
  );
  return h("div", { class: "card" }, table);
}
