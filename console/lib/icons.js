// Line icons on a 16 × 16 grid.
import { svg } from "./dom.js";

const RING = "M8 1.75a6.25 6.25 0 1 0 0 12.5a6.25 6.25 0 1 0 0-12.5";

/** @type {Record<string, string>} */
const PATHS = {
  check: "M3 8.5l3.25 3.25L13 4.75",
  cross: "M4 4l8 8M12 4l-8 8",
  dash: "M4.5 8h7",
  passed: `${RING}M5.25 8.25l2 2 3.5-4`,
  failed: `${RING}M5.9 5.9l4.2 4.2M10.1 5.9l-4.2 4.2`,
  circle: RING,
  clock: `${RING}M8 4.75V8l2.25 1.5`,
  ban: `${RING}M3.6 3.6l8.8 8.8`,
  play: `${RING}M6.75 5.75v4.5L10.25 8z`,
  info: `${RING}M8 7.5V11M8 5v.01`,
  question: `${RING}M6.25 6.4a1.75 1.75 0 1 1 2.6 1.5C8.3 8.2 8 8.5 8 9M8 11.25v.01`,
  alert: "M8 2l6.5 11.5h-13zM8 6.5v3M8 11.5v.01",
  person: "M8 2.25a2.75 2.75 0 1 0 0 5.5a2.75 2.75 0 1 0 0-5.5M2.75 14c.4-2.6 2.4-4 5.25-4s4.85 1.4 5.25 4",
  wrench: "M13.75 5.25a3.75 3.75 0 0 1-5 3.75l-4.25 4.4a1.35 1.35 0 0 1-1.9-1.9L7 7.25a3.75 3.75 0 0 1 3.75-5L9 4.5l.5 2 2 .5z",
  flag: "M3.5 14V2.5M3.5 3h9l-2 3 2 3h-9",
  skip: "M3 4l4 4-4 4M8.5 4l4 4-4 4",
  refresh: "M13.5 8a5.5 5.5 0 1 1-1.75-4M12.25 1.5v2.75H9.5",
  undo: "M5.5 3L2.5 6l3 3M2.5 6H10a3.5 3.5 0 0 1 0 7H7",
  "chevron-right": "M6 3.5L10.5 8 6 12.5",
  "chevron-left": "M10 3.5L5.5 8l4.5 4.5",
  "chevron-down": "M3.5 6L8 10.5 12.5 6",
  search: "M7 2.25a4.75 4.75 0 1 0 0 9.5a4.75 4.75 0 1 0 0-9.5M10.5 10.5L14 14",
  copy: "M5.5 5.5h8v8h-8zM10.5 3.5v-1h-8v8h1",
  download: "M8 2v8M4.75 7L8 10.25 11.25 7M2.5 13.5h11",
  upload: "M8 10.5v-8M4.75 5.5L8 2.25l3.25 3.25M2.5 13.5h11",
  eye: "M1.5 8C3 5 5.25 3.5 8 3.5S13 5 14.5 8C13 11 10.75 12.5 8 12.5S3 11 1.5 8zM8 6.25a1.75 1.75 0 1 0 0 3.5a1.75 1.75 0 1 0 0-3.5",
  quote: "M2.5 3h11v8H7.5l-3 2.5V11h-2z",
  file: "M3.5 1.75H9l3.5 3.5v9h-9zM9 1.75v3.5h3.5",
  lock: "M3.5 7h9v6.75h-9zM5.5 7V4.75a2.5 2.5 0 0 1 5 0V7",
  key: "M5 8a3 3 0 1 0 0 6a3 3 0 1 0 0-6M7.25 8.75L13.5 2.5M11.25 4.75l2 2",
  inbox: "M2 9l2-6h8l2 6v4H2zM2 9h3.5l1 1.75h3l1-1.75H14",
  sun: "M8 5.25a2.75 2.75 0 1 0 0 5.5a2.75 2.75 0 1 0 0-5.5M8 1.25v1.5M8 13.25v1.5M1.25 8h1.5M13.25 8h1.5M3.25 3.25l1 1M11.75 11.75l1 1M3.25 12.75l1-1M11.75 4.25l1-1",
  moon: "M13.75 9.5A6 6 0 1 1 6.5 2.25a5.25 5.25 0 0 0 7.25 7.25z",
  screen: "M2 3h12v8H2zM5.5 13.75h5M8 11v2.75",
  gate: "M3 2.5v11M13 2.5v11M5.5 8h5M8.5 5.75L10.75 8 8.5 10.25",
};

/**
 * An icon that screen readers skip: put its meaning beside it in words.
 * @param {string} name
 */
export function icon(name) {
  if (!Object.hasOwn(PATHS, name)) throw new Error(`there is no icon named ${name}`);
  return svg("svg", { class: "icon", viewBox: "0 0 16 16", "aria-hidden": true }, svg("path", { d: PATHS[name] }));
}
