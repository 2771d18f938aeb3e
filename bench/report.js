// Results as Markdown.
import { execFileSync } from "node:child_process";
import os from "node:os";
import { BINARY } from "./handgate.js";
import { peerVersions } from "./peers/contenders.js";
import { WORK_FOLDER } from "./processes.js";
import { formatNumber } from "./result.js";

/** @param {string} command for the shell, in which $1 is Handgate and $2 the folder of the stores */
const ask = (command) => execFileSync("sh", ["-c", `${command} 2>/dev/null || echo unknown`, "sh", BINARY, WORK_FOLDER], { encoding: "utf8" }).trim();

/** The hardware and the versions. @returns {Record<string, string>} */
export function describeMachine() {
  return {
    Processor: `${os.availableParallelism()} cores of ${os.cpus()[0].model}, shared with the load generator`,
    Memory: `${(os.totalmem() / 2 ** 30).toFixed(0)} GiB`,
    "File system": ask('findmnt --noheadings --first-only --output FSTYPE --target "$2"'),
    System: `${ask('. /etc/os-release && echo "$PRETTY_NAME"')}, Linux ${os.release()}`,
    Handgate: ask('"$1" --version').replace("handgate ", ""),
    ...peerVersions,
    SQLite: ask("pkg-config --modversion sqlite3"),
    Node: process.versions.node,
    wrk: ask("wrk --version | grep -oP '^wrk \\K\\S+'"),
  };
}

/** @param {import("./result.js").Table} table */
function formatTable({ columns, rows }) {
  const rule = rows[0].map((cell) => (typeof cell === "number" ? "--:" : "---"));
  const cells = rows.map((row) => row.map((cell) => (typeof cell === "number" ? formatNumber(cell) : cell)));
  return [columns, rule, ...cells].map((row) => `| ${row.join(" | ")} |`).join("\n");
}

/** @param {import("./result.js").Result} result */
export const formatResult = ({ title, method, tables }) => [`## ${title}`, method, ...tables.map(formatTable)].join("\n\n");

/** @param {string} part @param {string} reason */
export const formatFailure = (part, reason) => `## ${part}: FAILED\n\n${reason.replace(/^/gm, "    ")}`;

/** @param {import("./result.js").Goal[]} goals */
export function formatGoals(goals) {
  const rows = goals.map(({ name, value, unit, side, bound, isMet }) => [name, formatNumber(value) + unit, `${side} ${bound}${unit}`, isMet ? "met" : "**missed**"]);
  return `## Goals\n\n${formatTable({ columns: ["Measure", "Found", "Goal", "Result"], rows })}`;
}

/** @param {Record<string, string>} machine */
export const formatMachine = (machine) => `## Hardware and versions\n\n${formatTable({ columns: ["What", "Which"], rows: Object.entries(machine) })}`;
