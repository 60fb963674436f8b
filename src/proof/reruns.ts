import type { Finding } from './compare';
import { type Run, sightingsIn, type Test } from './results';
import type { RunOptions, RunSuite } from './suite';
import type { Outcome, Overrides } from './types';

/** A test that passed or failed once on a tree. */
export interface Suspect {
  finding: Finding;
  test: Test;
  outcome: Outcome;
}

export interface Rerun {
  run: RunSuite;
  overrides: Overrides;
  /** The tree's files of tests, which a quick rerun leaves out unless they hold a suspect. */
  testFiles: readonly string[];
  times: number;
  patience: RunOptions['patience'];
}

const FULL_RERUNS = 2;

/**
 * Marks as flaky each suspect that gives the other result when run again. A quick rerun can only confirm a result: a
 * test that depends on those before it may differ there for good reason, so any doubt is settled by the whole suite.
 * Resolves to the last run of the whole suite, if there was one.
 */
export async function markFlaky(
  suspects: readonly Suspect[],
  { run, overrides, testFiles, times, patience }: Rerun,
): Promise<Run | undefined> {
  let open = suspects;
  let whole: Run | undefined;
  /** Resolves to whether every suspect gave its first result again. */
  const rerun = async (quick: boolean): Promise<boolean> => {
    const only = quick ? open.map(({ test }) => test) : [];
    const needed = new Set(only.map(({ file }) => file));
    // Go and Rust compile their test files together.
    const leftOut = quick ? testFiles.filter((file) => !needed.has(file) && !/\.(go|rs)$/.test(file)) : [];
    const isWhole = leftOut.length === 0 && !only.some(({ file }) => file.endsWith('.go'));
    const result = await run(new Map([...overrides, ...leftOut.map((file) => [file, undefined] as const)]), {
      only,
      patience,
    });
    const seen = sightingsIn(result);
    if (isWhole) whole = result;
    for (const { finding, test, outcome } of isWhole ? open : []) {
      if (seen(test).outcome === (outcome === 'pass' ? 'fail' : 'pass')) finding.list = 'flaky';
    }
    open = open.filter(({ finding }) => finding.list !== 'flaky');
    return isWhole || open.every(({ test, outcome }) => seen(test).outcome === outcome);
  };
  for (let round = 0; round < times && open.length > 0; round++) {
    // A command's status may depend on any file.
    if (await rerun(open.every(({ finding }) => !finding.isPart))) continue;
    for (let full = 0; full < FULL_RERUNS && open.length > 0; full++) await rerun(false);
    break;
  }
  return whole;
}
