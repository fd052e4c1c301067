#!/usr/bin/env bash
# The GitHub Action's last step: triages the issue of the workflow's event, and puts the reply into the job's summary.
# The inputs arrive as variables, and no text of the issue passes through the shell.
set -euo pipefail

fail() {
  echo "gputriage: $1" >&2
  exit 2
}

arguments=(triage --event "$GITHUB_EVENT_PATH" --format markdown)

switch() {
  case $2 in
    true) arguments+=("--$1") ;;
    false) ;;
    *) fail "the input $1 must be true or false" ;;
  esac
}
switch comment "$COMMENT"
switch label "$LABEL"

if [[ -n $KNOWLEDGE ]]; then
  [[ -d $KNOWLEDGE ]] || fail "there is no folder $KNOWLEDGE; check the repository out before this step"
  arguments+=("--knowledge=$KNOWLEDGE")
fi

if [[ -n ${AGENT_URL:-} ]]; then
  arguments+=("--agent-url=$AGENT_URL")
elif [[ -n ${ACTION_REPOSITORY:-} ]]; then
  arguments+=("--agent-url=$GITHUB_SERVER_URL/$ACTION_REPOSITORY/blob/HEAD/docs/install.md")
fi

exec "$BINARY" "${arguments[@]}" >>"$GITHUB_STEP_SUMMARY"
