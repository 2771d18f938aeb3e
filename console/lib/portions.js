// Long lists and texts enter the page a portion at a time, so that megabytes cannot freeze it.
import { h } from "./dom.js";

const CHARACTERS_AT_FIRST = 2000;
const CHARACTERS_AT_ONCE = 50_000;

/**
 * @typedef {object} Portions
 * @property {number} count
 * @property {(index: number) => Node[]} make the nodes of one item
 * @property {string} noun what the items are called
 * @property {number} step how many a press shows
 * @property {number} [first] how many show at the start; by default `step`
 * @property {number[]} [also] further items that show at the start
 */

/**
 * A button that stands for the items from `start` up to `end`.
 * @param {Portions} list @param {number} start @param {number} end
 */
function gap(list, start, end) {
  const label = () => `Show ${end - start > list.step ? `${list.step} of ` : ""}${(end - start).toLocaleString("en")} ${list.noun}`;
  const button = h("button", { type: "button", class: "portion-more" }, label());
  button.addEventListener("click", () => {
    for (const stop = Math.min(end, start + list.step); start < stop; start++) button.before(...list.make(start));
    if (start < end) button.textContent = label();
    else retire(button);
  });
  return button;
}

/** Removes a button, and leaves the keyboard where it was. @param {HTMLElement} button */
function retire(button) {
  const heir = button.previousElementSibling ?? button.parentElement;
  if (heir instanceof HTMLElement) {
    heir.tabIndex = -1;
    heir.focus({ preventScroll: true });
  }
  button.remove();
}

/**
 * Appends a list's first items to `parent`, and buttons for the rest.
 * @template {HTMLElement} Parent
 * @param {Parent} parent
 * @param {Portions} list
 */
export function portions(parent, list) {
  const first = Array.from({ length: Math.min(list.count, list.first ?? list.step) }, (_, index) => index);
  let next = 0;
  for (const index of [...new Set([...first, ...(list.also ?? [])])].sort((a, b) => a - b)) {
    if (index > next) parent.append(gap(list, next, index));
    parent.append(...list.make(index));
    next = index + 1;
  }
  if (next < list.count) parent.append(gap(list, next, list.count));
  return parent;
}

/**
 * A text's first `length` characters, and a button for the rest.
 * @param {string} text
 */
export function longText(text, length = CHARACTERS_AT_FIRST) {
  if (text.length <= length) return h("span", {}, text);
  let shown = 0;
  /** @param {number} count */
  const take = (count) => {
    const start = shown;
    shown = Math.min(text.length, shown + count);
    if (/[\ud800-\udbff]/.test(text.charAt(shown - 1))) shown++;
    return h("span", {}, text.slice(start, shown));
  };
  const label = () => `… ${(text.length - shown).toLocaleString("en")} more characters`;
  const start = take(length);
  const button = h("button", { type: "button", class: "portion-more portion-inline" }, label());
  button.addEventListener("click", () => {
    button.before(take(CHARACTERS_AT_ONCE));
    if (shown < text.length) button.textContent = label();
    else retire(button);
  });
  return h("span", {}, start, button);
}
