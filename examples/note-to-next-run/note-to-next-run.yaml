name: note-to-next-run
description: An agent that stops leaves a note from which its next run can go on.
from: agent
to: agent
subject: [initiative]

facts:
  note: {kind: file, workspace: repo, path: "docs/${subject.initiative}/handoff.md", as: markdown}
  # Not pinned: work may go on between two runs. The successor is told of it, and is not refused.
  tree: {kind: git, workspace: repo, since: "${facts.note.frontmatter.stopped_at}", pin: false}

entry:
  - id: written
    expr: facts.note.exists && has(facts.note.frontmatter)
    hint: Write docs/${subject.initiative}/handoff.md, with YAML frontmatter.

  - id: frontmatter
    when: has(facts.note.frontmatter)
    of: facts.note.frontmatter
    schema:
      type: object
      required: [initiative, stopped_at, station, phase, by]
      additionalProperties: false
      properties:
        initiative: {type: string}
        stopped_at: {type: string, format: date-time, pattern: "Z$"}
        station: {enum: [scope, research, phase-prd, publish, run-and-sync, phase-review]}
        phase: {type: [integer, string], pattern: '\S'}
        by: {enum: [agent, user]}
  - id: own-folder
    when: has(facts.note.frontmatter) && has(facts.note.frontmatter.initiative)
    expr: facts.note.frontmatter.initiative == subject.initiative

  - id: sections
    when: has(facts.note.sections)
    expr: >-
      facts.note.sections.filter(s, s.level == 2).map(s, s.heading) ==
      ["Stopped at", "Done this session", "In flight", "Waiting on a human", "Next action", "Uncommitted", "Watch out"]
    hint: >-
      The "##" headings must be, in this order: Stopped at, Done this session, In flight, Waiting on a human,
      Next action, Uncommitted, Watch out. The note has:
      ${facts.note.sections.filter(s, s.level == 2).map(s, s.heading + " (line " + string(s.line) + ")").join(", ")}.
  - id: none-empty
    when: has(facts.note.sections)
    expr: facts.note.sections.all(s, s.text != "")
    hint: A section with nothing to say holds "None.".

  - id: history-readable
    description: The successor is told what changed since the stop
    when: has(facts.note.frontmatter) && has(facts.note.frontmatter.stopped_at)
    expr: facts.tree.descends

admission:
  ttl: 30d
  facts: [note, tree]
