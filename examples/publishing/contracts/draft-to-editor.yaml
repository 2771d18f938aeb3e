name: draft-to-editor
description: What an editor needs from a writer.
from: writer
to: editor
upstream: [research-to-writer]

entry:
  - id: shape
    schema:
      type: object
      required: [text, citations]
      properties:
        text: {type: string, minLength: 1}
        citations: {type: array, minItems: 1, items: {type: string}}

  - id: cited-from-research
    description: The writer cites only what the admitted research found.
    expr: >
      evidence.citations.all(c,
        upstream["research-to-writer"].evidence.findings.exists(f, c in f.sources))
    hint: Cite only the sources of the findings that you were given.

# A writer and an editor who never agree go to a person.
limits: {max_rounds: 3}
