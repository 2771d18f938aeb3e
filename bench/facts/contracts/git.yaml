name: git
from: builder
to: reviewer
subject: [size, run]
facts:
  tree: {kind: git, workspace: repositories, dir: "${subject.size}"}
entry:
  - id: counted
    expr: >-
      size(facts.tree.changed) * 100 == int(subject.size) &&
      size(facts.tree.untracked) == 0
