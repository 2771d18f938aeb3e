// SQL on a database file, through Python, since Node 18 has no SQLite.
import { execFileSync } from "node:child_process";

/** @param {string} file @param {"ro" | "rw"} mode @param {string} python a statement, with the connection `db` @param {string} sql */
function run(file, mode, python, sql) {
  const script = `import sqlite3, sys; db = sqlite3.connect(sys.argv[1], uri=True); sql = sys.stdin.read(); ${python}`;
  return execFileSync("python3", ["-c", script, `file:${file}?mode=${mode}`], { input: sql, encoding: "utf8" }).trim();
}

/** The first value that a query gives. @type {(file: string, sql: string) => string} */
export const selectValue = (file, sql) => run(file, "ro", "print(db.execute(sql).fetchone()[0])", sql);

/** @type {(file: string, sql: string) => string} */
export const runScript = (file, sql) => run(file, "rw", "db.executescript(sql)", sql);
