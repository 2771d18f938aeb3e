// Tab is pressed in the real shells, and the manual page is read by mandoc.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { binary, handgate, run, temporaryFolder } from "../harness/index.js";

const packaging = fileURLToPath(new URL("../../packaging", import.meta.url));

// What is typed, and the line after Tab.
const LINES = [
  ["subm", "submit"],
  ["--vers", "--version"],
  ["ke", "keys"],
  ["keys rot", "keys rotate-signing"],
  ["help ledger ve", "help ledger verify"],
  ["keys create ci --rig", "keys create ci --right"],
  ["serve --max-conn", "serve --max-connections"],
  ["serve --config rev", "serve --config review.yaml"],
  ["serve --config=rev", "serve --config=review.yaml"],
  ["check rev", "check review.yaml"],
  ["check --json -- rev", "check --json -- review.yaml"],
  ["check --artifact junit=rev", "check --artifact junit=review.yaml"],
  ["check --workspace app=re", "check --workspace app=reports/"],
  ["lint a b rev", "lint a b review.yaml"],
  ["submit --subject 'a b' name rev", "submit --subject a b name review.yaml"],
  ["check --param a=b:c name rev", "check --param a=b:c name review.yaml"],
  ["submit --subject s rev", "submit --subject s rev"],
  ["submit name --subject rev", "submit name --subject rev"],
  ["exec --claim deployer -- deploy-ev", "exec --claim deployer -- deploy-everything"],
  ["exec -- cat rev", "exec -- cat review.yaml"],
  ["nonsense rev", "nonsense rev"],
];

function place(t) {
  const cwd = temporaryFolder(t);
  fs.mkdirSync(`${cwd}/reports`);
  fs.mkdirSync(`${cwd}/bin`);
  fs.writeFileSync(`${cwd}/review.yaml`, "");
  fs.writeFileSync(`${cwd}/bin/deploy-everything`, "", { mode: 0o755 });
  fs.symlinkSync(path.resolve(binary), `${cwd}/bin/handgate`);
  return { cwd, env: { HOME: cwd, TERM: "dumb", PATH: `${cwd}/bin:${process.env.PATH}`, SHELL: "/bin/sh" } };
}

// After Tab, Ctrl-A goes to the line's start, where it is made into a command that records it.
async function typeInto(t, shell, setup) {
  const options = place(t);
  const keys = LINES.map(([typed]) => `handgate ${typed}\t\x01echo >>lines \n`);
  fs.writeFileSync(`${options.cwd}/keys`, `${setup}\n${keys.join("")}exit\n`);
  await run("sh", ["-c", `script -qc '${shell}' /dev/null <keys`], options);
  const lines = fs.readFileSync(`${options.cwd}/lines`, "utf8").trimEnd().split("\n");
  assert.deepEqual(
    lines,
    LINES.map(([, line]) => `handgate ${line}`),
  );
}

const bash = `source '${packaging}/completion/handgate.bash'`;
test("bash completes", (t) => typeInto(t, "bash --norc -i", bash));

test("bash completes with bash-completion loaded", (t) =>
  typeInto(t, "bash --norc -i", `source /usr/share/bash-completion/bash_completion; ${bash}`));

test("zsh completes", (t) =>
  typeInto(
    t,
    "zsh -fi",
    `bindkey -e; setopt no_auto_remove_slash; fpath+='${packaging}/completion'; autoload compinit; compinit -uD`,
  ));

test("fish completes", async (t) => {
  const script = `source '${packaging}/completion/handgate.fish'
    for line in $argv; echo (complete --do-complete "handgate $line" | cut -f1); end`;
  const { stdout, stderr } = await run("fish", ["-Nc", script, "--", ...LINES.map(([typed]) => typed)], place(t));
  assert.equal(stderr, "");
  const offers = LINES.map(([typed, line]) => (typed === line ? "" : line.split(" ").at(-1)));
  assert.deepEqual(stdout.split("\n").slice(0, -1), offers);
});

test("completion and the manual page have every command's options, as --help has them", async (t) => {
  const page = `${temporaryFolder(t)}/handgate.1`;
  const fields = { commands: (await handgate(["--manual"])).stdout.trimEnd(), date: "2026-01-01" };
  const template = fs.readFileSync(`${packaging}/handgate.1.in`, "utf8");
  fs.writeFileSync(
    page,
    template.replace(/@(\w+)@/g, (_, name) => fields[name] ?? name),
  );
  assert.deepEqual(await run("mandoc", ["-Tlint", page]), { status: 0, stdout: "", stderr: "" });
  const text = (await run("mandoc", ["-Tascii", page])).stdout.replace(/.[\b]/g, "");
  const sections = text.split(/^ {3}handgate /m);

  const list = (await handgate(["--help"])).stdout;
  const names = [...list.matchAll(/^ {2}([a-z]+(?: [a-z-]+)?) +[A-Z]/gm)].map((match) => match[1]);
  assert.ok(names.includes("serve") && names.includes("keys rotate-signing"), list);
  for (const name of names) {
    const words = name.split(" ");
    const options = (await handgate([...words, "--help"])).stdout.match(/(?<=^ {2})--[a-z-]+/gm);
    const offered = (await handgate(["--complete", ...words, "--"])).stdout.match(/^--[a-z-]+/gm);
    assert.deepEqual(offered, [...options, "--help"]);
    const section = sections.find((part) => part.startsWith(`${name} [`));
    assert.deepEqual(section.match(/(?<=\n\n {7})--[a-z-]+/g), options, name);
  }
});
