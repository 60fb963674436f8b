import { sameVersion } from './objects';
import type { Difference, FileChange } from './types';

/** Each file's changes, oldest first. Those that follow on from each other become one. */
export function byFile(changes: readonly FileChange[]): Map<string, FileChange[]> {
  const files = new Map<string, FileChange[]>();
  for (const change of changes) {
    const chain = files.get(change.path) ?? [];
    const last = chain.at(-1);
    if (!last || !sameVersion(last.after, change.before)) chain.push(change);
    else chain[chain.length - 1] = { ...last, ...lostIn(last, change), after: change.after };
    files.set(change.path, chain);
  }
  return files;
}

/** The permissions that two changes in a row have taken away. */
export function lostIn(
  older: FileChange | Difference,
  newer: FileChange | Difference,
): Pick<FileChange, 'permissions' | 'folders'> {
  const permissions = older.permissions ?? newer.permissions;
  return {
    ...(permissions !== undefined && { permissions }),
    ...((older.folders ?? newer.folders) && { folders: { ...newer.folders, ...older.folders } }),
  };
}
