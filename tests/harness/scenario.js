// Runs scenario files against a real server.
import fs from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { Clock } from "./clock.js";
import { projectPath } from "./files.js";
import { checkAssertion, Variables } from "./scenario-assertions.js";
import { parseScenario } from "./scenario-parser.js";
import { expectStatus, startServer } from "./server.js";

/** What each step takes on a simulated clock, so that ids keep the order in which they were made. */
const STEP_SECONDS = 0.01;

const readFile = (name) => fs.readFileSync(projectPath(name), "utf8");

function formField(text) {
  const [, name, value] = text.match(/^([^=]+)=(.*)$/);
  return value.startsWith("@") ? [name, readFile(value.slice(1)), "upload"] : [name, value];
}

/** The headers, and the body or form, that a `>` and its lines describe. */
function requestContent({ inline, lines }, variables) {
  const content = { headers: {} };
  const body = [];
  for (const raw of [...(inline ? [inline] : []), ...lines.map((line) => line.text)]) {
    const text = variables.fill(raw);
    const header = text.match(/^-H ([\w-]+): (.*)$/);
    if (header) content.headers[header[1].toLowerCase()] = header[2];
    else if (text.startsWith("-F ")) (content.form ??= []).push(formField(text.slice(3)));
    else body.push(text.replace(/(?<=^| )@([\w./-]+)/g, (_, name) => readFile(name)));
  }
  if (body.length > 0) content.body = body.join("\n");
  return content;
}

/** Runs `action`. Its error gets the place in the scenario, which a stack trace would not show. */
async function at(place, action) {
  try {
    return await action();
  } catch (error) {
    if (error.place) throw error;
    throw Object.assign(new Error(`${place}: ${error.message}`), { place });
  }
}

const ACTIONS = {
  async send(step, { server, variables, key }) {
    const target = variables.fill(step.target, encodeURIComponent);
    const reply = await server.request(step.method, target, { key, ...requestContent(step, variables) });
    const { status, code, assertions } = step.expected;
    expectStatus(reply, Number(status), code);
    for (const assertion of assertions) {
      await at(assertion.place, () => checkAssertion(assertion, reply, variables));
    }
  },

  contract({ file, lines }, { server }) {
    return server.publish(file ? readFile(file) : lines.map((line) => line.text).join("\n"));
  },

  async key({ name, roles, rights }, { server, keys }) {
    keys.set(name, await server.makeKey({ name, roles: roles?.split(","), rights: rights?.split(",") }));
  },

  async as({ name }, run) {
    if (name.startsWith("$")) run.keys.set(name, run.variables.get(name.slice(1)));
    if (!run.keys.has(name)) await ACTIONS.key({ name, roles: name }, run);
    run.key = run.keys.get(name);
  },

  let({ name, seconds }, { variables, clock }) {
    variables.set(name, new Date((clock?.now ?? Date.now()) + seconds * 1000).toISOString());
  },

  async wait({ name }, { variables, clock }) {
    const time = new Date(variables.get(name)).getTime();
    if (Number.isNaN(time)) throw new Error(`$${name} is not a time`);
    if (clock) return clock.advance(Math.max(0, time - clock.now) / 1000);
    while (Date.now() <= time) await sleep(time - Date.now() + 1);
  },

  crash: (_, { server }) => server.crash(),
  restart: ({ args }, { server }) => server.restart({ args: args?.split(" ") }),
};

const REACHES_SERVER = new Set(["send", "contract", "key"]);

/** With `crashing`, the server gets kill -9 and a new start after every step that reached it. `store` is startServer()'s. */
export async function runScenario(t, source, name, { crashing = false, store } = {}) {
  const steps = parseScenario(source, name);
  const clock = steps[0].kind === "clock" ? new Clock(t) : null;
  const server = await startServer(t, { store, env: clock?.environment });
  const keys = new Map([
    ["admin", server.adminKey],
    ["nobody", undefined],
  ]);
  const run = { server, clock, keys, key: undefined, variables: new Variables() };
  for (const step of steps.slice(clock ? 1 : 0)) {
    clock?.advance(STEP_SECONDS);
    const keyCount = keys.size;
    await at(step.place, async () => {
      await ACTIONS[step.kind](step, run);
      if (crashing && (REACHES_SERVER.has(step.kind) || keys.size > keyCount)) await server.crash();
    });
  }
}
