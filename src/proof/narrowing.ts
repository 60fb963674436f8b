// A crossed pairing differs from the tree with the same code only in its tests. So it needs only those that changed.
import { t } from '@vscode/l10n';
import type { Runs } from './compare';
import { patienceAfter } from './hangs';
import { singleTestsOf } from './parts';
import { sizeOf } from './progress';
import { hasRun, type Run, sightingsIn, type Test } from './results';
import type { Selection, Tree } from './runners/runner';
import type { RunSuite } from './suite';
import { testFilesReachedBy } from './testReach';
import type { Change, Overrides } from './types';

/** More names might not fit in one argument. */
const MAX_NAMED_TESTS = 200;

const testFilesOf = (runs: readonly Run[]): Set<string> =>
  new Set(runs.flatMap(({ tests }) => tests.flatMap(({ name, file }) => (name && file ? file : []))));

/** Selects these tests of a run, by their names where that is possible. */
export function selectionOf(tests: readonly Test[], run: Run): Selection {
  const needed = new Set(tests.map(({ file }) => file));
  const leftOut = [...testFilesOf([run])].filter((file) => !needed.has(file));
  return tests.length <= MAX_NAMED_TESTS && tests.every(({ name }) => name) ? { leftOut, tests } : { leftOut };
}

/** The files of tests that the changes to the tests cannot reach. */
export function unreachedFiles(changes: readonly Change[], { before, after }: Runs, trees: readonly Tree[]): string[] {
  // A narrowed run has no linter, and a failing one may have been mended on either side.
  if (before.parts.some(({ role, exitCode }) => role === 'lint' && exitCode !== 0)) return [];
  const testFiles = testFilesOf([before, after]);
  const paths = changes.map(({ path }) => path);
  const reached = testFilesReachedBy(paths, testFiles, trees);
  if (!reached) return [];
  // A changed test can mend another from afar, by patching what they share. So whatever looks fixed runs too.
  const now = sightingsIn(after);
  for (const test of before.tests) if (test.status === 'fail' && now(test).outcome !== 'fail') reached.add(test.file);
  return [...testFiles].filter((path) => !reached.has(path));
}

export interface Narrowing {
  run: RunSuite;
  leftOut: readonly string[];
  timeoutSeconds: number;
}

/** The two plain runs that a crossed one takes its tests and its code from. */
interface Sources {
  tests: Run;
  code: Run;
}

/**
 * Runs a crossed pairing, narrowed if it can be. The tests that are left out have the results of the run with the same
 * code. Whatever the narrowing itself may have caused is settled by the whole suite.
 */
export async function runCrossed(
  { run, leftOut, timeoutSeconds }: Narrowing,
  overrides: Overrides,
  like: Sources,
  pairing: 'oldTests' | 'oldCode',
): Promise<Run> {
  const patience = patienceAfter(like.tests, timeoutSeconds);
  const text =
    pairing === 'oldTests' ? t('Running the old tests on the new code') : t('Running the new tests on the old code');
  const runWhole = (): Promise<Run> => run(overrides, { patience, stage: { text, size: sizeOf(like.tests) } });
  if (leftOut.length === 0) return runWhole();
  const isLeftOut = new Set(leftOut);
  const stage = { text, size: { tests: like.tests.tests.filter(({ file }) => !isLeftOut.has(file)).length } };
  const narrow = await run(overrides, { only: { leftOut }, patience, stage });
  const ran = new Set(narrow.tests.filter(hasRun).map(({ file }) => file));
  if (leftOut.every((file) => ran.has(file))) return narrow;

  const [seen, onSameCode] = [sightingsIn(narrow), sightingsIn(like.code)];
  const singles = singleTestsOf([like.tests, like.code]);
  const expected = [
    ...like.tests.tests.filter((test) => hasRun(test) && !isLeftOut.has(test.file)),
    ...like.tests.parts.filter(({ id, role }) => singles.has(id) && role === 'test'),
  ];
  const isMissing = (test: Test): boolean => /absent|skip/.test(seen(test).outcome);
  const failsAnew = (test: Test): boolean =>
    /fail|error/.test(seen(test).outcome) && onSameCode(test).outcome !== 'fail';
  const failing = expected.filter(failsAnew);
  // On the old code a failure is what a new test is for, provided that it can pass without the files that are left out.
  const passAlone = async (): Promise<boolean> => {
    const alone = sightingsIn(await run(new Map(), { only: selectionOf(failing, like.tests), patience }));
    return failing.every((test) => alone(test).outcome === test.status);
  };
  const isInDoubt =
    expected.some(isMissing) ||
    (failing.length > 0 && (pairing === 'oldTests' || narrow.exitCode === null || !(await passAlone())));
  const hasFailedToBuild = narrow.parts.some(({ role, exitCode }) => role === 'build' && exitCode !== 0);
  if ((isInDoubt || hasFailedToBuild) && narrow.exitCode !== null) return runWhole();

  const started = new Set(narrow.parts.map(({ id }) => id));
  return {
    ...narrow,
    isNarrowed: true,
    tests: [
      ...narrow.tests.filter(({ file }) => !isLeftOut.has(file)),
      ...like.code.tests.filter(({ file }) => isLeftOut.has(file)),
    ],
    parts: [...narrow.parts, ...like.code.parts.filter(({ id, role }) => role === 'lint' && !started.has(id))],
  };
}
