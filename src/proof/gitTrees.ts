import { copyFile, mkdtemp, realpath, stat, utimes } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { t } from '@vscode/l10n';
import pLimit from 'p-limit';
import { contentOf, lstatOf, SYMLINK } from '../checkpoints/disk';
import { sameContent } from '../checkpoints/merge';
import type { Difference } from '../checkpoints/types';
import { digest } from '../util/digest';
import { remove } from '../util/files';
import { fieldsOf, git, lineOf, topOf } from '../util/git';
import { isInstalled } from '../util/installed';
import type { Trees } from './types';

const SUBMODULE = '160000';
const GITS_AT_ONCE = 8;

/** `git diff` refreshes the index as it goes, so it is given a copy. */
async function changedPaths(root: string, tree: string): Promise<string[]> {
  const folder = await mkdtemp(join(tmpdir(), 'tickmark-index-'));
  try {
    const index = join(folder, 'index');
    const own = resolve(root, lineOf(await git(root, ['rev-parse', '--git-path', 'index'])));
    if (lstatOf(own)) {
      // Git distrusts entries that are as new as the index, so the copy keeps its time.
      const { mtime } = await stat(own);
      await copyFile(own, index);
      await utimes(index, mtime, mtime);
    }
    const diff = ['-c', 'core.splitIndex=false', 'diff', '--name-only', '-z', '--no-renames', tree, '--'];
    const untracked = ['ls-files', '-z', '--others', '--exclude-standard'];
    const lists = await Promise.all([git(root, diff, { index }), git(root, untracked)]);
    return [...new Set(lists.flatMap(fieldsOf))].filter((path) => !isInstalled(path));
  } finally {
    await remove(folder);
  }
}

/** The working tree against a git ref, with staged, unstaged and untracked work. It writes nothing to the repository. */
export async function gitTrees(cwd: string, ref: string): Promise<Trees> {
  const root = await topOf(cwd);
  // Git would take a ref that starts with a dash for an option.
  const tree = ref.startsWith('-')
    ? ''
    : await git(root, ['rev-parse', '--verify', `${ref}^{tree}`]).then(lineOf, () => '');
  if (!tree) throw new Error(t('“{0}” names no commit in this repository.', ref));
  const [listed, paths] = await Promise.all([git(root, ['ls-tree', '-rz', tree]), changedPaths(root, tree)]);
  const base = new Map(
    fieldsOf(listed).map((entry) => {
      const [, mode = '', blob = '', path = ''] = /^(\d+) \w+ (\w+)\t(.*)$/s.exec(entry) ?? [];
      return [path, { mode, blob }];
    }),
  );

  const differenceAt = async (path: string) => {
    const [old, place] = [base.get(path), join(root, path)];
    const stats = lstatOf(place);
    const after = stats?.isFile() || stats?.isSymbolicLink() ? await contentOf(place, stats) : undefined;
    // With the path, git converts line endings and runs filters as a checkout or a commit would.
    const filters = (mode: string): string[] => (mode === SYMLINK ? [] : [`--path=${path}`]);
    const read = old && ['cat-file', old.mode === SYMLINK ? 'blob' : '--filters', ...filters(old.mode), old.blob];
    const before = old && read && { bytes: await git(root, read), mode: old.mode };
    if (sameContent(before, after)) return [];
    const hashed =
      after && (await git(root, ['hash-object', '--stdin', ...filters(after.mode)], { input: after.bytes }));
    const version = after && hashed && { mode: after.mode, blob: lineOf(hashed) };
    return [{ path, version, difference: { path: place, before, after } }];
  };
  const files = paths.filter((path) => base.get(path)?.mode !== SUBMODULE);
  const changes = (await pLimit(GITS_AT_ONCE).map(files, differenceAt)).flat();

  // The hash depends on the files alone, so a working tree keeps it once it is committed.
  const hash = async (reverted: readonly Difference[]): Promise<string | undefined> => {
    if (files.length < paths.length) return undefined;
    const putBack = new Set(reverted.map(({ path }) => path));
    const versions = new Map(base);
    for (const { path, version } of changes.filter(({ difference }) => !putBack.has(difference.path))) {
      if (version) versions.set(path, version);
      else versions.delete(path);
    }
    return digest([...versions].map(([path, { mode, blob }]) => `${mode} ${blob} ${path}`).sort());
  };
  return { root, cwd: await realpath(cwd), differences: changes.map(({ difference }) => difference), hash };
}
