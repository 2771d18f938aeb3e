// `#/contracts` and `#/contracts/NAME`.
import { renderContract } from "./contract.js";
import { renderList } from "./list.js";

/** @param {import("../lib/page.js").Page} page */
export async function render(page) {
  const [name] = page.params;
  await (name === undefined ? renderList(page) : renderContract(page, name));
}
