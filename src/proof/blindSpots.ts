// What makes both trees give the same results for a reason that has nothing to do with the change.
import { t } from '@vscode/l10n';
import type { Finding } from './compare';
import { mismatchIn, replacingPackages } from './dependencies';
import type { Pairings } from './pairings';
import { isProse, liesIn } from './paths';
import { unreachedOf } from './reach';
import type { Change, ProveOptions } from './types';
import { type Doubt, failureIn, usableResultsOf } from './verdict';

const MAX_NAMED = 10;

export const namesOf = (paths: readonly string[]): string =>
  [...paths.slice(0, MAX_NAMED), ...(paths.length > MAX_NAMED ? ['…'] : [])].join(', ');

/** Why a change to the installed packages leaves the results in doubt, if it does. */
export function doubtOfPackages(
  { changes, newTree }: Pairings,
  findings: readonly Finding[],
  options: ProveOptions,
): Doubt | undefined {
  const mismatch = mismatchIn(changes, newTree, options.trees.root, options.env.VIRTUAL_ENV);
  if (mismatch) return { reason: mismatch, isInconclusive: true };
  const [lists, failing] = [replacingPackages(changes), findings.filter(({ list }) => list === 'failing')];
  if (lists.length === 0 || failing.length === 0) return undefined;
  const reason = t(
    'The change replaces packages in {0}, and the old code ran with the new ones too. So it is not known whether these tests failed before: {1}',
    namesOf(lists),
    namesOf(failing.map(({ test }) => (test.file ? test.id : test.name))),
  );
  return { reason: `${reason}\n${failing[0]?.after.output ?? ''}`.trim(), isInconclusive: true };
}

/** The changed files that no suite reaches, and why the results say nothing of the change, if they do not. */
export function blindSpotsOf({ changes, runs, newTree, staleBuilds }: Pairings): {
  unreached: Change[];
  doubt?: Doubt;
} {
  const usable = usableResultsOf(runs);
  // A file that is gone is reached if the tests that the old tree ran could reach it.
  const earlier = usableResultsOf({ ...runs, after: runs.before });
  const unreached = [
    ...unreachedOf(
      changes.filter(({ after }) => after),
      usable,
      runs.after.parts,
      newTree,
    ),
    ...unreachedOf(
      changes.filter(({ after }) => !after),
      [...usable, ...earlier],
      [...runs.after.parts, ...runs.before.parts],
      newTree,
    ),
  ];
  const code = changes.filter(({ path }) => !isProse(path));
  const stale = staleBuilds.find(({ source, output }) =>
    code.some(({ path }) => liesIn(source, path) && !liesIn(output, path) && !usable.some(({ file }) => file === path)),
  );
  if (stale) {
    const reason = t(
      'The tests import {0}, which is ignored and was built earlier. The suite does not build it, so they did not run the change.',
      stale.output,
    );
    return { unreached, doubt: { reason } };
  }
  // Changed code whose own suite gave no result is not vouched for by the other suites.
  const busy = new Set(usable.flatMap(({ id, part }) => [id, part]));
  const tested = runs.after.parts.filter(({ id }) => busy.has(id));
  const idle = runs.after.parts
    .filter(({ folder, exitCode }) => exitCode && !tested.some((part) => liesIn(folder, part.folder)))
    .find(({ folder }) => unreached.some(({ path }) => liesIn(folder, path)));
  if (idle) return { unreached, doubt: { reason: `${idle.folder}: ${failureIn(runs.after, idle.folder)}` } };
  if (unreached.length === 0 || unreached.length < code.length) return { unreached };
  const reason = t('No suite reaches the changed files: {0}', namesOf(unreached.map(({ path }) => path)));
  return { unreached, doubt: { reason } };
}
