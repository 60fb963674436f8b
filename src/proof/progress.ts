// Follows a run of the suite as its runners write their reports.
import { createReadStream } from 'node:fs';
import { lstat, readdir } from 'node:fs/promises';
import { extname, join, relative, resolve } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { slashed } from '../util/paths';
import { parseResultLines, RUNNERS } from './reports';
import { type Result, type Run, withIds } from './results';
import type { Tree } from './runners/runner';
import type { Progress } from './types';

const POLL_MS = 400;
const MAX_FAILURES = 10;

/** How many tests a run has, and how long it takes. */
export interface Size {
  tests: number;
  seconds: number;
}

export const sizeOf = ({ tests, seconds }: Run): Size => ({ tests: tests.length, seconds });

/** One run of the suite, as the user is told of it. */
export interface Stage {
  text: string;
  /** By an earlier run. */
  size?: Partial<Size>;
  /** How many more runs as long as this one are sure to follow. */
  runsAfter?: number;
  /** Which failures are worth showing at once. Most stages have none, since tests are meant to fail there. */
  isNews?(id: string): boolean;
}

/** The tests that have ended since the last call. */
function resultsIn(reports: string, tree: Tree): () => Promise<Result[]> {
  const offsets = new Map<string, number>();
  const readOn = async (name: string): Promise<Result[]> => {
    const own = RUNNERS.find(({ report }) => report?.extension === extname(name))?.report?.parse;
    const parse = name.endsWith('.results') ? parseResultLines : own;
    const [path, start] = [join(reports, name), offsets.get(name) ?? 0];
    const stats = parse && (await lstat(path));
    if (!parse || !stats?.isFile() || stats.size <= start) return [];
    const bytes = await buffer(createReadStream(path, { start }));
    const wholeLines = bytes.subarray(0, bytes.lastIndexOf('\n') + 1);
    offsets.set(name, start + wholeLines.length);
    return parse(wholeLines.toString(), tree).filter((result) => result.name && !result.isUnfinished);
  };
  return async () => {
    let results: Result[] = [];
    for (const name of await readdir(reports)) results = results.concat(await readOn(name).catch(() => []));
    return results;
  };
}

interface Following {
  reports: string;
  tree: Tree;
  seenAt: string;
  onProgress(progress: Progress): void;
  signal: AbortSignal;
}

/** Tells how the stage goes, and rejects when the signal aborts. */
export async function follow(stage: Stage, { reports, tree, seenAt, onProgress, signal }: Following): Promise<never> {
  const { text, size, runsAfter = 0, isNews } = stage;
  const [started, next] = [Date.now(), resultsIn(reports, tree)];
  const fromRoot = (result: Result): Result => ({
    ...result,
    file: slashed(relative(seenAt, resolve(seenAt, result.file))),
  });
  let [done, failed, failures] = [0, 0, [] as string[]];
  for (;;) {
    const elapsed = (Date.now() - started) / 1000;
    // A run that takes longer than the last gives no ground for a guess.
    const left = size?.seconds && elapsed < size.seconds ? size.seconds * (runsAfter + 1) - elapsed : undefined;
    const expected = size?.tests && size.tests >= done ? size.tests : undefined;
    onProgress({ text, done, expected, failed, failures, secondsLeft: left && Math.ceil(left) });
    await sleep(POLL_MS, undefined, { signal });
    const results = await next();
    signal.throwIfAborted();
    const news = withIds(results.filter(({ status }) => status === 'fail').map(fromRoot))
      .map(({ id }) => id)
      .filter((id) => isNews?.(id));
    [done, failed] = [done + results.length, failed + news.length];
    failures = failures.concat(news).slice(0, MAX_FAILURES);
  }
}
