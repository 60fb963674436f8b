# shellcheck shell=bash
# Each bash of the suite reads this first. It gives Gradle our script, and only where there is a Gradle to run.
__tm_gradle=${BASH_SOURCE[0]%/*}/tests.gradle
if type -P gradle >/dev/null; then
  gradle() { command gradle "$@" --init-script "$__tm_gradle"; }
fi
# A name with a slash is refused in POSIX mode.
shopt -qo posix || eval './gradlew() { command ./gradlew "$@" --init-script "$__tm_gradle"; }'
