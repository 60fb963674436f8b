import { readFile } from 'node:fs/promises';
import { basename, join, relative, resolve } from 'node:path';
import type { FileChange } from '../checkpoints/types';
import { isTestPath } from '../proof/paths';
import { filesRunBy, scriptsCalledBy, scriptsIn } from '../proof/scripts';
import { slashed } from '../util/paths';

/** Files that decide what a program runs, though the command does not name them. */
const RUNNER_FILES: [program: RegExp, file: RegExp][] = [
  [/\b(npm|npx|pnpm|yarn|bun)\b/, /^(package\.json|\.mocharc.*|(jest|vitest|playwright)\.config\..*)$/],
  [/\b(make|just)\b/, /^(GNUmakefile|[Mm]akefile|[Jj]ustfile)$/],
  [/\b(pytest|tox|nox)\b/, /^(pytest\.ini|tox\.ini|noxfile\.py|pyproject\.toml|setup\.cfg)$/],
];

async function withPackageScripts(checks: readonly string[], root: string): Promise<string[]> {
  const manifest = await readFile(join(root, 'package.json'), 'utf8').catch(() => '');
  const scripts = scriptsIn(manifest);
  return [...checks, ...scriptsCalledBy(checks, scripts).map((name) => scripts[name] ?? '')];
}

/** The changes that could turn a check green without the work being done. */
export async function changedTests(
  changes: readonly FileChange[],
  checks: readonly string[],
  root: string,
): Promise<string[]> {
  const commands = await withPackageScripts(checks, root);
  const scripts = new Set(commands.flatMap(filesRunBy).map((path) => resolve(root, path)));
  const runners = RUNNER_FILES.filter(([program]) => commands.some((command) => program.test(command)));
  const net = new Map<string, FileChange>();
  for (const change of changes) net.set(change.path, { ...(net.get(change.path) ?? change), after: change.after });
  return [...net.values()]
    .filter(({ path, before, after }) => {
      if (before?.blob === after?.blob) return false;
      if (scripts.has(path) || runners.some(([, file]) => file.test(basename(path)))) return true;
      return before !== undefined && isTestPath(slashed(relative(root, path)));
    })
    .map((change) => change.path);
}
