name: ci-to-deploy
description: Which GitHub Actions run lets a commit be deployed. The evidence is a workflow run.
from: ci
to: deployer
subject: [repo, sha]

completion:
  - id: green
    expr: evidence.conclusion == "success"

entry:
  - id: shape
    schema:
      type: object
      required: [run_number]
      properties:
        run_number: {type: integer}

  - id: our-repository
    description: An organisation's webhook reports on all its repositories, forks among them.
    expr: subject.repo == "example/shop"

  - id: not-a-fork
    description: Anyone can call a branch of their fork main.
    expr: evidence.head_repository.id == evidence.repository.id

  - id: pushed
    description: A pull request's run has tested code that is not merged.
    expr: evidence.event == "push"

  - id: main-branch
    expr: evidence.head_branch == "main"

  - id: right-workflow
    description: By its file, since two workflows may have one name.
    expr: evidence.path == ".github/workflows/ci.yml"

  - id: this-commit
    expr: evidence.head_sha == subject.sha

admission:
  deliver: [/head_sha, /run_number, /html_url]
  resources: ["deploy/${subject.repo}"]
  # A re-run keeps its number. Its times are new, and would put an old commit ahead.
  order_by: evidence.run_number
  lease: 10m

limits:
  max_attempts: 10   # each re-run is one
