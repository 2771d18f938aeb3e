# Copy this to .gitlab-ci.yml, and put your own commands for ./run-tests and ./deploy.
# The jobs' image needs a POSIX shell, curl 7.71 or later, and jq.
workflow:
  rules:
    - if: $CI_COMMIT_BRANCH == "main"
    - if: $CI_PIPELINE_SOURCE == "web"

test:
  stage: test
  script:
    - |
      : >report.xml
      code=0
      ./run-tests --junit report.xml || code=$?
      jq -n --arg branch "${CI_COMMIT_BRANCH:-}" --argjson run "$CI_PIPELINE_IID" --argjson code "$code" \
        '{ref: ("refs/heads/" + $branch), run: $run, exit_code: $code}' >evidence.json
    - |
      # The reply holds the token, so it is neither printed nor kept.
      reply=$(mktemp)
      trap 'rm -f "$reply"' EXIT
      status=$(printf 'Authorization: Bearer %s\n' "$HANDGATE_CI_KEY" |
        curl -sS -H @- -o "$reply" -w '%{http_code}' --max-time 60 --retry 5 --retry-all-errors \
          -H "Idempotency-Key: submit-$CI_JOB_ID" \
          --form-string contract=tests-to-deploy \
          --form-string "subject.repo=$CI_PROJECT_PATH" --form-string "subject.sha=$CI_COMMIT_SHA" \
          -F evidence=@evidence.json -F junit=@report.xml "$HANDGATE_URL/v1/handoffs")
      # Only 201 is a pass: 202 waits for a check or a person.
      if [ "$status" != 201 ]; then
        echo "Handgate did not clear this commit (HTTP $status)"
        jq -r '.state // .code, .next.feedback // .detail // empty' "$reply"
        exit 1
      fi
      jq -r '"HANDOFF=" + .id' "$reply" >handoff.env
  artifacts:
    when: always
    reports:
      junit: report.xml
      dotenv: handoff.env

deploy:
  stage: deploy
  needs: [test]
  environment: production
  resource_group: production
  timeout: 20m
  script:
    - |
      reply=$(mktemp) token=$(mktemp)
      trap 'rm -f "$reply" "$token"' EXIT
      # call STEP STATUS PATH [CURL_ARGUMENT]...: ends the job unless the answer has that status.
      call() {
        step=$1 wanted=$2 path=$3
        shift 3
        status=$(printf 'Authorization: Bearer %s\n' "$HANDGATE_DEPLOY_KEY" |
          curl -sS -H @- -o "$reply" -w '%{http_code}' --max-time 60 --retry 5 --retry-all-errors \
            -H "Idempotency-Key: $step-$CI_JOB_ID" "$@" "$HANDGATE_URL$path")
        if [ "$status" != "$wanted" ]; then
          echo "Handgate refused to $step (HTTP $status)"
          jq -c '{code, detail}' "$reply"
          exit 1
        fi
      }

      call fetch 200 "/v1/handoffs/$HANDOFF/token"
      jq -j .token "$reply" >"$token"
      call redeem 201 /v1/admissions -F "token=<$token" --form-string contract=tests-to-deploy \
        --form-string "subject.repo=$CI_PROJECT_PATH" --form-string "subject.sha=$CI_COMMIT_SHA"
      admission=$(jq -r .id "$reply")

      outcome='done'
      HANDGATE_FENCE=$(jq -r .fence "$reply") ./deploy "$CI_COMMIT_SHA" || outcome=failed
      call finish 200 "/v1/admissions/$admission/finish" -d "outcome=$outcome"
      [ "$outcome" != failed ]
