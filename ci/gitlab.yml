# A job to include and extend; see docs/ci.md. Its image needs Python 3.11 or newer, git, and Terraform or OpenTofu.
#
#   TFSIFT_SOURCE     What pip installs: git+URL@COMMIT, or a wheel. With none, the image's own tfsift runs.
#   TFSIFT_DIRECTORY  The root module. Default: the top of the repository.
#   TFSIFT_FAIL_ON    Default: destroy,danger in a merge request, and destroy,danger,real,unsure,unplanned elsewhere.
#   TFSIFT_ARGUMENTS  More arguments for `tfsift check`, such as --all.
#   GITLAB_TOKEN      An access token with the `api` scope, for the note and the issue.
.tfsift:
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    - if: $CI_PIPELINE_SOURCE == "schedule"
  variables:
    GIT_DEPTH: "0"
  script:
    - |
      tfsift=tfsift
      if [ -n "${TFSIFT_SOURCE:-}" ]; then
        venv=$(mktemp -d)
        python3 -I -m venv "$venv"
        "$venv/bin/pip" install --quiet --disable-pip-version-check --no-compile "$TFSIFT_SOURCE"
        tfsift=$venv/bin/tfsift
      fi
    - |
      if [ -n "${CI_MERGE_REQUEST_IID:-}" ]; then
        # A merged results pipeline has the target's latest commit too, and only that sets the first variable.
        base=${CI_MERGE_REQUEST_TARGET_BRANCH_SHA:-$CI_MERGE_REQUEST_DIFF_BASE_SHA}
        set -- --comment --base "$base" --fail-on "${TFSIFT_FAIL_ON:-destroy,danger}"
      else
        set -- --fail-on "${TFSIFT_FAIL_ON:-destroy,danger,real,unsure,unplanned}"
        if [ "$CI_PIPELINE_SOURCE" = schedule ]; then set -- "$@" --issue; fi
      fi
      set -f
    - '"$tfsift" check -C "${TFSIFT_DIRECTORY:-.}" --init --reports tfsift-reports "$@" ${TFSIFT_ARGUMENTS:-}'
  artifacts:
    when: always
    paths:
      - tfsift-reports/report.md
      - tfsift-reports/report.json
    reports:
      terraform: tfsift-reports/terraform.json
      codequality: tfsift-reports/code-quality.json
