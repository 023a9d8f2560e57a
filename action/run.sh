#!/usr/bin/env bash
# The GitHub Action's work: check, plan, and post the plan. action.yml describes the inputs.
set -euo pipefail

keelson=${INPUT_PROGRAM:-$RUNNER_TEMP/keelson-bin/keelson}
token=$INPUT_TOKEN
unset INPUT_TOKEN # keelson has no use for it
marker='<!-- keelson plan -->'
key="<!-- key $(printf '%s\n' "$INPUT_DIRECTORY" "$INPUT_SHARD" "$INPUT_COMMENT_KEY" | git hash-object --stdin) -->"

# add_arguments appends each line of its text to arguments.
add_arguments() {
  local line
  while read -r line; do
    line=${line%$'\r'}
    [[ -z $line ]] || arguments+=("$line")
  done <<<"$1"
}

# api METHOD PATH [CURL-ARGUMENT]... keeps the token off the command line, which other processes can read.
api() {
  curl --silent --show-error --fail --max-time 60 --request "$1" "$GITHUB_API_URL/repos/$GITHUB_REPOSITORY/$2" "${@:3}" \
    --header 'Accept: application/vnd.github+json' --header 'Content-Type: application/json' --header @- <<<"Authorization: Bearer $token"
}

# earlier_comment prints the ID of this job's comment. Anybody can write the
# marker, and could edit the plan afterwards, so the author counts too.
earlier_comment() {
  local page comments id
  for ((page = 1; ; page++)); do
    comments=$(api GET "issues/$pull/comments?per_page=100&page=$page") || return
    id=$(jq --arg author "$INPUT_COMMENT_AUTHOR" --arg marker "$marker" --arg key "$key" \
      'map(select(.user.login == $author and (.body | startswith($marker) and endswith($key))))[0].id // empty' <<<"$comments") || return
    if [[ -n $id ]] || (($(jq length <<<"$comments") < 100)); then
      echo "$id"
      return
    fi
  done
}

post() {
  local id method=POST path=issues/$pull/comments
  id=$(earlier_comment) || return
  [[ -z $id ]] || method=PATCH path=issues/comments/$id
  jq --null-input --rawfile plan "$plan" --arg key "$key" '{body: ($plan + "\n" + $key)}' >"$plan.json" &&
    api "$method" "$path" --data-binary "@$plan.json" >/dev/null
}

arguments=(${INPUT_FAIL_ON:+"--fail-on=$INPUT_FAIL_ON"} ${INPUT_SHARD:+"--shard=$INPUT_SHARD"})
add_arguments "$INPUT_ARGS"
checked=0
"$keelson" check --output github ${arguments[@]+"${arguments[@]}"} -- "$INPUT_DIRECTORY" || checked=$?

base=${INPUT_BASE:-${GITHUB_BASE_REF:+origin/$GITHUB_BASE_REF}}
[[ -n $base ]] || exit "$checked"

add_arguments "$INPUT_PLAN_ARGS"
plan=$(mktemp "$RUNNER_TEMP/keelson-plan.XXXXXX")
planned=0
"$keelson" plan --output markdown "--base=$base" ${arguments[@]+"${arguments[@]}"} -- "$INPUT_DIRECTORY" >"$plan" || planned=$?
if ((planned > 1)); then
  # An earlier comment that says that nothing blocks must not stand.
  printf '%s\n' "$marker" '### keelson plan: it could not be made' '' \
    "The job's log says why. If the checkout lacks the base's history, give actions/checkout \`fetch-depth: 0\`." >"$plan"
elif ((planned == 1)); then
  echo "::error title=keelson plan::The plan blocks this change. The job's summary has it."
fi
cat "$plan" >>"$GITHUB_STEP_SUMMARY"
echo "plan=$plan" >>"$GITHUB_OUTPUT"

pull=$(jq '.pull_request.number | numbers' "$GITHUB_EVENT_PATH")
if [[ $INPUT_COMMENT == true && -n $pull ]] && ! post; then
  # The token of a fork's pull request may only read.
  echo "::warning title=keelson plan::The plan could not be posted; the job's summary has it. The token needs pull-requests: write."
fi
exit $((checked > planned ? checked : planned))
