import { t } from '@vscode/l10n';
import { hunksBetween, isText, patched } from '../checkpoints/merge';
import type { Content } from '../checkpoints/types';
import { isProse } from './paths';
import { sightingsIn, type Test } from './results';
import type { RunOptions, RunSuite } from './suite';
import type { Change, Untested } from './types';

/** Each hunk costs one run of the suite. */
export const MAX_HUNKS = 50;

export interface CodeHunk {
  file: string;
  line: number;
  endLine: number;
  /** The file with this hunk taken out. */
  without: Content | undefined;
}

export function hunksOf(code: readonly Change[]): CodeHunk[] {
  return code.flatMap(({ path: file, before, after }): CodeHunk[] => {
    if (isProse(file)) return [];
    if (!isText(before) || !isText(after))
      return [
        {
          file,
          line: 1,
          endLine: isText(after) ? String(after.bytes).trimEnd().split('\n').length : 1,
          without: before,
        },
      ];
    return hunksBetween(after.bytes, before.bytes).map((hunk) => ({
      file,
      line: hunk.start + 1,
      endLine: Math.max(hunk.end, hunk.start + 1),
      without: { ...after, bytes: patched(after.bytes, [hunk]) },
    }));
  });
}

/** The hunks without which all of the `passing` tests still pass. */
export async function untestedHunks(
  hunks: readonly CodeHunk[],
  passing: readonly Test[],
  run: RunSuite,
  how: RunOptions,
): Promise<Untested[]> {
  const untested: Untested[] = [];
  for (const [index, { without, ...place }] of hunks.entries()) {
    const stage = { text: t('Running the tests without hunk {0} of {1}', index + 1, hunks.length) };
    const seen = sightingsIn(await run(new Map([[place.file, without]]), { ...how, stage }));
    if (passing.every((test) => seen(test).outcome === 'pass')) untested.push({ ...place, why: 'not noticed' });
  }
  return untested;
}
