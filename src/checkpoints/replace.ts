// How an undo or an apply puts one version of a file in the place of another.
import { chmod, mkdir, rename, rm, symlink, unlink } from 'node:fs/promises';
import { dirname } from 'node:path';
import { linked, stagingPath } from '../workspace/disk';
import type { Documents } from '../workspace/documents';
import { EXECUTABLE, lstatOf, modeOf, SYMLINK } from './disk';
import { permissionsOf } from './permissions';
import type { Content } from './types';

export interface Replacement {
  path: string;
  now: Content | undefined;
  wanted: Content | undefined;
  permissions?: number;
  /** A file with the wanted bytes that is about to be removed, as after a move. */
  twin?: string;
}

/** A failure leaves the file as it was. */
export async function replace(
  { path, now, wanted, permissions, twin }: Replacement,
  documents: Documents,
): Promise<void> {
  if (wanted?.mode === SYMLINK) {
    await mkdir(dirname(path), { recursive: true });
    const staged = stagingPath(path);
    await symlink(wanted.bytes, staged);
    try {
      // The editor must let go of any unsaved text.
      if (now && now.mode !== SYMLINK) await documents.restore(path, undefined);
      await rename(staged, path);
    } finally {
      await rm(staged, { force: true });
    }
    return;
  }
  if (now?.mode === SYMLINK) await unlink(path);
  if (!wanted) return now?.mode === SYMLINK ? undefined : documents.restore(path, undefined);
  try {
    if (twin) await mkdir(dirname(path), { recursive: true });
    // The moved file itself goes back, with its access control list and extended attributes.
    if (!twin || !linked(twin, path)) await documents.restore(path, wanted.bytes, permissions);
  } catch (error) {
    if (now?.mode === SYMLINK) await symlink(now.bytes, path);
    throw error;
  }
  const stats = lstatOf(path);
  if (permissions !== undefined && permissions !== permissionsOf(stats)) await chmod(path, permissions);
  else if (stats && modeOf(stats) !== wanted.mode)
    await chmod(path, wanted.mode === EXECUTABLE ? stats.mode | ((stats.mode & 0o444) >> 2) : stats.mode & ~0o111);
}
