/**
 * The decisions that a handoff takes.
 * @param {any} page
 * @param {any} handoff
 * @param {(handoff: any) => void} onChange
 */
export function decisionBar(page, handoff, onChange) {
  void [page, handoff, onChange];
  return document.createElement("section");
}
