import { hunksBetween, isText, patched } from '../checkpoints/merge';
import type { Content } from '../checkpoints/types';
import { isProse } from './paths';
import type { Change } from './types';

export interface CodeHunk {
  file: string;
  line: number;
  endLine: number;
  /** The file with this hunk taken out. */
  without: Content | undefined;
}

/** Blank lines, comments and imports, as most languages write them. */
const NO_CODE = /^\s*($|\/\/|\/\*|\*[\s/]|\*$|#(?![[a-z])|#include\b|(import|use|using|require|package) )/;

export function hunksOf(code: readonly Change[]): CodeHunk[] {
  return code.flatMap(({ path: file, before, after }): CodeHunk[] => {
    if (isProse(file) || !isText(after)) return [];
    const lines = String(after.bytes).trimEnd().split('\n');
    if (!isText(before)) return [{ file, line: 1, endLine: lines.length, without: before }];
    return hunksBetween(after.bytes, before.bytes)
      .filter((hunk) => [...lines.slice(hunk.start, hunk.end), ...hunk.lines].some((line) => !NO_CODE.test(line)))
      .map((hunk) => ({
        file,
        line: hunk.start + 1,
        endLine: Math.max(hunk.end, hunk.start + 1),
        without: { ...after, bytes: patched(after.bytes, [hunk]) },
      }));
  });
}
