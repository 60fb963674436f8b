# shellcheck shell=bash
# Sourced by a script that stands in for a program on PATH. It goes on only for the subcommand `test`, or those that
# `wanted` matches, with the true program in `real`, the options that came first in `before`, and the rest as the arguments.
real=
while IFS= read -r found; do
  [ "$found" -ef "$0" ] || { real=$found; break; }
done < <(type -aP "${0##*/}")
[ -n "$real" ] || { echo "${0##*/}: command not found" >&2; exit 127; }
before=()
while [[ $1 == [+-]* ]]; do
  [ "$1" = -C ] && { before+=("$1"); shift; }
  before+=("$1"); shift
done
# Runs that a test starts are no part of the suite.
[[ "$* " =~ ^(${wanted-test})\  && -z $TICKMARK_INSIDE ]] || exec "$real" "${before[@]}" "$@"
# shellcheck disable=SC2034
subcommand=$1
shift
export TICKMARK_INSIDE=1
set -o pipefail
