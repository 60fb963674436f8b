import { mkdir } from 'node:fs/promises';
import { basename, join, relative } from 'node:path';
import { t } from '@vscode/l10n';
import { listOf } from '../checkpoints/commands';
import { sameVersion, versionOf } from '../checkpoints/objects';
import type { FileChange } from '../checkpoints/types';
import type { Conversation } from '../conversation/conversation';
import type { NewEvent } from '../conversation/events';
import type { Worktree } from '../conversation/worktrees';
import { Commit } from '../copies/differences';
import { branchFrom, createWorktree, removeWorktree } from '../copies/worktree';
import { messageOf } from '../util/errors';
import { topOf } from '../util/git';
import { hasRawBytes } from '../util/names';
import { isWithin, moved, realPath, slashed } from '../util/paths';
import { displayPath } from '../workspace/paths';
import type { Workspace } from '../workspace/workspace';
import { worktreeOf } from './isolation';
import type { Session } from './session';
import { atRisk, madeAt, unapplied } from './unapplied';

export const countAtRisk = async (session: Session): Promise<number> => (await atRisk(session)).length;

export interface Applied {
  /** Absolute paths in the user's copy. */
  applied: string[];
  conflicts: string[];
}

/** Gives a new conversation a worktree of its own, with the files of `from` as they are now. */
export function startWorktree(
  session: Session,
  from: Workspace = session.workspace,
  attempt?: Worktree['attempt'],
): Promise<void> {
  const { conversation, runtime } = session;
  return session.whileIdle(async (run) => {
    if (!from.trusted) throw new Error(t('A worktree needs a trusted workspace.'));
    if (from.roots.length === 0) throw new Error(t('A worktree needs an open folder.'));
    const origin = await topOf(from.cwd).catch((error: unknown) => {
      throw new Error(
        t('{0} A worktree needs one: run `git init` there, or work without a worktree.', messageOf(error)),
      );
    });
    const own = realPath(runtime.config.storage);
    const folder = join(own, 'worktrees', conversation.id.slice(0, 13), basename(origin));
    const outside = from.roots.filter((root) => !isWithin(origin, realPath(root)));
    const roots = from.roots
      .filter((root) => !outside.includes(root))
      .map((root) => moved(realPath(root), origin, folder));
    try {
      const { base, tooLarge } = await createWorktree(origin, folder, {
        documents: runtime.documents,
        storage: own,
        signal: run.signal,
      });
      run.signal.throwIfAborted();
      for (const root of roots) await mkdir(root, { recursive: true });
      conversation.append({ type: 'isolated', folder, origin, roots, base, attempt });
      const missing = [...tooLarge, ...outside];
      if (missing.length > 0)
        conversation.warn(t('Not in the worktree, being too large or in another repository: {0}', listOf(missing)));
    } catch (error) {
      await removeWorktree(origin, folder);
      throw error;
    }
  });
}

/** For a request that asks for a worktree. It must not go on in the user's own files instead. */
export async function ensureWorktree(session: Session): Promise<void> {
  const { events, state } = session.conversation;
  if (events.length === 0) await startWorktree(session);
  else if (!state.worktree) throw new Error(t('Only a new conversation can start in a worktree.'));
}

/** An apply that was cut off goes on, so that one undo takes back all of it. */
function isCutOff({ events }: Conversation): boolean {
  const last = events.findLast(
    (event) =>
      ['applying', 'run_started'].includes(event.type) ||
      (event.type === 'applied' && event.branch === undefined) ||
      (event.type === 'changed' && event.by === 'undo'),
  );
  return last?.type === 'applying';
}

/**
 * Merges the worktree's changes into the user's files as they are now. A file with a conflict is left alone. If a file
 * cannot be written, this rejects, and the log shows an apply that has not ended.
 */
export function apply(session: Session): Promise<Applied> {
  const { conversation, checkpoints } = session;
  const record = (event: NewEvent): void => {
    conversation.append(event);
    // No file may be written that an undo would not know of.
    if (conversation.storageFault)
      throw new Error(`${t('This conversation is not being saved.')} ${conversation.storageFault}`);
  };
  return session.whileIdle(async (run) => {
    const { folder, origin } = worktreeOf(conversation);
    const home = (path: string): string => moved(path, folder, origin);
    await run.settleChanges();
    const all = await unapplied(session);
    if (all.length === 0 && !isCutOff(conversation)) return { applied: [], conflicts: [] };
    if (!isCutOff(conversation)) record({ type: 'applying' });
    const differences = all.filter(({ path }) => !hasRawBytes(path));
    const { conflicts, changes } = await checkpoints.reverter.bringIn(
      differences.map((one) => ({ ...one, path: home(one.path) })),
      {
        since: madeAt(conversation),
        record: (change) => record({ type: 'changed', by: 'apply', files: [change], uncovered: [] }),
      },
    );
    const failed: string[] = [];
    for (const { path } of all.filter(({ path }) => hasRawBytes(path))) conflicts.push(home(path));
    const left = new Set(conflicts);
    const merged = differences.filter(({ path }) => !left.has(home(path)));
    const overlaps = conflicts.filter((path) => !changes.uncovered.some((cause) => cause.includes(path)));
    const uncovered = [
      ...overlaps.map((path) =>
        t(
          '{0} was left alone, because your own changes overlap. The worktree still has its version.',
          displayPath([origin], path),
        ),
      ),
      ...changes.uncovered,
    ];
    if (uncovered.length > 0) conversation.append({ type: 'changed', by: 'apply', files: [], uncovered });
    if (failed.length > 0)
      throw new Error(
        [t('The apply was cut off. Apply again to finish it, or undo it.'), ...changes.uncovered.slice(0, 5)].join(
          '\n',
        ),
      );
    const files: FileChange[] = [];
    for (const { path, after } of merged) files.push(await checkpoints.objects.store({ path, after }));
    record({ type: 'applied', files });
    return { applied: merged.map(({ path }) => home(path)).sort(), conflicts };
  });
}

/** Resolves to a warning, if some of the work could not be committed. */
export function keepAsBranch(session: Session, branch: string): Promise<string | undefined> {
  const { conversation } = session;
  return session.whileIdle(async () => {
    const { folder } = worktreeOf(conversation);
    const commit = await Commit.open(folder, await branchFrom(folder, branch, conversation.state.title || branch));
    const files: FileChange[] = [];
    const left: string[] = [];
    for (const { path, after } of await unapplied(session)) {
      const name = slashed(relative(folder, path));
      if (sameVersion(commit.versions.get(name), after && (await commit.versionOf(name, after))))
        files.push({ path, after: after && versionOf(after) });
      else left.push(name);
    }
    conversation.append({ type: 'applied', files, branch });
    if (left.length === 0) return undefined;
    const warning = t('Not in the branch, since git ignores them or lacks their filter: {0}', listOf(left));
    conversation.warn(warning);
    return warning;
  });
}

/** `confirm` is asked only if work would be lost, with the names of the files. Says whether the worktree is gone. */
export async function discard(session: Session, confirm: (files: string[]) => Promise<boolean>): Promise<boolean> {
  const { conversation, runtime, workspace } = session;
  const { worktree } = conversation.state;
  if (!worktree || worktree.isDiscarded) return true;
  return session.whileIdle(async () => {
    const files = await atRisk(session);
    if (files.length > 0 && !(await confirm(files))) return false;
    await runtime.jobs.end(conversation.id);
    runtime.mcp.leave(worktree);
    await Promise.all(runtime.checkpoints.foldersOf(workspace).map((snapshots) => snapshots.free()));
    await removeWorktree(worktree.origin, worktree.folder);
    conversation.append({ type: 'discarded' });
    return true;
  });
}
