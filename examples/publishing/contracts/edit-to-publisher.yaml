name: edit-to-publisher
description: What may go on the site.
from: editor
to: publisher
upstream: [draft-to-editor]

entry:
  - id: shape
    schema:
      type: object
      required: [verdict, notes, text, citations]
      properties:
        verdict: {enum: [accept, revise]}
        notes: {type: string}
        text: {type: string, minLength: 1}
        citations: {type: array, items: {type: string}}

  - id: accepted
    description: The editor accepts the draft.
    expr: evidence.verdict == "accept"
    hint: ${evidence.notes}
    return_to: writer

  - id: cited-from-research
    description: Editing added no source of its own.
    expr: >
      evidence.citations.all(c,
        upstream["research-to-writer"].evidence.findings.exists(f, c in f.sources))

admission:
  deliver: [/text, /citations]
  approvals: 1
  approvers: site-owner
  resources: [site]
  lease: 10m
