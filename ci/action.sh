#!/usr/bin/env bash
# The step of action.yml, which gives its inputs as TFSIFT_ variables.
set -euo pipefail

install() {
  venv="$RUNNER_TEMP/tfsift-$(printf %s "$GITHUB_ACTION_PATH" | cksum | cut -d ' ' -f 1)"
  [ ! -e "$venv/installed" ] || return 0
  if ! python3 -I -c 'import sys; sys.exit(sys.version_info < (3, 11))'; then
    echo "::error::tfsift needs Python 3.11 or newer. Run actions/setup-python first."
    return 1
  fi
  # With -I, no file of the repository under review can stand in for a module.
  python3 -I -m venv "$venv"
  env -u TFSIFT_TOKEN "$venv/bin/python" -I -m pip install --quiet --disable-pip-version-check --no-compile \
    --constraint "$GITHUB_ACTION_PATH/constraints.txt" "$GITHUB_ACTION_PATH"
  touch "$venv/installed"
}

# The history is evidence, and holds the base. If it cannot be had, tfsift says what is missing.
fetch_history() {
  [ "$(git -C "$TFSIFT_DIRECTORY" rev-parse --is-shallow-repository 2>/dev/null)" = true ] || return 0
  # For a checkout that keeps no credentials. git asks this helper only for the job's own server.
  # shellcheck disable=SC2016
  local helper='!answer() { echo username=x-access-token; echo "password=$TFSIFT_TOKEN"; }; answer'
  GIT_TERMINAL_PROMPT=0 git -C "$TFSIFT_DIRECTORY" -c credential.helper= -c "credential.$GITHUB_SERVER_URL.helper=$helper" \
    fetch --quiet --unshallow --no-recurse-submodules origin '+refs/heads/*:refs/remotes/origin/*' ||
    echo "::warning::tfsift could not fetch the history."
}

is_true() {
  case "$2" in
    true | True | TRUE) return 0 ;;
    false | False | FALSE | "") return 1 ;;
  esac
  echo "::error::The input $1 must be true or false."
  exit 1
}

reports=$(mktemp -d "$RUNNER_TEMP/tfsift-reports.XXXXXX")
words=(-C "$TFSIFT_DIRECTORY" --github-step --reports "$reports")
[ -z "$TFSIFT_PLAN" ] || words+=("$TFSIFT_PLAN")
[ -z "$TFSIFT_LABEL" ] || words+=("--label=$TFSIFT_LABEL")
if is_true all "$TFSIFT_ALL"; then words+=(--all); fi
if is_true init "$TFSIFT_INIT"; then words+=(--init); fi
if is_true comment "$TFSIFT_COMMENT" && [ -n "$TFSIFT_REQUEST" ]; then words+=(--comment); fi
if is_true issue "$TFSIFT_ISSUE" && [ -z "$TFSIFT_REQUEST" ] && [ "$GITHUB_EVENT_NAME" != merge_group ]; then
  words+=(--issue)
fi
base=${TFSIFT_BASE:-${GITHUB_BASE_REF:+origin/$GITHUB_BASE_REF}}
if [ -n "$base" ] && [ "$base" != none ]; then
  words+=("--base=$base" "--fail-on=${TFSIFT_FAIL_ON:-destroy,danger}")
else
  words+=("--fail-on=${TFSIFT_FAIL_ON:-destroy,danger,real,unsure,unplanned}")
fi
set -f
# shellcheck disable=SC2206
words+=($TFSIFT_ARGUMENTS)
set +f

install
fetch_history
status=0
"$venv/bin/tfsift" check "${words[@]}" || status=$?
printf 'exit-code=%s\nreports=%s\n' "$status" "$reports" >> "$GITHUB_OUTPUT"
exit "$status"
