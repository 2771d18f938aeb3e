# Takes the libraries for YAML, XML, Markdown and patterns through one check.
name: deploy
from: builder
to: deployer
facts:
  tests: {kind: artifact, name: junit, as: junit}
  plan: {kind: artifact, name: plan, as: yaml}
  notes: {kind: artifact, name: notes, as: markdown}
completion:
  - id: tests-pass
    expr: facts.tests.executed == 2 && facts.tests.failed == 0
entry:
  - id: shape
    schema:
      type: object
      required: [ticket, count]
      properties:
        ticket: {type: string, pattern: "^[A-Z]+-[0-9]+$"}
        count: {type: integer}
  - id: no-secret
    expr: "!evidence.ticket.matches('SE+CRET')"
  - id: planned
    expr: facts.plan.value.steps.size() == 2 && facts.notes.title == "Notes" && facts.notes.links.size() == 1
repairs:
  - {id: numbers, for: shape, kind: coerce}
