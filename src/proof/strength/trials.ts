// Runs tests on wrong versions of the code, for as long as the budget lasts.
import type { Content } from '../../checkpoints/types';
import { selectionOf } from '../narrowing';
import type { Pairings } from '../pairings';
import { singleTestsOf } from '../parts';
import { type Run, sightingsIn, type Test } from '../results';
import type { Selection } from '../runners/runner';
import type { Overrides } from '../types';

export interface Mutant {
  file: string;
  line: number;
  endLine: number;
  /** Absent for a hunk that is taken out. */
  change?: string;
  rank: number;
  content(): Content | undefined;
  /** The passing tests that run its line. */
  tests: readonly Test[];
}

/** `unfit` means that it does not compile or load, and `unknown` that the tests did not get to an end. */
export type Fate = 'noticed' | 'unnoticed' | 'unfit' | 'unknown';

/** Tests that take less than this together are not worth a second start of the runner. */
const QUICK_SECONDS = 1;
const FIRST_TESTS = 20;
const LEAST_PATIENCE_SECONDS = 2;

const secondsOf = (tests: readonly Test[]): number => tests.reduce((sum, { seconds = 0 }) => sum + seconds, 0);

export class Trials {
  /** The ids of the tests that have failed on some wrong version. */
  readonly catchers = new Set<string>();
  /** What the user is told while they run. */
  text = '';

  private readonly passed = new Map<Mutant, Set<string>>();
  private readonly fates = new Map<Mutant, Fate>();
  private readonly commands: Set<string>;
  private quickest = 0;
  /** How far the suite can be narrowed, and still runs the wanted tests as it does when whole. */
  private narrowing: 'names' | 'files' | 'none' = 'names';
  /** The files whose tests have passed on the right code when narrowed. */
  private readonly controlled = new Set<string>();

  /** `own` has the ids of the tests that the change has written or fixed. */
  constructor(
    private readonly pairings: Pick<Pairings, 'run' | 'runs'>,
    private readonly own: ReadonlySet<string>,
    private readonly deadline: number,
    private readonly timeoutSeconds: number,
  ) {
    this.commands = singleTestsOf([pairings.runs.after]);
  }

  get secondsLeft(): number {
    return (this.deadline - Date.now()) / 1000 - this.quickest;
  }

  /** Whether any test notices it. The change's own tests, or else the quickest, have the first try. */
  async judge(mutant: Mutant): Promise<Fate> {
    const known = this.fates.get(mutant);
    if (known) return known;
    if (this.secondsLeft <= 0 && !this.passed.has(mutant)) return 'unknown';
    const left = mutant.tests.filter(({ id }) => !this.passed.get(mutant)?.has(id));
    const own = left.filter(({ id }) => this.own.has(id));
    const quick = left.toSorted((a, b) => secondsOf([a]) - secondsOf([b])).slice(0, FIRST_TESTS);
    const isWorthSplitting = secondsOf(left) >= QUICK_SECONDS || new Set(left.map(({ file }) => file)).size > 2;
    const first = new Set(!isWorthSplitting ? left : own.length > 0 ? own : quick);
    for (const tests of [[...first], left.filter((test) => !first.has(test))]) {
      const fate = tests.length > 0 ? await this.attempt(mutant, tests, true) : 'unnoticed';
      if (fate !== 'unnoticed') return fate;
    }
    return 'unnoticed';
  }

  /** Runs these tests on it. */
  async attempt(mutant: Mutant, tests: readonly Test[], stopsAtFailure: boolean): Promise<Fate> {
    if (tests.every(({ id }) => this.passed.get(mutant)?.has(id))) return 'unnoticed';
    if (this.fates.get(mutant) === 'unfit') return 'unfit';
    if (this.secondsLeft <= 0) return 'unknown';
    const result = await this.run(new Map([[mutant.file, mutant.content()]]), tests, stopsAtFailure);
    const seen = sightingsIn(result);
    const isCutOff = result.exitCode === null && Date.now() >= this.deadline;
    const unfinished = new Set(
      [...result.tests, ...result.parts].flatMap((test) => (test.isUnfinished ? test.id : [])),
    );
    const having = (outcome: string): Test[] => tests.filter((test) => seen(test).outcome === outcome);
    const failed = having('fail').filter(({ id }) => !(isCutOff && unfinished.has(id)));
    const passed = having('pass');
    const isExplained = passed.length === tests.length || isCutOff || failed.some(({ id }) => this.own.has(id));
    if (!isExplained && (await this.hasWidened(tests))) return this.attempt(mutant, tests, stopsAtFailure);
    for (const { id } of failed) this.catchers.add(id);
    this.passed.set(mutant, new Set([...(this.passed.get(mutant) ?? []), ...passed.map(({ id }) => id)]));

    for (const { file } of passed.length === tests.length ? passed : []) this.controlled.add(file);
    if (passed.length === tests.length) return 'unnoticed';
    const isUnfit =
      having('error').length > 0 || result.parts.some(({ role, exitCode }) => role === 'build' && exitCode);
    if (failed.length === 0 && isCutOff) return 'unknown';
    const fate = failed.length === 0 && isUnfit ? 'unfit' : 'noticed';
    this.fates.set(mutant, fate);
    return fate;
  }

  /**
   * Tests that cannot be picked by name, or that need others to run first, would seem to notice everything. A run on the
   * right code shows that, and later runs then take more tests.
   */
  private async hasWidened(tests: readonly Test[]): Promise<boolean> {
    const unseen = tests.filter(({ file }) => !this.controlled.has(file));
    if (unseen.length === 0 || this.narrowing === 'none') return false;
    const seen = sightingsIn(await this.run(new Map(), tests, true));
    if (tests.every((test) => seen(test).outcome === 'pass')) {
      for (const { file } of tests) this.controlled.add(file);
      return false;
    }
    this.narrowing = this.narrowing === 'names' ? 'files' : 'none';
    return true;
  }

  private selection(tests: readonly Test[]): Selection {
    if (this.narrowing === 'none') return { leftOut: [] };
    const named = tests.filter(({ id }) => !this.commands.has(id));
    const selection = selectionOf(named, this.pairings.runs.after);
    return this.narrowing === 'names' ? selection : { leftOut: selection.leftOut };
  }

  private async run(overrides: Overrides, tests: readonly Test[], stopsAtFailure: boolean): Promise<Run> {
    const { after } = this.pairings.runs;
    const wanted = new Set(tests.map(({ id }) => id));
    const slowest = tests.reduce((most, { seconds = after.seconds }) => Math.max(most, seconds), 0);
    const started = Date.now();
    const result = await this.pairings.run(overrides, {
      only: this.selection(tests),
      stage: { text: this.text, isUncounted: true },
      timeoutSeconds: Math.min(this.timeoutSeconds, Math.max(0.1, (this.deadline - started) / 1000)),
      stopsAt: stopsAtFailure ? (id) => wanted.has(id) : undefined,
      // A wrong version may loop for ever.
      patience: {
        seconds: LEAST_PATIENCE_SECONDS + 3 * slowest,
        hangs: (run) => [...run.tests, ...run.parts].some(({ id, isUnfinished }) => isUnfinished && wanted.has(id)),
      },
    });
    const seconds = (Date.now() - started) / 1000;
    this.quickest = Math.min(this.quickest || seconds, seconds);
    return result;
  }
}
