import { constants, existsSync, lstatSync, readlinkSync } from 'node:fs';
import { copyFile, mkdir, readdir, symlink, utimes, writeFile } from 'node:fs/promises';
import { basename, dirname, join, posix, relative, sep } from 'node:path';
import { EXECUTABLE, PLAIN, SYMLINK } from '../checkpoints/disk';
import type { Content } from '../checkpoints/types';
import { codeOf } from '../util/errors';
import { remove } from '../util/files';
import type { Entry, Listing } from './listing';
import type { Overrides } from './types';

/** The copy keeps its own compiled files between runs, since compiling can take longer than the tests. */
const PYTHON_CACHE = '__pycache__';

type Wanted = Entry | { kind: 'content'; content: Content };

export interface Target {
  root: string;
  listing: Listing;
  folder: string;
  /** Where commands find the user's folder, which bubblewrap covers with the copy. */
  original: string;
  /** Files that must look newer than anything built from another version of them. */
  isFresh(path: string): boolean;
}

/**
 * Makes a place for the copy inside `parent`. A project that is part of a larger repository gets links to its
 * neighbours, since it may use their packages and configuration.
 */
export async function placeForCopy(root: string, parent: string): Promise<string> {
  let top = root;
  while (!existsSync(join(top, '.git')) && dirname(top) !== top) top = dirname(top);
  if (dirname(top) === top) top = root;
  let [from, to] = [top, join(parent, basename(top))];
  for (const step of relative(top, root).split(sep).filter(Boolean)) {
    await mkdir(to, { recursive: true });
    const neighbours = (await readdir(from)).filter((name) => name !== step && name !== '.git');
    await Promise.all(neighbours.map((name) => symlink(join(from, name), join(to, name), 'junction').catch(() => {})));
    [from, to] = [join(from, step), join(to, step)];
  }
  await mkdir(to, { recursive: true });
  return to;
}

function wantedByFolder({ original, listing }: Target, overrides: Overrides): Map<string, Map<string, Wanted>> {
  const folders = new Map<string, Map<string, Wanted>>();
  const want = (path: string, wanted: Wanted): void => {
    const folder = posix.dirname(path);
    folders.set(folder, (folders.get(folder) ?? new Map<string, Wanted>()).set(posix.basename(path), wanted));
  };
  const put = (path: string, content: Content): void => {
    want(path, { kind: 'content', content });
    // Each parent becomes a real folder, so that nothing is ever written through a link.
    for (let at = posix.dirname(path); at !== '.'; at = posix.dirname(at)) want(at, { kind: 'folder' });
  };
  const drop = (path: string): void => {
    const siblings = folders.get(posix.dirname(path));
    // Python would import a folder that is left empty.
    if (siblings?.delete(posix.basename(path)) && siblings.size === 0) drop(posix.dirname(path));
  };
  for (const [path, entry] of listing) want(path, entry);
  for (const [path, content] of overrides) if (!content) drop(path);
  for (const [path, content] of overrides) if (content) put(path, content);
  // The copy's repository reads the user's objects, and writes only its own.
  const objects = { bytes: Buffer.from(join(original, '.git', 'objects')), mode: PLAIN };
  if (listing.get('.git')?.kind === 'folder') put('.git/objects/info/alternates', objects);
  return folders;
}

/** Synchronous, since it runs for every file and a promise costs several times as much as the call. */
function isCurrent(place: string, wanted: Wanted): boolean {
  const stats = lstatSync(place);
  if (wanted.kind === 'folder') return stats.isDirectory();
  if (wanted.kind === 'link') return stats.isSymbolicLink() && readlinkSync(place) === wanted.target;
  if (wanted.kind !== 'file') return false;
  return stats.mode === wanted.mode && stats.size === wanted.size && Math.abs(stats.mtimeMs - wanted.mtimeMs) < 0.01;
}

async function write(place: string, wanted: Wanted, source: string, isFresh: boolean): Promise<void> {
  if (wanted.kind === 'folder') await mkdir(place);
  else if (wanted.kind === 'link') await symlink(wanted.target, place, 'junction');
  else if (wanted.kind === 'content') {
    const { bytes, mode } = wanted.content;
    if (mode === SYMLINK) await symlink(bytes, place);
    else await writeFile(place, bytes, { mode: mode === EXECUTABLE ? 0o755 : 0o644 });
  } else if (wanted.kind === 'file') {
    await copyFile(source, place, constants.COPYFILE_FICLONE);
    const seconds = (isFresh ? Date.now() : wanted.mtimeMs) / 1000;
    await utimes(place, seconds, seconds);
  }
}

/** Python trusts a compiled file if the source's size and second are the same, as they can be for two versions. */
async function removeCompiled(source: string): Promise<void> {
  const folder = join(dirname(source), PYTHON_CACHE);
  const own = (await readdir(folder).catch(() => [])).filter((name) => name.startsWith(`${basename(source, '.py')}.`));
  await Promise.all(own.map((name) => remove(join(folder, name))));
}

/** Makes the copy equal to the new tree with these overrides. Only what differs is written. */
export async function syncCopy(copy: Target, overrides: Overrides): Promise<void> {
  const folders = wantedByFolder(copy, overrides);
  const sync = async (folder: string): Promise<void> => {
    const entries = folders.get(folder) ?? new Map<string, Wanted>();
    const present = new Set(await readdir(join(copy.folder, folder)));
    // A test may have left a link by that name, through which files elsewhere would be removed.
    const isCache = (name: string): boolean =>
      name === PYTHON_CACHE && lstatSync(join(copy.folder, folder, name)).isDirectory();
    const strays = [...present].filter((name) => !entries.has(name) && !isCache(name));
    await Promise.all(strays.map((name) => remove(join(copy.folder, folder, name))));
    const syncEntry = async ([name, entry]: [string, Wanted]): Promise<void> => {
      const path = posix.join(folder, name);
      const place = join(copy.folder, path);
      const wanted: Wanted = entry.kind === 'borrowed' ? { kind: 'link', target: join(copy.original, path) } : entry;
      const isFresh = wanted.kind === 'file' && copy.isFresh(path);
      if (!present.has(name) || isFresh || !isCurrent(place, wanted)) {
        if (present.has(name)) await remove(place);
        if (name.endsWith('.py') && present.has(PYTHON_CACHE)) await removeCompiled(place);
        await write(place, wanted, join(copy.root, path), isFresh).catch((error: unknown) => {
          // The file has gone since it was listed, or the user's own tests could not read it either.
          if (!['ENOENT', 'EACCES'].includes(codeOf(error) ?? '')) throw error;
        });
      }
      if (wanted.kind === 'folder') await sync(path);
    };
    await Promise.all([...entries].map(syncEntry));
  };
  await sync('.');
}
