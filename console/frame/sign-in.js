// The form that asks for an API key.
import { ApiError, getCaller } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { notice } from "../lib/parts.js";

/** @typedef {import("../lib/page.js").Caller} Caller */

/**
 * @param {string} key
 * @returns {Promise<Caller | string>} who it is, or why it will not do
 */
async function tryKey(key) {
  if (!key) return "Enter an API key.";
  if (/[^!-~]/.test(key)) return "That is not an API key: it has a space or a character that no key has.";
  try {
    return await getCaller(key);
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    return error.status === 401 ? "Handgate does not accept that key. It is mistyped, or has been revoked." : error.detail;
  }
}

/**
 * @param {object} options
 * @param {string} [options.why] what ended the last sign-in
 * @param {(key: string, caller: Caller) => void} options.onDone
 * @param {() => void} [options.onCancel] given where the console also works without a key
 */
export function signInForm({ why, onDone, onCancel }) {
  // It has no name, so that no submission could carry it into an address.
  const input = h("input", { type: "password", autocomplete: "current-password", "aria-describedby": "frame-key-fault frame-key-hint" });
  const fault = h("div", { id: "frame-key-fault", class: "frame-fault", role: "alert" }, why && notice("amber", "alert", why));
  const onsubmit = async (/** @type {Event} */ event) => {
    event.preventDefault();
    const key = input.value.trim();
    const result = await tryKey(key);
    if (typeof result !== "string") return onDone(key, result);
    fill(fault, notice("red", "alert", result));
    input.ariaInvalid = "true";
    input.focus();
    input.select();
  };
  return h("form", { class: "card stack frame-sign-in", onsubmit },
    h("div", null,
      h("h1", null, "Sign in"),
      h("p", { class: "muted" }, onCancel ? "Keyless mode lets you look around. Deciding takes a key." : "You will see and do what your key allows.")),
    fault,
    h("label", { class: "field" }, "API key", input),
    h("button", { class: "button primary" }, "Sign in"),
    onCancel && h("button", { type: "button", class: "button", onclick: onCancel }, "Go on without a key"),
    h("p", { id: "frame-key-hint", class: "hint" },
      "The key is kept until this tab closes. The first one is in ", h("code", null, "admin.key"), ", in Handgate's data folder."));
}
