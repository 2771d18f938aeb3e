// Reads scenario files. tests/scenarios/README.md describes the format.

/** The forms of a line at the left margin. Those with `block` take the indented lines that follow. */
const DIRECTIVES = [
  { kind: "send", form: /^> (?<method>[A-Z]+) (?<target>\/\S*)(?: +(?<inline>.+))?$/, block: true },
  { kind: "expect", form: /^< (?<status>\d{3})(?: (?<code>[a-z_]+))?$/, block: true },
  { kind: "contract", form: /^contract$/, block: true },
  { kind: "contract", form: /^contract @(?<file>\S+)$/ },
  { kind: "key", form: /^key (?<name>[\w-]+)(?: roles=(?<roles>\S+))?(?: rights=(?<rights>\S+))?$/ },
  { kind: "as", form: /^as (?<name>\$?[\w-]+)$/ },
  { kind: "clock", form: /^simulate the clock$/ },
  { kind: "let", form: /^let \$(?<name>[a-z_]+) = now \+ (?<seconds>\d+)s$/ },
  { kind: "wait", form: /^wait until \$(?<name>[a-z_]+)$/ },
  { kind: "crash", form: /^crash$/ },
  { kind: "restart", form: /^restart(?: (?<args>--.+))?$/ },
];

const ASSERTION =
  /^(?<of>\/\S*|body|text|header \S+) +(?:(?<bare>absent)|(?<operator>==|!=|->|contains|lacks|length) +(?<operand>.+))$/;

function parseAssertion({ text, place }) {
  const match = text.trim().match(ASSERTION);
  if (!match) throw new Error(`${place}: unknown assertion: ${text.trim()}`);
  const { of, bare, operator, operand } = match.groups;
  if (operator === "->" && !/^\$[a-z_]+$/.test(operand)) throw new Error(`${place}: -> needs a $name`);
  return { of, operator: bare ?? operator, operand, place };
}

function parseDirective(text, place) {
  const directive = DIRECTIVES.find(({ form }) => form.test(text));
  if (!directive) throw new Error(`${place}: unknown directive: ${text}`);
  return { kind: directive.kind, ...text.match(directive.form).groups, lines: directive.block ? [] : null, place };
}

/** A request that nothing checks would assert nothing, so `>` and `<` only come in pairs. */
function pairUp(steps, name) {
  steps.forEach((step, i) => {
    if (step.kind === "send" && steps[i + 1]?.kind !== "expect") throw new Error(`${step.place}: no < follows this >`);
    if (step.kind === "clock" && i > 0) throw new Error(`${step.place}: this must be the first step`);
    if (step.kind !== "expect") return;
    if (steps[i - 1]?.kind !== "send") throw new Error(`${step.place}: no > comes before this <`);
    steps[i - 1].expected = { ...step, assertions: step.lines.map(parseAssertion) };
  });
  if (!steps.some((step) => step.kind === "send")) throw new Error(`${name}: the scenario sends nothing`);
  return steps.filter((step) => step.kind !== "expect");
}

/** The steps of a scenario. An error starts with `name` and the line. */
export function parseScenario(source, name) {
  const steps = [];
  source.split("\n").forEach((text, index) => {
    const place = `${name}:${index + 1}`;
    if (/^\s*(#|$)/.test(text)) return;
    if (!text.startsWith("  ")) steps.push(parseDirective(text.trimEnd(), place));
    else if (steps.at(-1)?.lines) steps.at(-1).lines.push({ text: text.slice(2), place });
    else throw new Error(`${place}: an indented line does not belong here`);
  });
  return pairUp(steps, name);
}
