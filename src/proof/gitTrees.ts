import { realpath } from 'node:fs/promises';
import { join, posix } from 'node:path';
import { t } from '@vscode/l10n';
import pLimit from 'p-limit';
import { sameContent } from '../checkpoints/merge';
import type { Difference } from '../checkpoints/types';
import { Commit, changesSince, contentAt, GITS_AT_ONCE, submoduleAt } from '../copies/differences';
import { digest } from '../util/digest';
import { git, lineOf, topOf } from '../util/git';
import type { Change, Trees } from './types';

const TRIES = 3;

const answerOf = (root: string, ...args: string[]): Promise<string> => git(root, args).then(lineOf, () => '');

/** Where the work in hand left `ref`. What `ref` has gained since is no part of the change. */
async function mergeBaseWith(root: string, ref: string): Promise<string> {
  const commitOf = (name: string): Promise<string> => answerOf(root, 'rev-parse', '--verify', `${name}^{commit}`);
  // Git would take a ref that starts with a dash for an option.
  const [commit, merging] = await Promise.all([ref.startsWith('-') ? '' : commitOf(ref), commitOf('MERGE_HEAD')]);
  if (!commit) throw new Error(t('“{0}” names no commit in this repository.', ref));
  const base = await answerOf(root, 'merge-base', commit, 'HEAD', ...(merging ? [merging] : []));
  if (base) return base;
  throw new Error(
    (await answerOf(root, 'rev-parse', '--is-shallow-repository')) === 'true'
      ? t('This clone is too shallow to show where your work left “{0}”. Run: git fetch --unshallow', ref)
      : t('“{0}” has no commit in common with HEAD.', ref),
  );
}

interface Found {
  /** The paths that git names. */
  paths: string[];
  /** By the commit of the repository, and of each submodule that has changed. Paths are from that commit's top. */
  parts: { commit: Commit; prefix: string; changes: Change[] }[];
}

/** With `isListing`, no file is read. */
async function find(commit: Commit, prefix: string, isListing = false): Promise<Found> {
  const paths = await commit.changedPaths();
  const [stranded] = isListing ? [] : await commit.filters.stranded(paths.filter((path) => commit.versions.has(path)));
  if (stranded)
    throw new Error(t('{0} has changed, and the git filter that gives its old content cannot run.', prefix + stranded));
  const changes = isListing ? [] : await changesSince(commit, paths);
  const found = { paths: paths.map((path) => prefix + path), parts: [{ commit, prefix, changes }] };
  for (const path of paths) {
    const submodule = await submoduleAt(commit, path);
    const inner = submodule && (await find(submodule, `${prefix}${path}/`, isListing));
    if (inner) [found.paths, found.parts] = [found.paths.concat(inner.paths), found.parts.concat(inner.parts)];
  }
  return found;
}

/** The changes at one moment. A `git stash` or a checkout in mid-read would give half of each state. */
async function findSteady(commit: Commit): Promise<Found> {
  for (let tries = 0; tries < TRIES; tries++) {
    const found = await find(commit, '');
    let isSteady = (await find(commit, '', true)).paths.join('\0') === found.paths.join('\0');
    for (const { commit, changes } of found.parts)
      for (const { path, after } of changes) isSteady &&= sameContent(after, await contentAt(join(commit.top, path)));
    if (isSteady) return found;
  }
  throw new Error(t('The files keep changing. Take the proof again once they are at rest.'));
}

/**
 * The working tree against its merge base with a git ref, with staged, unstaged and untracked work, in submodules too.
 * It writes nothing to the repository.
 */
export async function gitTrees(cwd: string, ref: string): Promise<Trees> {
  const root = await topOf(cwd);
  const commit = await Commit.open(root, await mergeBaseWith(root, ref));
  const { paths, parts } = await findSteady(commit);
  const all = parts.flatMap(({ commit, prefix, changes }) => changes.map((change) => ({ commit, prefix, ...change })));
  const changes = await pLimit(GITS_AT_ONCE).map(all, async ({ commit, prefix, path, before, after }) => ({
    name: posix.join(prefix, path),
    version: after && (await commit.versionOf(path, after)),
    difference: { path: join(commit.top, path), before, after },
  }));

  // The hash depends on the files alone, so a working tree keeps it once it is committed.
  const hash = async (reverted: readonly Difference[]): Promise<string> => {
    const putBack = new Set(reverted.map(({ path }) => path));
    const versions = new Map(commit.versions);
    for (const { name, version } of changes.filter(({ difference }) => !putBack.has(difference.path))) {
      // A submodule's files are not listed, so one that is gone from it has to be.
      if (version || !versions.delete(name)) versions.set(name, version ?? { mode: '0', blob: '0' });
    }
    return digest([...versions].map(([path, { mode, blob }]) => `${mode} ${blob} ${path}`).sort());
  };
  const known = new Set(paths);
  const isCurrent = async (): Promise<boolean> => (await find(commit, '', true)).paths.every((path) => known.has(path));
  const trees = {
    root,
    cwd: await realpath(cwd),
    differences: changes.map(({ difference }) => difference),
    hash,
    isCurrent,
  };
  return trees;
}
