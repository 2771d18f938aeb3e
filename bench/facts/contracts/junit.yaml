name: junit
from: builder
to: reviewer
subject: [size, run]
facts:
  report: {kind: artifact, name: junit, as: junit}
entry:
  - id: counted
    expr: >-
      facts.report.tests == int(subject.size) &&
      facts.report.failed * 100 == int(subject.size) && facts.report.skipped * 100 == int(subject.size)
