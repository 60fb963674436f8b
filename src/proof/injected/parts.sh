# shellcheck shell=bash
# Records each command of the suite as a part: its text and folder, its output and its exit status. The names of the
# reports that are written meanwhile start with the part's own, which tells what it ran.

# The second argument is `script` for a command that runs a script of a package.json, and `scripts` if it runs several.
__tm_begin() {
  local count=0
  while [ -e "$TICKMARK_REPORT$$_$count.part" ]; do count=$((count + 1)); done
  __tm_outer=$TICKMARK_REPORT
  __tm_part=$TICKMARK_REPORT$$_$count
  printf '%s\n%s' "$PWD" "$1" >"$__tm_part.part"
  export TICKMARK_REPORT=$__tm_part-
  export TICKMARK_STARTS=${2-}
  [ -z "${2-}" ] || export npm_config_script_shell=$TICKMARK_SHELL pnpm_config_script_shell=$TICKMARK_SHELL
  # A Makefile counts on the project's virtual environment being active, as it is in its user's terminal.
  local folder
  for folder in .venv venv env; do
    [[ $1 == make\ * && -z ${VIRTUAL_ENV-}${__tm_inactive-} && -e $folder/pyvenv.cfg ]] || continue
    __tm_inactive=$PATH
    PATH=$PWD/$folder/bin:$PATH
  done
}

# Before `&&`, a failed check would keep the other tests from running. So the chain goes on after a command that is
# marked as one, or that has run tests, and it fails at its end.
__tm_end() {
  echo "$1" >"$__tm_part.status"
  cat "$__tm_part.output"
  TICKMARK_REPORT=$__tm_outer
  PATH=${__tm_inactive:-$PATH} __tm_inactive=
  unset npm_config_script_shell pnpm_config_script_shell
  [ "$1" != 0 ] && [ -n "${2-}" ] || return "$1"
  local report
  for report in "$__tm_part"-*.{results,go,cargo,bun}; do [ ! -s "$report" ] || set -- "$1" check; done
  [ "$2" = check ] || return "$1"
  __tm_failure=$1
}

# A linter would object to the probes that measure coverage, so it gets the files as they are.
__tm_hide_probes() {
  __tm_probes=$TICKMARK_PROBES
  [ -z "$__tm_probes" ] || cp -R "$__tm_probes/plain/." "$TICKMARK_COPY"
  TICKMARK_PROBES=
}

__tm_show_probes() {
  TICKMARK_PROBES=$__tm_probes
  [ -z "$__tm_probes" ] || cp -R "$__tm_probes/probed/." "$TICKMARK_COPY"
  return "$1"
}

__tm_chain_end() {
  local status=${__tm_failure:-$1}
  __tm_failure=
  return "$status"
}
