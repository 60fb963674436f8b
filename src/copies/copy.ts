import { mkdir, readdir } from 'node:fs/promises';
import { delimiter, join, relative } from 'node:path';
import type { Environment } from '../shell/environment';
import { type Place, textAt } from '../shell/sandbox/places';
import { digest } from '../util/digest';
import { modifiedAt } from '../util/files';
import { realPath, slashed } from '../util/paths';
import { findProgram } from '../util/programs';
import { quoted } from '../util/text';
import { filesIn, type Listing, listTree } from './listing';
import { placeForCopy, syncCopy, type Target } from './sync';
import type { Copy, CopyOptions } from './types';
import { withWorkFolder } from './workFolders';

const PROBE_SECONDS = 10;

/** The start of a command that shows the copy at the project's own path. Undefined where bubblewrap cannot start. */
async function bubblewrapFor(options: CopyOptions, root: string, copy: string, work: string, original: string) {
  const { exec, env, signal } = options;
  const bwrap = findProgram('bwrap', [root], env);
  if (!bwrap) return undefined;
  const mounts = ['--dev-bind', '/', '/', '--bind', copy, root, '--bind', work, work, '--ro-bind', root, original];
  const prefix = `${quoted(bwrap)} --die-with-parent ${mounts.map(quoted).join(' ')}`;
  const { exitCode } = await exec(`${prefix} true`, { cwd: copy, env: {}, timeoutSeconds: PROBE_SECONDS, signal });
  return exitCode === 0 ? prefix : undefined;
}

async function surroundingsOf(root: string, listing: Listing, env: Environment): Promise<string> {
  const watched = [...listing].filter(([path, { kind }]) => kind === 'borrowed' || /(^|\/)\.env[^/]*$/.test(path));
  const places = watched.map(([path]) => join(root, path));
  const environments = [...places.filter((place) => !place.includes('node_modules')), env.VIRTUAL_ENV ?? []].flat();
  for (const folder of environments) {
    const versions = await readdir(join(folder, 'lib')).catch(() => []);
    places.push(...['', ...versions].map((version) => join(folder, 'lib', version, 'site-packages')));
  }
  return digest([places.sort(), await Promise.all(places.map(modifiedAt))]);
}

async function openCopy(options: CopyOptions, work: string): Promise<Copy> {
  const { exec, sandbox } = options;
  const root = realPath(options.root);
  const cachePath = slashed(relative(root, options.cacheFolder));
  const listing = await listTree(root, (path) => path === cachePath);
  const original = join(work, 'original');
  const folder = await placeForCopy(root, join(work, 'tree'));
  await mkdir(original, { recursive: true });
  const bubblewrap = sandbox ? undefined : await bubblewrapFor(options, root, folder, work, original);
  const isMoved = sandbox?.canMove ?? bubblewrap !== undefined;
  const seenAt = isMoved ? root : folder;
  // Tickmark writes the rest of `work` with the user's rights, so a confined test must not put links there.
  const places: Place[] = [
    { path: work, access: 'read' },
    { path: folder, access: 'write' },
  ];
  if (isMoved)
    places.push({ path: root, access: 'write', from: folder }, { path: original, access: 'read', from: root });
  const changed = new Set(options.changes.map(({ path }) => path));
  // Cargo's build folder outlives the proof, so it may have been built from another version of any source file.
  const isFresh = (path: string): boolean => changed.has(path) || path.endsWith('.rs');
  const target: Target = { root, listing, folder, original: isMoved ? original : root, isFresh };
  return {
    root,
    folder,
    seenAt,
    files: filesIn(listing),
    surroundings: await surroundingsOf(root, listing, options.env),
    read: (path) => textAt(join(root, path)),
    async folderBeside(name, access) {
      const path = join(work, name);
      await mkdir(path, { recursive: true });
      if (access === 'write') places.push({ path, access });
      return path;
    },
    show: (overrides) => syncCopy(target, overrides),
    async run(text, { subfolder, env, timeoutSeconds, signal: own }) {
      const signal = AbortSignal.any([options.signal, own ?? options.signal]);
      await mkdir(join(folder, subfolder), { recursive: true });
      const command = bubblewrap
        ? `${bubblewrap} --chdir ${quoted(join(root, subfolder))} "$BASH" -c ${quoted(text)}`
        : text;
      // Keeps git in the copy from finding a repository that happens to hold the cache folder.
      const GIT_CEILING_DIRECTORIES = [work, options.env.GIT_CEILING_DIRECTORIES].filter(Boolean).join(delimiter);
      const cwd = join(sandbox ? seenAt : folder, subfolder);
      return exec(command, { cwd, env: { ...env, GIT_CEILING_DIRECTORIES }, timeoutSeconds, signal, places });
    },
  };
}

/** Lends a copy of the project for as long as `work` takes. */
export function withCopy<T>(options: CopyOptions, work: (copy: Copy) => Promise<T>): Promise<T> {
  return withWorkFolder(options.cacheFolder, options.root, async (folder) => work(await openCopy(options, folder)));
}
