// The indented lines under a scenario's `<`.
import assert from "node:assert/strict";

/** A JSON Pointer in which `*` stands for every member, and gives a list. */
function select(value, [step, ...rest]) {
  if (step === undefined) return value;
  if (value === null || typeof value !== "object") return undefined;
  if (step === "*") return Object.values(value).map((member) => select(member, rest));
  const name = step.replaceAll("~1", "/").replaceAll("~0", "~");
  return Object.hasOwn(value, name) ? select(value[name], rest) : undefined;
}

function find(reply, of) {
  if (of === "body" || of === "text") return reply[of];
  if (of.startsWith("header ")) return reply.headers[of.slice("header ".length).toLowerCase()];
  return select(reply.body, of.split("/").slice(1));
}

const show = JSON.stringify;

const OPERATORS = {
  "==": (found, wanted) => assert.deepEqual(found, wanted, `found ${show(found)}, expected ${show(wanted)}`),
  "!=": (found, wanted) => assert.notDeepEqual(found, wanted, `found ${show(found)}, expected something else`),
  contains: (found, wanted) => assert.ok(found.includes(wanted), `${show(found)} lacks ${show(wanted)}`),
  lacks: (found, wanted) => assert.ok(!found.includes(wanted), `${show(found)} contains ${show(wanted)}`),
  length: (found, wanted) => assert.equal(found.length, wanted, `${show(found)} has not the length ${wanted}`),
};

/** Throws unless the assertion holds of `reply`. Only `absent` accepts a value that is not there. */
export function checkAssertion({ of, operator, operand }, reply, variables) {
  const found = find(reply, of);
  if (operator === "absent") return assert.equal(found, undefined, `${of} is ${show(found)}, not absent`);
  assert.notEqual(found, undefined, `${of} is absent`);
  if (operator === "->") return variables.set(operand.slice(1), found);
  const wanted = /^\$[a-z_]+$/.test(operand) ? variables.get(operand.slice(1)) : JSON.parse(variables.fill(operand));
  OPERATORS[operator](found, wanted);
}

export class Variables {
  #values = new Map();

  set(name, value) {
    this.#values.set(name, value);
  }

  get(name) {
    assert.ok(this.#values.has(name), `$${name} has not been set`);
    return this.#values.get(name);
  }

  /** Replaces each $name: a string by its text, any other value by its JSON. */
  fill(text, encode = (value) => value) {
    return text.replace(/\$([a-z_]+)/g, (_, name) => {
      const value = this.get(name);
      return encode(typeof value === "string" ? value : show(value));
    });
  }
}
