// A preflight keeps no evidence to fetch, so the repaired evidence is made from its RFC 6902 patch.
import { parseJson, pointerKeys, printJson } from "../lib/json.js";

/** Unlike assignment, this makes "__proto__" a key like any other. @param {any} object @param {string} key @param {any} value */
const define = (object, key, value) =>
  Object.defineProperty(object, key, { value, enumerable: true, writable: true, configurable: true });

/** @param {{root: any}} holder @param {string} pointer @returns {[parent: any, key: string]} */
function locate(holder, pointer) {
  const keys = ["root", ...pointerKeys(pointer)];
  const parent = keys.slice(0, -1).reduce((/** @type {any} */ value, key) => {
    if (!Object.hasOwn(value, key)) throw new Error(`A repair changed ${pointer}, which the evidence does not have.`);
    return value[key];
  }, holder);
  return [parent, keys[keys.length - 1]];
}

/** @param {any} parent @param {string} key */
function take(parent, key) {
  const value = parent[key];
  if (Array.isArray(parent)) parent.splice(Number(key), 1);
  else delete parent[key];
  return value;
}

/**
 * It changes `value` in place, and leaves `changes` as they are.
 * @param {any} value @param {{op: string, path: string, from?: string, value?: any}[]} changes
 */
export function applyPatch(value, changes) {
  const holder = { root: value };
  for (const { op, path, from, value: given } of changes) {
    const placed = from === undefined ? parseJson(printJson(given)) : take(...locate(holder, from));
    const [parent, key] = locate(holder, path);
    if (op === "remove") take(parent, key);
    else if (op !== "replace" && Array.isArray(parent))
      parent.splice(key === "-" ? parent.length : Number(key), 0, placed);
    else define(parent, key, placed);
  }
  return holder.root;
}
