import { readlink } from 'node:fs/promises';
import { t } from '@vscode/l10n';
import type { Effect, WriteEffect } from '../policy/effects';
import { messageOf } from '../util/errors';
import { identityOf, realPath } from '../util/paths';
import { displayPath } from '../workspace/paths';
import type { Workspace } from '../workspace/workspace';
import { isSpelledOtherwise } from './caseRenames';
import { CommandRecorder } from './commands';
import { lstatOf, modeOf, outermostNew } from './disk';
import type { JournalEntry } from './journal';
import type { Objects } from './objects';
import { patchOf } from './patch';
import { byFile, Reverter } from './revert';
import type { CheckpointStore } from './store';
import type { ChangeSet, FileChange, Version } from './types';

type Finish = () => Promise<ChangeSet>;

/** One conversation's record of file changes. */
export class Checkpoints {
  readonly reverter: Reverter;
  readonly objects: Objects;
  private readonly commands: CommandRecorder;

  constructor(
    private readonly store: CheckpointStore,
    private readonly workspace: Workspace,
    private readonly conversationId: string,
  ) {
    this.objects = store.storage.objectsOf(conversationId);
    this.commands = new CommandRecorder(store, workspace, this.objects, conversationId);
    this.reverter = new Reverter(this.objects, store.options.documents, (paths) => this.announce(paths));
  }

  /** Call at the start of each run. Takes the first snapshot while the model thinks. */
  warmUp(): void {
    this.commands.saidInRun.clear();
    this.store.storage.measure();
    for (const folder of this.store.foldersOf(this.workspace)) folder.warmUp();
  }

  /**
   * Call before effects that may change files. The returned function must be called after them, and gives what
   * changed. Neither rejects, unless `signal` aborts the wait for the first snapshot.
   */
  async begin(effects: readonly Effect[], signal?: AbortSignal): Promise<Finish> {
    signal?.throwIfAborted();
    const commands = effects.flatMap((effect) =>
      effect.kind === 'command' ? effect.command : effect.kind === 'external' ? effect.input : [],
    );
    const finishes = commands.length > 0 ? [await this.commands.begin(commands.join('\n'), signal)] : [];
    for (const effect of effects) if (effect.kind === 'write') finishes.push(this.beginWrite(effect));
    const finishAll = async (): Promise<ChangeSet> => {
      const sets: ChangeSet[] = [];
      for (const finish of finishes) sets.push(await finish());
      await this.store.storage.keepUnderCap();
      const headMoves = sets.flatMap((set) => set.headMoves ?? []);
      const [files, uncovered] = [sets.flatMap((set) => set.files), sets.flatMap((set) => set.uncovered)];
      return { files, uncovered, ...(headMoves.length > 0 && { headMoves }) };
    };
    let finished: Promise<ChangeSet> | undefined;
    return () => {
      finished ??= finishAll();
      return finished;
    };
  }

  /** Records what has changed outside any call. */
  async settle(): Promise<void> {}

  /**
   * The hash of all covered files as they are now, or undefined when that cannot be known. Each of `instead` counts as
   * the version that it gives, or with none as missing.
   */
  async treeHash(instead: ReadonlyMap<string, Version | undefined> = new Map()): Promise<string | undefined> {
    const folders = this.store.foldersOf(this.workspace);
    const hashes = await Promise.all(folders.map((folder) => folder.treeHash(instead).catch(() => '')));
    return hashes.length > 0 && hashes.every(Boolean) ? hashes.join() : undefined;
  }

  /** The net effect of these changes as a unified diff, with paths relative to the workspace. */
  async diff(changes: readonly FileChange[]): Promise<string> {
    let text = '';
    for (const [path, chain] of byFile(changes)) {
      const name = displayPath(this.workspace.roots, path);
      const differences = await this.reverter.net(chain).catch(() => undefined);
      if (!differences) text += `${name} changed, but its checkpoint is no longer stored\n`;
      for (const difference of differences?.toReversed() ?? []) text += await patchOf(name, difference);
    }
    return text;
  }

  /** Frees what is stored, when the conversation is deleted. */
  async discard(): Promise<void> {
    if (!(await this.store.storage.discard(this.objects))) return;
    await Promise.all(this.store.foldersOf(this.workspace).map((folder) => folder.free()));
  }

  /** Keeps writes from being taken for the work of a command that is running, in any conversation. */
  private announce(paths: string[]): JournalEntry {
    return this.store.storage.journal.begin({ author: this.conversationId, paths });
  }

  private async bytesAfter({ path, isWhole }: WriteEffect): Promise<Buffer | undefined> {
    if (isWhole && isSpelledOtherwise(path)) return undefined;
    if (isWhole && lstatOf(path)?.isSymbolicLink()) return readlink(path, 'buffer');
    return this.store.options.documents.read(path);
  }

  private beginWrite(effect: WriteEffect): Finish {
    // A write goes through a symlink, so the file that changes is its target.
    const path = effect.isWhole ? effect.path : identityOf(this.workspace.roots, realPath(effect.path));
    const before = effect.before && { bytes: Buffer.from(effect.before), mode: modeOf(lstatOf(path)) };
    const newFolder = before ? undefined : outermostNew(path);
    const entry = this.announce([path]);
    const record: Finish = async () => {
      try {
        const bytes = await this.bytesAfter(effect);
        const after = bytes && { bytes: Buffer.from(bytes), mode: modeOf(lstatOf(path)) };
        if (before && after ? before.bytes.equals(after.bytes) : before === after) return { files: [], uncovered: [] };
        if ((before?.bytes.length ?? 0) + (after?.bytes.length ?? 0) > this.store.options.maxBytes() / 4) {
          throw new Error(t('it does not fit in tickmark.checkpoints.maxMegabytes'));
        }
        return { files: [await this.objects.store({ path, before, after, newFolder })], uncovered: [] };
      } catch (error) {
        const name = displayPath(this.workspace.roots, path);
        return { files: [], uncovered: [t('The change to {0} cannot be undone: {1}.', name, messageOf(error))] };
      }
    };
    return async () => {
      const changes = await record();
      entry.end(changes.uncovered.length > 0 ? undefined : changes.files);
      return changes;
    };
  }
}
