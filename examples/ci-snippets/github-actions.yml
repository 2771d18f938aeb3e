# Copy this to .github/workflows/, and put your own commands for ./run-tests and ./deploy.
name: Test and deploy

on:
  push:
    branches: [main]
  workflow_dispatch:

permissions:
  contents: read

# Values reach the shell as variables only: an expression inside `run` would become code.
env:
  HANDGATE_URL: ${{ vars.HANDGATE_URL }}

jobs:
  test:
    runs-on: ubuntu-latest
    outputs:
      handoff: ${{ steps.submit.outputs.handoff }}
    steps:
      - uses: actions/checkout@v4

      - name: Run the tests
        run: |
          : >report.xml
          code=0
          ./run-tests --junit report.xml || code=$?
          jq -n --arg ref "$GITHUB_REF" --argjson run "$GITHUB_RUN_NUMBER" --argjson code "$code" \
            '{ref: $ref, run: $run, exit_code: $code}' >evidence.json

      - name: Submit to Handgate
        id: submit
        env:
          HANDGATE_KEY: ${{ secrets.HANDGATE_CI_KEY }}
        run: |
          # The reply holds the token, so it is neither printed nor kept.
          reply=$(mktemp)
          trap 'rm -f "$reply"' EXIT
          status=$(printf 'Authorization: Bearer %s\n' "$HANDGATE_KEY" |
            curl -sS -H @- -o "$reply" -w '%{http_code}' --max-time 60 --retry 5 --retry-all-errors \
              -H "Idempotency-Key: submit-$GITHUB_RUN_ID-$GITHUB_RUN_ATTEMPT" \
              --form-string contract=tests-to-deploy \
              --form-string "subject.repo=$GITHUB_REPOSITORY" --form-string "subject.sha=$GITHUB_SHA" \
              -F evidence=@evidence.json -F junit=@report.xml "$HANDGATE_URL/v1/handoffs")
          # Only 201 is a pass: 202 waits for a check or a person.
          if [ "$status" != 201 ]; then
            echo "Handgate did not clear this commit (HTTP $status)"
            # Feedback quotes the job's own text, which the runner must not take for commands.
            echo "::stop-commands::$(basename "$reply")"
            jq -r '.state // .code, .next.feedback // .detail // empty' "$reply"
            exit 1
          fi
          jq -r '"handoff=" + .id' "$reply" >>"$GITHUB_OUTPUT"

  deploy:
    needs: test
    runs-on: ubuntu-latest
    environment: production
    concurrency: production
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v4

      - name: Redeem, deploy and finish
        env:
          HANDGATE_KEY: ${{ secrets.HANDGATE_DEPLOY_KEY }}
          HANDOFF: ${{ needs.test.outputs.handoff }}
        run: |
          reply=$(mktemp) token=$(mktemp)
          trap 'rm -f "$reply" "$token"' EXIT
          # call STEP STATUS PATH [CURL_ARGUMENT]...: ends the job unless the answer has that status.
          call() {
            step=$1 wanted=$2 path=$3
            shift 3
            status=$(printf 'Authorization: Bearer %s\n' "$HANDGATE_KEY" |
              curl -sS -H @- -o "$reply" -w '%{http_code}' --max-time 60 --retry 5 --retry-all-errors \
                -H "Idempotency-Key: $step-$GITHUB_RUN_ID-$GITHUB_RUN_ATTEMPT" "$@" "$HANDGATE_URL$path")
            if [ "$status" != "$wanted" ]; then
              echo "Handgate refused to $step (HTTP $status)"
              jq -c '{code, detail}' "$reply"
              exit 1
            fi
          }

          call fetch 200 "/v1/handoffs/$HANDOFF/token"
          jq -j .token "$reply" >"$token"
          call redeem 201 /v1/admissions -F "token=<$token" --form-string contract=tests-to-deploy \
            --form-string "subject.repo=$GITHUB_REPOSITORY" --form-string "subject.sha=$GITHUB_SHA"
          admission=$(jq -r .id "$reply")

          outcome='done'
          HANDGATE_FENCE=$(jq -r .fence "$reply") ./deploy "$GITHUB_SHA" || outcome=failed
          call finish 200 "/v1/admissions/$admission/finish" -d "outcome=$outcome"
          [ "$outcome" != failed ]
