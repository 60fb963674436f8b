import { type Dirent, existsSync, lstatSync } from 'node:fs';
import { readdir, readlink } from 'node:fs/promises';
import { dirname, isAbsolute, join, relative, resolve } from 'node:path';
import { t } from '@vscode/l10n';
import { isInstalled } from '../util/installed';
import { isWithin } from '../util/paths';

/** A `link` leads into the copy or out of the project. What is `borrowed`, such as a package, is linked, not copied. */
export type Entry =
  | { kind: 'file'; size: number; mtimeMs: number; mode: number }
  | { kind: 'link'; target: string }
  | { kind: 'folder' | 'borrowed' };

/** By path from the root, with forward slashes. A folder comes before what it holds. */
export type Listing = Map<string, Entry>;

const MAX_ENTRIES = 200_000;
/** A larger file is linked, not copied. */
const MAX_COPIED_BYTES = 256 * 2 ** 20;

/** Caches, which could make an old tree run the new code, and the large parts of a git repository. */
const LEFT_OUT =
  /(^|\/)(__pycache__|\.(pytest|mypy|ruff)_cache|\.[tn]ox|\.gradle|node_modules\/\.(cache|vite.*)|\.git\/(objects|lfs|logs|hooks|modules|worktrees))$/;
/** Folders of build output, with the files beside them that show it. */
const BUILD_FOLDERS = new Map([
  ['target', ['Cargo.toml', 'pom.xml']],
  ['build', ['build.gradle', 'build.gradle.kts']],
]);

export function filesIn(listing: Listing): string[] {
  return [...listing].flatMap(([path, { kind }]) => (kind === 'file' && !isInstalled(path) ? path : []));
}

async function entryOf(root: string, path: string, item: Dirent): Promise<Entry | undefined> {
  const place = join(root, path);
  if (LEFT_OUT.test(path)) return undefined;
  if (item.isSymbolicLink()) {
    const written = await readlink(place);
    const target = resolve(dirname(place), written);
    if (!isWithin(root, target)) return { kind: 'link', target };
    // A workspace link has to lead to the copy's package, and not to the user's.
    return { kind: 'link', target: isAbsolute(written) ? relative(dirname(place), target) || '.' : written };
  }
  if (item.isDirectory()) {
    if (BUILD_FOLDERS.get(item.name)?.some((name) => existsSync(join(place, '..', name)))) return undefined;
    const isPackage = /(^|\/)node_modules\/(@[^/]+\/[^/]+|(?!@|\.bin$)[^/]+)$/.test(path);
    const isEnvironment = ['pyvenv.cfg', 'conda-meta'].some((name) => existsSync(join(place, name)));
    return { kind: isPackage || isEnvironment ? 'borrowed' : 'folder' };
  }
  // A `.git` file would lead git to the user's own index.
  if (!item.isFile() || item.name === '.git') return undefined;
  const { size, mtimeMs, mode } = lstatSync(place);
  return size > MAX_COPIED_BYTES ? { kind: 'borrowed' } : { kind: 'file', size, mtimeMs, mode };
}

/** What a copy of the folder has to hold. */
export async function listTree(root: string, skip = (_path: string): boolean => false): Promise<Listing> {
  const listing: Listing = new Map();
  const visit = async (folder: string): Promise<void> => {
    if (listing.size > MAX_ENTRIES) throw new Error(t('The project has more than {0} files.', MAX_ENTRIES));
    const items = await readdir(join(root, folder), { withFileTypes: true }).catch(() => []);
    await Promise.all(
      items.map(async (item) => {
        const path = folder + item.name;
        const entry = skip(path) ? undefined : await entryOf(root, path, item).catch(() => undefined);
        if (entry) listing.set(path, entry);
        if (entry?.kind === 'folder') await visit(`${path}/`);
      }),
    );
  };
  await visit('');
  return listing;
}
