// The changed files of code whose tests are measured, and their changed lines.
import { isUtf8 } from 'node:buffer';
import { EXECUTABLE } from '../../checkpoints/disk';
import { hunksBetween, isText } from '../../checkpoints/merge';
import type { Content } from '../../checkpoints/types';
import { isInstalled } from '../../util/installed';
import { isGoForOtherSystems } from '../../util/platform';
import { isRunnerConfiguration, isTestPath, languageOf } from '../paths';
import type { Tree } from '../runners/runner';
import type { Change, Gap, Untested } from '../types';
import { type Outline, outlineOf } from './outline';

export interface Target {
  path: string;
  content: Content;
  source: string;
  /** The file with other text, in its own bytes. */
  withText(text: string): Content;
  /** Missing where the file's language has no grammar here. */
  outline?: Outline;
  /** What an earlier proof found in this file, at its present lines. */
  earlier: Untested[];
}

/** Nobody expects tests for these. */
const NOT_THE_PRODUCT =
  /(^|\/)(docs?|examples?|bench(marks?)?|vendor|migrations|\.[^/]+)\/|(^|\/)(setup|conf)\.py$|(\.config|rc|\.d|\.min|\.stories)\.[cm]?[jt]sx?$/;
const GENERATED = /@generated|\bDO NOT EDIT\b|\bauto-?generated\b/i;
/** Fewer lines in a row may equal removed ones by chance. */
const LEAST_MOVED_LINES = 3;

export const isProduct = (path: string): boolean =>
  !isTestPath(path) && !isRunnerConfiguration(path) && !isInstalled(path) && !NOT_THE_PRODUCT.test(path);

const trimmedLines = (content: Content | undefined): string[] =>
  (content?.bytes.toString('latin1').split('\n') ?? []).map((line) => line.trim());

/** The lines that the change has taken out of any file. */
function removedBy(changes: readonly Change[]): Set<string> {
  const hunks = changes.flatMap(({ before, after }) =>
    isText(before) ? hunksBetween(after?.bytes ?? Buffer.of(), before.bytes) : [],
  );
  return new Set(hunks.flatMap(({ lines }) => lines.map((line) => line.trim())));
}

/** The new lines, from 1. Those that were only moved or indented, several in a row, are not new. */
function changedLines({ before }: Change, after: Content, removed: ReadonlySet<string>): Set<number> {
  const lines = trimmedLines(after);
  const changed = new Set<number>();
  for (const { start, end } of hunksBetween(after.bytes, before?.bytes ?? Buffer.of())) {
    let moved: number[] = [];
    for (let at = start; at <= end; at++) {
      const text = lines[at] ?? '';
      if (at < end && !/\w/.test(text)) continue;
      if (at < end && removed.has(text)) moved.push(at);
      else {
        for (const index of [...(moved.length < LEAST_MOVED_LINES ? moved : []), ...(at < end ? [at] : [])])
          changed.add(index + 1);
        moved = [];
      }
    }
  }
  return changed;
}

/** Finds earlier gaps again by their text, since lines may have come or gone above them. */
function located(gaps: readonly Gap[], source: string): Untested[] {
  const lines = source.split('\n').map((line) => line.trim());
  return gaps.flatMap(({ text, line, endLine = line, ...gap }) => {
    const [nearest] = lines
      .flatMap((each, index) => (each === text ? index + 1 : []))
      .sort((a, b) => Math.abs(a - line) - Math.abs(b - line));
    return nearest ? { ...gap, line: nearest, endLine: nearest + endLine - line } : [];
  });
}

/** `gaps` are those of an earlier proof. They are measured again if their file has changed, or only tests have. */
export async function targetsOf(changes: readonly Change[], tree: Tree, gaps: readonly Gap[] = []): Promise<Target[]> {
  const files = new Map(changes.map((change) => [change.path, change]));
  const isTestsAlone =
    changes.some(({ path }) => isTestPath(path)) && !changes.some(({ path }) => isProduct(path) && languageOf(path));
  const again = gaps.filter(({ file }) => isTestsAlone || files.has(file));
  for (const { file } of again.filter((gap) => !files.has(gap.file))) {
    const text = tree.read(file);
    const content = { bytes: Buffer.from(text), mode: text.startsWith('#!') ? EXECUTABLE : '100644' };
    if (!text.includes('\ufffd')) files.set(file, { path: file, before: content, after: content });
  }
  const removed = removedBy(changes);
  const targets: Target[] = [];
  for (const [path, change] of files) {
    const content = change.after;
    if (!isText(content) || !languageOf(path) || !isProduct(path)) continue;
    // Latin-1 gives any other bytes back as they were.
    const encoding = isUtf8(content.bytes) ? 'utf8' : 'latin1';
    const source = content.bytes.toString(encoding);
    if (GENERATED.test(source.slice(0, 500)) || isGoForOtherSystems(path, source)) continue;
    const earlier = located(
      again.filter(({ file }) => file === path),
      source,
    );
    const lines = changedLines(change, content, removed);
    for (const { line, endLine = line } of earlier) for (let at = line; at <= endLine; at++) lines.add(at);
    const withText = (text: string): Content => ({ ...content, bytes: Buffer.from(text, encoding) });
    targets.push({ path, content, source, withText, earlier, outline: await outlineOf(path, source, lines) });
  }
  return targets;
}
