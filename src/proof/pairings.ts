import { t } from '@vscode/l10n';
import type { Copy } from '../copies/types';
import { digest } from '../util/digest';
import { type Build, buildsIn, staleAmong, withoutLeftovers } from './builds';
import { forgetRuns, loadRun, saveRun, surroundingsOf } from './cache';
import type { Pairing, Runs } from './compare';
import { firstPatience, patienceAfter } from './hangs';
import { withKnownIds } from './moves';
import { runCrossed, unreachedFiles } from './narrowing';
import { isRunnerConfiguration } from './paths';
import { followingRenames, reversed } from './renames';
import { hasRun, type Run, type Test } from './results';
import type { Tree } from './runners/runner';
import { type Sides, sidesOf } from './sides';
import { nearnessIn, type Sources, spelledOutIn } from './sources';
import { openSuite, type RunOptions, type RunSuite } from './suite';
import { changesOf, putBack, treeWith } from './trees';
import type { Change, Overrides, ProveOptions, Trees } from './types';

export interface Pairings {
  changes: Change[];
  runs: Runs;
  overrides: Record<Pairing, Overrides>;
  sides: Sides;
  sources: Sources;
  newTree: Tree;
  /** What the tests import, and the suite did not build. */
  staleBuilds: Build[];
  run: RunSuite;
  /** Runs the two crossed pairings, if both sides have changed. Until then the old tree stands in for them. */
  cross?(): Promise<void>;
  /** Runs the old tree after all, if its results came from the cache. */
  refresh?(): Promise<void>;
  /** Keeps the results of both trees out of later proofs. */
  forget(): Promise<void>;
}

function sourcesOf(changes: readonly Change[], sides: Sides, oldTree: Tree, before: Run): Sources {
  const byPath = new Map(changes.map((change) => [change.path, change]));
  return {
    existedBefore: ({ file }) => !byPath.has(file) || byPath.get(file)?.before !== undefined,
    existsNow: ({ file }) => !byPath.has(file) || byPath.get(file)?.after !== undefined,
    isSpelledOut: spelledOutIn(oldTree),
    nearness: nearnessIn(
      sides.tests.flatMap(({ path }) => byPath.get(path) ?? []),
      before.tests,
    ),
    isInseparable: ({ file }) => sides.inseparable.includes(file),
    editsOldTests: sides.tests.some(
      ({ path, before }) => before && !isRunnerConfiguration(path) && !/\.(json|toml|cfg)$/.test(path),
    ),
  };
}

/** Runs the new tree and the old one, and works out which other pairings the change needs. */
export async function runPairings(options: ProveOptions, copy: Copy): Promise<Pairings> {
  const { trees, suite, cacheFolder, timeoutSeconds, onProgress } = options;
  const changes = changesOf(trees);
  const old = putBack(changes);
  const [oldTree, newTree] = [treeWith(copy, old), treeWith(copy, new Map())];
  const { run: runSuite, helpersDigest } = await openSuite(options, copy, [oldTree, newTree]);
  const builds = buildsIn(oldTree, newTree);
  const known = new Map<string, Test>();
  const aligned = (result: Run): Run => {
    const tests = withKnownIds(result.tests, [...known.values()], spelledOutIn(oldTree, newTree));
    for (const test of tests) known.set(test.id, test);
    return { ...result, tests };
  };
  const run: RunSuite = async (overrides, how) =>
    aligned(await runSuite(withoutLeftovers(overrides, builds, changes, newTree), how));
  const keyOf = async (reverted: Trees['differences']): Promise<string | undefined> => {
    const hash = await trees.hash(reverted);
    const surroundings = surroundingsOf(copy, options.env);
    return hash && digest([hash, copy.root, trees.cwd ?? copy.root, suite, surroundings, helpersDigest]);
  };
  const runAndKeep = async (progress: string, overrides: Overrides, how: RunOptions, key?: string): Promise<Run> => {
    onProgress?.(progress);
    const result = await run(overrides, how);
    // A run that timed out or did not start is not kept, since its cause may be gone next time.
    const isSound = result.exitCode === 0 || (result.exitCode !== null && result.tests.some(hasRun));
    // The cache only saves time, so a full disk does not cost the results.
    if (key && isSound) await saveRun(cacheFolder, key, result).catch(() => {});
    return result;
  };

  const [newKey, oldKey] = [await keyOf([]), await keyOf(trees.differences)];
  const stored = changes.length > 0 && oldKey ? await loadRun(cacheFolder, oldKey) : undefined;
  const isSame = ({ file }: Test): boolean => !old.has(file);
  const like = (other: Run, same?: typeof isSame): RunOptions => ({
    patience: patienceAfter(other, timeoutSeconds, same),
  });
  let staleBuilds: Build[] = [];
  // The new tree always runs, since ignored files and services may have changed under the same hash.
  const runNew = async (how: RunOptions): Promise<Run> => {
    const result = await runAndKeep(t('Running the tests'), new Map(), how, newKey);
    staleBuilds = await staleAmong(builds, result, copy.folder);
    return result;
  };
  const first = changes.length > 0 ? firstPatience(timeoutSeconds, isSame) : undefined;
  let after = await runNew(stored ? like(stored, isSame) : { patience: first });
  const runOld = (): Promise<Run> =>
    runAndKeep(t('Running the tests as they were before the change'), old, like(after, isSame), oldKey);
  const cached = stored && aligned(stored);
  const before = changes.length === 0 ? after : (cached ?? (await runOld()));
  if (!stored && after.exitCode === null && after.seconds < timeoutSeconds - 1) {
    const { patience } = like(before, isSame);
    const hangs = patience && first && patience.seconds <= first.seconds && patience.hangs(after);
    if (!hangs) after = await runNew({ patience });
  }

  const sides = sidesOf(changes, [before, after], oldTree, suite);
  const { code, tests } = sides;
  const overrides = { before: old, after: new Map(), oldTests: old, oldCode: old };
  const runs = { before, after, oldTests: before, oldCode: before };
  const cross = async (): Promise<void> => {
    const leftOut = options.runsEverything ? [] : unreachedFiles(tests, runs, [oldTree, newTree]);
    const narrowing = { run, leftOut, timeoutSeconds };
    overrides.oldTests = followingRenames(tests, code);
    onProgress?.(t('Running the old tests on the new code'));
    runs.oldTests = await runCrossed(narrowing, overrides.oldTests, { tests: runs.before, code: after }, 'oldTests');
    // Deleting tests adds none that could fail on the old code.
    if (!tests.some((change) => change.after)) return;
    overrides.oldCode = new Map([...followingRenames(tests.map(reversed), code.map(reversed)), ...putBack(code)]);
    onProgress?.(t('Running the new tests on the old code'));
    runs.oldCode = await runCrossed(narrowing, overrides.oldCode, { tests: after, code: runs.before }, 'oldCode');
  };
  // After a hang no other pairing could change the verdict, and each might take as long.
  const isCrossed = tests.length > 0 && code.length > 0 && after.exitCode !== null;
  if (tests.length === 0 || after.exitCode === null) [runs.oldTests, overrides.oldTests] = [after, overrides.after];
  else if (code.length === 0) [runs.oldCode, overrides.oldCode] = [after, overrides.after];

  const refresh = async (): Promise<void> => {
    const fresh = await runOld();
    for (const pairing of ['before', 'oldTests', 'oldCode'] as const)
      if (runs[pairing] === cached) runs[pairing] = fresh;
  };
  const sources = sourcesOf(changes, sides, oldTree, before);
  return {
    changes,
    runs,
    overrides,
    sides,
    sources,
    newTree,
    staleBuilds,
    run,
    refresh: cached && refresh,
    forget: () => forgetRuns(cacheFolder, [newKey, oldKey]),
    cross: isCrossed ? cross : undefined,
  };
}
