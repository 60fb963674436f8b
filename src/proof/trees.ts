import { relative } from 'node:path';
import { isInstalled } from '../util/installed';
import { isWithin, slashed } from '../util/paths';
import type { Tree } from './runners/runner';
import type { Change, Overrides, Trees } from './types';

/** The differences inside the root, other than in git's own files. */
export function changesOf({ root, differences }: Trees): Change[] {
  return differences
    .filter(({ path }) => isWithin(root, path))
    .map(({ path, before, after }) => ({ path: slashed(relative(root, path)), before, after }))
    .filter(({ path }) => !/(^|\/)\.git\//.test(path));
}

/** The overrides that undo these changes. */
export const putBack = (changes: readonly Change[]): Overrides =>
  new Map(changes.map(({ path, before }) => [path, before]));

/** A view of a tree with these overrides. */
export function treeWith({ files, read }: Tree, overrides: Overrides): Tree {
  const paths = [...new Set([...files, ...[...overrides.keys()].filter((path) => !isInstalled(path))])];
  return {
    files: paths.filter((path) => !overrides.has(path) || overrides.get(path)).sort(),
    read: (path) => (overrides.has(path) ? (overrides.get(path)?.bytes.toString() ?? '') : read(path)),
  };
}
