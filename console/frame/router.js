// Shows the view that the address's fragment names.
import { ApiError } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { makePage, setTitle } from "../lib/page.js";
import { links, problem } from "../lib/parts.js";
import { markSection } from "./bar.js";

/** @typedef {import("../lib/page.js").Page} Page */

const VIEWS = [
  { path: /^\/?$/, folder: "overview", section: "Overview" },
  { path: /^\/handoffs\/?$/, folder: "list", section: "Handoffs" },
  { path: /^\/handoffs\/([^/]+)\/?$/, folder: "handoff", section: "Handoffs" },
  { path: /^\/contracts(?:\/([^/]+))?\/?$/, folder: "contracts", section: "Contracts" },
];

const main = /** @type {HTMLElement} */ (document.getElementById("main"));

/** `retry` is set while the view lacks something that the server did not answer for. */
const current = { leaving: new AbortController(), retry: /** @type {(() => void) | null} */ (null) };

/**
 * Ends the view on show, and puts `root` in its place.
 * @param {HTMLElement} root
 */
function replaceView(root) {
  current.leaving.abort();
  Object.assign(current, { leaving: new AbortController(), retry: null });
  main.replaceChildren(root);
  return current.leaving.signal;
}

/**
 * Shows one of the frame's own screens.
 * @param {string} title
 * @param {HTMLElement} content
 */
export function showScreen(title, content) {
  replaceView(content);
  setTitle(title);
  main.ariaBusy = "false";
  (content.querySelector("input") ?? main).focus();
}

/**
 * @param {string} title
 * @param {...import("../lib/dom.js").Child} children
 */
export const message = (title, ...children) => h("div", { class: "stack frame-message" }, h("h1", null, title), children);

const wayHome = () => h("a", { class: "button", href: links.overview() }, "Go to the overview");

/** Null if the link names no view, or is not UTF-8. */
function readLink() {
  const [, path, query] = /** @type {string[]} */ (/^#?([^?]*)\??(.*)$/s.exec(location.hash));
  const view = VIEWS.find((candidate) => candidate.path.test(path));
  try {
    const parts = view?.path.exec(path)?.slice(1).filter(Boolean).map(decodeURIComponent);
    return view && parts ? { view, parts, query: new URLSearchParams(query) } : null;
  } catch {
    return null;
  }
}

/**
 * @param {unknown} error
 * @param {() => void} again
 */
function showFailure(error, again) {
  const isRefusal = error instanceof ApiError;
  const title = (isRefusal && { 403: "Not allowed", 404: "Not found" }[error.status]) || "This page could not be shown";
  const retry = h("button", { type: "button", class: "button", onclick: again }, "Try again");
  showScreen(title, message(title, problem(error), h("div", { class: "cluster" }, retry, wayHome())));
  if (!isRefusal) reportError(error);
  else if (error.code === "unreachable") current.retry = again;
}

/**
 * @param {Pick<Page, "caller" | "signIn">} session
 * @param {boolean} takesFocus false when the page has just loaded, so that Tab starts at its top
 */
export async function showView(session, takesFocus) {
  const link = readLink();
  markSection(link?.view.section);
  if (!link) return showScreen("Not found", message("Not found", h("p", null, "The console has no page at this link."), h("div", null, wayHome())));

  const root = h("div", { class: "stack" });
  const signal = replaceView(root);
  main.ariaBusy = "true";
  setTitle(link.view.section);
  scrollTo(0, 0);
  if (takesFocus) main.focus({ preventScroll: true });
  try {
    const { render } = await load(link.view.folder);
    signal.throwIfAborted();
    await render(makePage({ ...session, root, signal, parts: link.parts, query: link.query }));
    if (!signal.aborted) main.ariaBusy = "false";
  } catch (error) {
    if (!signal.aborted) showFailure(error, () => showView(session, true));
  }
}

/** @param {string} folder */
async function load(folder) {
  const hrefs = [folder, ...(folder === "handoff" ? ["decisions"] : [])].map((name) => `console/${name}/style.css`);
  const styles = hrefs.filter((href) => !document.querySelector(`link[href="${href}"]`)).map((href) =>
    new Promise((resolve) => document.head.append(h("link", { rel: "stylesheet", href, onload: resolve, onerror: resolve }))));
  return (await Promise.all([import(`../${folder}/index.js`), ...styles]))[0];
}

/** Renders the view again if it failed for want of an answer. */
export function retryView() {
  current.retry?.();
}
