// A contract, or a part of one, as YAML for reading and comparing: the API gives JSON, and authors write YAML.
import { isContainer, isObject, printJson } from "../lib/json.js";

const LONGEST_INLINE = 72;

/** Text goes without quotes only where it cannot be taken for anything else. @param {any} value @param {boolean} [inList] */
function scalar(value, inList = false) {
  if (typeof value !== "string") return printJson(value);
  const isPlain =
    /^([A-Za-z_/$^(][ -~]*|(\d+(ms|[smhd]))+)$/.test(value) &&
    !/: | #|[: ]$|^(true|false|null)$/i.test(value) &&
    !(inList && /[,[\]{}]/.test(value));
  return isPlain ? value : JSON.stringify(value);
}

/** The value on one line, or null if it needs more. @param {any} value */
function inline(value) {
  if (!isContainer(value)) return scalar(value);
  if (!Array.isArray(value)) return Object.keys(value).length === 0 ? "{}" : null;
  if (value.some(isContainer)) return null;
  const text = `[${value.map((/** @type {any} */ item) => scalar(item, true)).join(", ")}]`;
  return text.length <= LONGEST_INLINE ? text : null;
}

/** @param {any} value @returns {string[]} */
function lines(value) {
  const short = inline(value);
  if (short !== null) return [short];
  if (Array.isArray(value)) return value.flatMap((item) => lines(item).map((line, at) => (at ? "  " : "- ") + line));
  return Object.entries(value).flatMap(([key, member]) => {
    const text = inline(member);
    return text === null
      ? [`${scalar(key)}:`, ...lines(member).map((line) => `  ${line}`)]
      : [`${scalar(key)}: ${text}`];
  });
}

/** @param {any} value */
export const outline = (value) => lines(value).join("\n");

/**
 * `value` with its keys in the order that `model` has them, since a diff should not show what a version's digest ignores.
 * @param {any} value @param {any} model @returns {any}
 */
export function orderedLike(value, model) {
  if (Array.isArray(value) && Array.isArray(model)) {
    const named = new Map(model.filter((item) => typeof item?.id === "string").map((item) => [item.id, item]));
    return value.map((item, index) => orderedLike(item, named.get(item?.id) ?? model[index]));
  }
  if (!isObject(value) || !isObject(model)) return value;
  const shared = Object.keys(model).filter((key) => Object.hasOwn(value, key));
  let next = 0;
  const keys = Object.keys(value).map((key) => (Object.hasOwn(model, key) ? shared[next++] : key));
  return Object.fromEntries(keys.map((key) => [key, orderedLike(value[key], model[key])]));
}
