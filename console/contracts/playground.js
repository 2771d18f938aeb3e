// Preflight on pasted evidence.
import { hasRole, post } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { card, notice } from "../lib/parts.js";
import { code, codes, filler, note, quiet } from "./common.js";
import { obstacles, refusal } from "./obstacles.js";
import { verdict } from "./verdict.js";

/** @typedef {import("./common.js").Version} Version */

/** A form takes a file under one of these names for that field. */
const FIELD_NAMES = /^(contract|evidence|subject|subject\..*)$/s;

/** @param {string} label @param {HTMLElement} control */
const field = (label, control) => h("label", { class: "field" }, h("span", {}, label), control);

/** @param {Record<string, any>} attributes */
const textInput = (attributes) =>
  h("input", { type: "text", autocomplete: "off", autocapitalize: "off", spellcheck: "false", ...attributes });

/** @param {any} contract the document */
function subjectFields(contract) {
  // Any subject will do, unless it has to name a handoff that exists.
  const isFree = !contract.params && !contract.upstream;
  if (!contract.subject)
    return [field("Subject", textInput({ name: "subject", required: true, value: isFree ? "playground" : "" }))];
  return contract.subject.map((/** @type {string} */ part) =>
    field(`Subject: ${part}`, textInput({ name: `subject.${part}`, required: true })),
  );
}

/** Files to attach, each under a name that can be changed. @param {any} contract the document */
function artifactPicker(contract) {
  const wanted = Object.values(contract.facts ?? {}).flatMap((fact) =>
    fact.kind === "artifact" ? fact.name : (fact.artifact ?? fact.patch ?? []),
  );
  /** @type {Map<File, HTMLInputElement>} */
  const names = new Map();
  const list = h("ul", { class: "contracts-files" });
  const picker = h("input", { type: "file", multiple: true });
  /** @param {File} file */
  function add(file) {
    const name = textInput({ value: file.name, required: true, "aria-label": `Artifact name for ${file.name}` });
    const check = () =>
      name.setCustomValidity(FIELD_NAMES.test(name.value) ? "This name is a field of the form. Choose another." : "");
    const remove = h("button", { type: "button", class: "button", "aria-label": `Remove ${file.name}` }, "Remove");
    const row = h("li", {}, name, quiet(`${file.size.toLocaleString("en")} B`), remove);
    name.addEventListener("input", check);
    remove.addEventListener("click", () => {
      names.delete(file);
      row.remove();
      picker.focus();
      picker.dispatchEvent(new Event("input", { bubbles: true }));
    });
    check();
    names.set(file, name);
    list.append(row);
  }
  picker.addEventListener("change", () => {
    for (const file of picker.files ?? []) add(file);
    picker.value = "";
  });
  const advice =
    wanted.length > 0 ? note("The contract reads ", codes([...new Set(wanted)]), ". Name each file to match.") : null;
  return { names, element: h("div", { class: "contracts-artifacts" }, field("Artifacts", picker), advice, list) };
}

/** @param {Version} current @param {HTMLFormElement} form @param {string} text @param {Map<File, HTMLInputElement>} artifacts */
function submission(current, form, text, artifacts) {
  const body = new FormData(form);
  const upstream = String(body.get("upstream") ?? "").split(/[\s,]+/);
  body.delete("upstream");
  for (const id of upstream.filter(Boolean)) body.append("upstream", id);
  body.append("contract", current.name);
  // As a file, since a browser rewrites the line ends of a plain field.
  body.append("evidence", new Blob([text]), "evidence");
  for (const [file, name] of artifacts) body.append(name.value, file);
  return body;
}

/** @param {import("../lib/page.js").Page} page @param {FormData} body */
const preflight = (page, body) => post("/v1/handoffs/preflight", body, { signal: page.signal, accept: [422] });

/** @param {any} contract the document @param {boolean} isAllowed */
function submissionForm(contract, isAllowed) {
  const evidence = h("textarea", {
    rows: "16",
    required: true,
    spellcheck: "false",
    autocapitalize: "off",
    placeholder: "Paste JSON, or a model's answer just as it came",
  });
  const artifacts = artifactPicker(contract);
  const fields = h(
    "fieldset",
    { class: "stack", disabled: !isAllowed },
    h("div", { class: "contracts-fields" }, ...subjectFields(contract)),
    contract.upstream
      ? field(
          "Upstream ids (optional)",
          textInput({ name: "upstream", placeholder: "By default, the latest admitted" }),
        )
      : null,
    field("Evidence", evidence),
    artifacts.element,
    h(
      "div",
      { class: "cluster" },
      h("button", { type: "submit", class: "button primary" }, "Run preflight"),
      note("Nothing is stored, no attempt is used and no token is given."),
    ),
  );
  return { form: h("form", { class: "contracts-form" }, fields), evidence, artifacts };
}

/** @param {import("./contract.js").Context} context */
export async function playgroundTab({ page, current }) {
  const { form, evidence, artifacts } = submissionForm(current.contract, hasRole(page.caller, current.from));
  const outdated = h(
    "div",
    { hidden: true },
    notice("amber", "refresh", "The input has changed since this verdict. Run preflight again."),
  );
  const result = h(
    "div",
    { class: "stack" },
    h(
      "p",
      { class: "contracts-waiting" },
      h("span", {}, "The verdict that ", code(current.from), " would get appears here."),
    ),
  );
  const fill = filler(page, result, (error) => refusal(error, current));
  let hasRun = false;

  form.addEventListener("input", () => (outdated.hidden = !hasRun));
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    const text = evidence.value;
    const body = submission(current, form, text, artifacts.names);
    hasRun = outdated.hidden = true;
    await fill(async () => verdict(await preflight(page, body), text, current));
    page.announce(result.querySelector("strong")?.textContent ?? "");
    result.firstElementChild?.scrollIntoView({ block: "nearest" });
  });
  evidence.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) form.requestSubmit();
  });
  return [
    ...obstacles(page, current),
    h(
      "div",
      { class: "contracts-playground" },
      card("Submission", form),
      h("section", { class: "stack", "aria-label": "Verdict" }, outdated, result),
    ),
  ];
}
