// What Handgate observed, and the files that came with the evidence.
import { getBlob, handoffPath } from "../lib/api.js";
import { diffView } from "../lib/diff.js";
import { h } from "../lib/dom.js";
import { markedJson } from "../lib/marked-json.js";
import { digest, icon, problem } from "../lib/parts.js";
import { aside, code, fold, list, section } from "./pieces.js";

/** @typedef {import("../lib/page.js").Page} Page */
/** @typedef {import("./dossier.js").Dossier} Dossier */

const MAX_COMPARED_BYTES = 4 << 20;
const DOWNLOAD_START_MS = 60_000;

/** @param {Page} page @param {any} shown @param {string} name @param {boolean} isRepaired @returns {Promise<Blob>} */
const fetchArtifact = (page, shown, name, isRepaired) =>
  getBlob(`${handoffPath(shown.id)}/artifacts/${encodeURIComponent(name)}`, { attempt: shown.attempt, ...(isRepaired && { repaired: "true" }) }, page.signal);

/** One artifact as given and as repaired, followed through any renames. @param {Page} page @param {any} shown @param {any} change */
export async function artifactDiff(page, shown, change) {
  /** @type {any[]} */
  const changes = shown.repair_receipt.artifact_changes;
  const index = changes.indexOf(change);
  const given = changes.slice(0, index).reduceRight((name, step) => (step.artifact === name && step.from) || name, change.artifact);
  const repaired = changes.slice(index).reduce((name, step) => (step.from === name ? step.artifact : name), change.artifact);
  const blobs = await Promise.all([fetchArtifact(page, shown, given, false), fetchArtifact(page, shown, repaired, true)]);
  if (blobs.some((blob) => blob.size > MAX_COMPARED_BYTES)) return aside("Files over 4 MiB are not compared here. Download both instead.");
  // Blob.text() would drop a byte order mark, which may be the very change.
  const [before, after] = await Promise.all(blobs.map(async (blob) => new TextDecoder("utf-8", { ignoreBOM: true }).decode(await blob.arrayBuffer())));
  return diffView(before, after, { before: "As given", after: "As repaired" });
}

/** @param {number} size */
const sizeText = (size) => (size < 1024 ? `${size} B` : size < 1 << 20 ? `${(size / 1024).toFixed(1)} KiB` : `${(size / (1 << 20)).toFixed(1)} MiB`);

/** A link cannot carry the key, so the bytes are fetched, and saved under a type that no browser renders.
 * @param {Blob} blob @param {string} name */
function save(blob, name) {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([blob], { type: "application/octet-stream" }));
  link.download = name;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), DOWNLOAD_START_MS);
}

/** @param {Page} page @param {Dossier} dossier @param {{name: string, file: any, isRepaired: boolean}} artifact */
function artifactRow(page, { shown, seesEvidence }, { name, file, isRepaired }) {
  const fault = h("div", { class: "handoff-fault" });
  const onclick = () =>
    fetchArtifact(page, shown, name, isRepaired).then(
      (blob) => (fault.replaceChildren(), save(blob, name)),
      (error) => fault.replaceChildren(problem(error)),
    );
  const label = `Download ${name}${isRepaired ? " as repaired" : ""}`;
  return [
    h("div", {}, code(name), aside(`${sizeText(file.size)}${isRepaired ? ", as repaired" : ""} · `, digest(`sha256:${file.sha256}`))),
    seesEvidence && h("button", { type: "button", class: "button small", "aria-label": label, onclick }, icon("download"), "Download"),
    fault,
  ];
}

/** @param {Dossier} dossier @param {Page} page */
export function artifactsSection(dossier, page) {
  const given = dossier.shown.exit_evidence?.artifacts ?? {};
  const repaired = Object.entries(dossier.evidence.value?.repaired_artifacts ?? {}).filter(([name, file]) => given[name]?.sha256 !== file.sha256);
  const all = [
    ...Object.entries(given).map(([name, file]) => ({ name, file, isRepaired: false })),
    ...repaired.map(([name, file]) => ({ name, file, isRepaired: true })),
  ];
  if (all.length === 0) return null;
  return section("Artifacts", null, list("handoff-artifacts", all, (artifact) => artifactRow(page, dossier, artifact), 10));
}

/** @param {Dossier} dossier */
export function factsSection({ evidence, brief }) {
  const facts = Object.entries(evidence.value?.facts ?? {});
  if (facts.length === 0) return null;
  const rows = list("handoff-rows", facts, ([name, value]) => {
    const rule = brief.value?.facts.find((/** @type {any} */ item) => item.fact === name);
    const remark = value.exists === false ? "does not exist" : value.error && "has an error";
    return [fold([code(name), h("span", { class: "handoff-aside" }, [rule?.kind, remark, rule?.description].filter(Boolean).join(" · "))], () => markedJson(value))];
  });
  return section("Facts", "As the last check saw them", rows);
}
