name: patch
from: builder
to: reviewer
subject: [size, run]
facts:
  change: {kind: patch, artifact: patch, workspace: repositories, dir: "${subject.size}"}
entry:
  - id: counted
    expr: >-
      facts.change.applies &&
      size(facts.change.files) * 100 == int(subject.size)
