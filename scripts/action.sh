#!/usr/bin/env bash
# The GitHub action's last step. It fetches as much history as the comparison needs, and takes the proof.
set -euo pipefail

base=${INPUT_BASE-} source=
if [ -z "$base" ] && [ -n "${GITHUB_BASE_REF-}" ]; then
  base=origin/$GITHUB_BASE_REF source=+refs/heads/$GITHUB_BASE_REF:refs/remotes/$base
elif [ -z "$base" ]; then
  # The first push of a branch has no commit before it.
  if [[ ${PUSHED_ON-} =~ [1-9a-f] ]]; then base=$PUSHED_ON source=$PUSHED_ON; else base='HEAD^'; fi
elif [[ $base == origin/* ]]; then
  source=+refs/heads/${base#origin/}:refs/remotes/$base
fi

for depth in 2 100 2147483647; do
  git merge-base --end-of-options "$base" HEAD >/dev/null 2>&1 && break
  limit=--depth=$depth
  [ "$(git rev-parse --is-shallow-repository)" = true ] || limit=--no-tags
  # If this fails, the proof says what the checkout lacks.
  git fetch --quiet --no-tags "$limit" origin "$(git rev-parse HEAD)" ${source:+"$source"} || break
done

flags=(--base "$base")
[ -z "${INPUT_SUITE-}" ] || flags+=(--suite "$INPUT_SUITE")
[ -z "${INPUT_JUNIT-}" ] || flags+=(--junit "$INPUT_JUNIT")
[ "${INPUT_STRICT-}" != true ] || flags+=(--strict)
exec node "$GITHUB_ACTION_PATH/bin/tickmark.js" prove "${flags[@]}"
