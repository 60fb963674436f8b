import type { Environment } from '../../shell/environment';
import { parseJson } from '../../util/json';
import { type Result, resultSchema, type Test } from '../results';

/** What a runner knows before the suite starts. Every helper finds the folder for its reports in `TICKMARK_REPORTS`. */
export interface Setup {
  env: Environment;
  /** Holds the files of `helpers`. Its `bin` comes first on PATH. */
  helpers: string;
  reports: string;
  /** A folder that is kept from one proof of the project to the next. */
  kept: string;
  /** The tests that matter in this run. Empty when all do. */
  only: readonly Test[];
  /** The output of a run that `needsRetry`. */
  refusal?: string;
}

/** The tree after a run. Its paths are relative to the root. */
export interface Tree {
  files: readonly string[];
  read(path: string): string;
}

/**
 * The hooks of all runners are set for every suite, and whichever runner starts writes a report. A hook that can tell
 * keeps a file `PID.running` beside the reports while tests are under way, which shows an early exit.
 */
export interface Runner {
  /** Source code by file name. */
  helpers: Record<string, string>;
  env(setup: Setup): Environment;
  /** How the names of its reports end. */
  extension: string;
  /** A result's file is absolute, or relative to the root. */
  parse(report: string, tree: Tree): Result[];
  /** Whether the suite refused to start because of `env`. It is then run once more, with `refusal` set. */
  needsRetry?(output: string): boolean;
}

export { quoted } from '../../util/text';

export const joined = (separator: string, ...parts: (string | undefined)[]): string =>
  parts.filter(Boolean).join(separator);

/** Reads the reports of our own helpers. A process that was killed may have left half a line. */
export function parseResultLines(report: string): Result[] {
  return report.split('\n').flatMap((line) => resultSchema.safeParse(parseJson(line)).data ?? []);
}

/** A script that stands in for a program on PATH, and runs `body` in place of its `test` subcommand. */
export const shim = (program: string, body: string): string => `#!/usr/bin/env bash
real=
while IFS= read -r found; do
  [ "$found" -ef "$0" ] || { real=$found; break; }
done < <(type -aP ${program})
[ -n "$real" ] || { echo '${program}: command not found' >&2; exit 127; }
before=()
while [[ $1 == [+-]* ]]; do
  [ "$1" = -C ] && { before+=("$1"); shift; }
  before+=("$1"); shift
done
# Runs that a test starts are no part of the suite.
[[ $1 == test && -z $TICKMARK_INSIDE ]] || exec "$real" "\${before[@]}" "$@"
shift
export TICKMARK_INSIDE=1
set -o pipefail
${body}
`;
