// The browser's storage. Where a setting forbids it, the console forgets on reload and still works.

/** @typedef {"localStorage" | "sessionStorage"} Place */

/** Consoles under different prefixes of one host keep their values apart. */
const fullName = (/** @type {string} */ name) => `handgate:${location.pathname}:${name}`;

/**
 * @param {Place} place
 * @param {string} name
 */
export function recall(place, name) {
  try {
    return window[place].getItem(fullName(name));
  } catch {
    return null;
  }
}

/**
 * @param {Place} place
 * @param {string} name
 * @param {string | null} value null forgets it
 */
export function remember(place, name, value) {
  try {
    if (value === null) window[place].removeItem(fullName(name));
    else window[place].setItem(fullName(name), value);
  } catch {
    // Forbidden, or full.
  }
}
