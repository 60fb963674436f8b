import { relative } from 'node:path';
import { t } from '@vscode/l10n';
import type { Copy } from '../copies/types';
import { digest } from '../util/digest';
import { isInstalled } from '../util/installed';
import { isWithin, slashed } from '../util/paths';
import { loadRun, saveRun, surroundingsOf } from './cache';
import type { Pairing, Runs } from './compare';
import { withKnownIds } from './moves';
import { followingRenames, reversed } from './renames';
import { RUNNERS } from './reports';
import { type Run, ranTests, type Test } from './results';
import type { Tree } from './runners/runner';
import { isRunnerConfiguration, type Sides, sidesOf } from './sides';
import { nearnessIn, type Sources, spelledOutIn } from './sources';
import { openSuite, type RunSuite } from './suite';
import type { Change, Overrides, ProveOptions, Trees } from './types';

export interface Pairings {
  runs: Runs;
  overrides: Record<Pairing, Overrides>;
  sides: Sides;
  sources: Sources;
  newTree: Tree;
  run: RunSuite;
  /** Runs the old tree after all, if its results came from the cache. */
  refresh?(): Promise<void>;
}

/** The differences inside the root, without installed packages. */
export function changesOf({ root, differences }: Trees): Change[] {
  return differences
    .filter(({ path }) => isWithin(root, path))
    .map(({ path, before, after }) => ({ path: slashed(relative(root, path)), before, after }))
    .filter(({ path }) => !isInstalled(path));
}

/** The overrides that undo these changes. */
export const putBack = (changes: readonly Change[]): Overrides =>
  new Map(changes.map(({ path, before }) => [path, before]));

/** A view of the folder with these overrides. */
export function treeWith({ files, read }: Pick<Copy, 'files' | 'read'>, overrides: Overrides): Tree {
  const paths = [...new Set([...files, ...overrides.keys()])];
  return {
    files: paths.filter((path) => !overrides.has(path) || overrides.get(path)).sort(),
    read: (path) => (overrides.has(path) ? (overrides.get(path)?.bytes.toString() ?? '') : read(path)),
  };
}

/** Runs the pairings of old and new code with old and new tests that the change needs. */
export async function runPairings(options: ProveOptions, copy: Copy): Promise<Pairings> {
  const { trees, suite, cacheFolder, timeoutSeconds, onProgress } = options;
  const { root } = copy;
  const changes = changesOf(trees);
  const runSuite = await openSuite(options, copy);
  const surroundings = surroundingsOf(copy, options.env);
  const old = putBack(changes);
  const [oldTree, newTree] = [treeWith(copy, old), treeWith(copy, new Map())];
  const known = new Map<string, Test>();
  const aligned = (result: Run): Run => {
    const tests = withKnownIds(result.tests, [...known.values()], spelledOutIn(oldTree, newTree));
    for (const test of tests) known.set(test.id, test);
    return { ...result, tests };
  };
  const run: RunSuite = async (overrides, only) => aligned(await runSuite(overrides, only));
  const keyOf = async (reverted: Trees['differences']): Promise<string | undefined> => {
    const hash = await trees.hash(reverted);
    return hash && digest([hash, root, trees.cwd ?? root, suite, surroundings, RUNNERS.map(({ helpers }) => helpers)]);
  };
  const runAndKeep = async (progress: string, overrides: Overrides, key?: string): Promise<Run> => {
    onProgress?.(progress);
    const result = await run(overrides);
    // A run that timed out or did not start is not kept, since its cause may be gone next time.
    if (key && result.exitCode !== null && ranTests(result)) await saveRun(cacheFolder, key, result);
    return result;
  };

  // The new tree always runs, since ignored files and services may have changed under the same hash.
  const after = await runAndKeep(t('Running the tests'), new Map(), await keyOf([]));
  if (after.exitCode === null) throw new Error(t('The tests did not finish within {0} seconds.', timeoutSeconds));
  const oldKey = await keyOf(trees.differences);
  const runOld = (): Promise<Run> => runAndKeep(t('Running the tests as they were before the change'), old, oldKey);
  const stored = changes.length > 0 && oldKey ? await loadRun(cacheFolder, oldKey) : undefined;
  const cached = stored && aligned(stored);
  const before = changes.length === 0 ? after : (cached ?? (await runOld()));

  const sides = sidesOf(changes, [...before.tests, ...after.tests], oldTree, suite);
  const { code, tests } = sides;
  const overrides = { before: old, after: new Map(), oldTests: old, oldCode: old };
  const runs = { before, after, oldTests: before, oldCode: before };
  if (tests.length === 0) [runs.oldTests, overrides.oldTests] = [after, overrides.after];
  else if (code.length === 0) [runs.oldCode, overrides.oldCode] = [after, overrides.after];
  else {
    overrides.oldTests = followingRenames(tests, code);
    runs.oldTests = await runAndKeep(t('Running the old tests on the new code'), overrides.oldTests);
    // Deleting tests adds none that could fail on the old code.
    if (tests.some((change) => change.after)) {
      overrides.oldCode = new Map([...followingRenames(tests.map(reversed), code.map(reversed)), ...putBack(code)]);
      runs.oldCode = await runAndKeep(t('Running the new tests on the old code'), overrides.oldCode);
    }
  }

  const newFiles = new Set(changes.filter((change) => !change.before).map(({ path }) => path));
  const sources: Sources = {
    existedBefore: ({ file }) => !newFiles.has(file),
    isSpelledOut: spelledOutIn(oldTree),
    nearness: nearnessIn(
      changes.filter(({ path }) => tests.some((change) => change.path === path)),
      before.tests,
    ),
    isInseparable: ({ file }) => sides.inseparable.includes(file),
    editsOldTests: tests.some(
      ({ path, before }) => before && !isRunnerConfiguration(path) && !/\.(json|toml|cfg)$/.test(path),
    ),
  };
  const refresh = async (): Promise<void> => {
    const fresh = await runOld();
    for (const pairing of ['before', 'oldTests', 'oldCode'] as const)
      if (runs[pairing] === cached) runs[pairing] = fresh;
  };
  return { runs, overrides, sides, sources, newTree, run, refresh: cached && refresh };
}
