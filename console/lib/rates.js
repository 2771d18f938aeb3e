// The three rates of GET /v1/stats, and how one is written.

/** @typedef {{passed: number, total: number}} Rate */
/** @typedef {"worker_success" | "handoff_success" | "repair_success"} RateName */

/** @type {{name: RateName, seam: string, title: string, counts: string}[]} */
export const RATES = [
  { name: "worker_success", seam: "Worker", title: "Worker success", counts: "first attempts did their own job" },
  { name: "handoff_success", seam: "Boundary", title: "Handoff success", counts: "first attempts met the boundary as given" },
  { name: "repair_success", seam: "Repair", title: "Repair success", counts: "repairs bridged the gap" },
];

/**
 * Never rounds a failure away to 100%, nor a success to 0%.
 * @param {Rate} rate
 */
export function percent({ passed, total }) {
  if (total === 0) return "–";
  const rounded = Math.round((100 * passed) / total);
  return `${Math.min(Math.max(rounded, passed > 0 ? 1 : 0), passed < total ? 99 : 100)}%`;
}

/** Such as "3 of 1,200". @param {Rate} rate */
export const counted = ({ passed, total }) => `${passed.toLocaleString("en")} of ${total.toLocaleString("en")}`;
