import type { Documents } from '../workspace/documents';
import { trustedRoots, type Workspace } from '../workspace/workspace';
import { Baseline } from './baseline';
import { LIMITS, type Limits, Snapshots } from './snapshots';
import { Storage } from './storage';

export interface StoreOptions {
  /** Tickmark's folder for this workspace. */
  storage: string;
  documents: Documents;
  maxBytes(): number;
  limits?: Partial<Limits>;
}

/** What the checkpoints of all conversations in one process share. */
export class CheckpointStore {
  readonly storage: Storage;
  readonly limits: Limits;
  /** For each running command, the files and folders that the user has changed in the editor meanwhile. */
  readonly userChanges = new Set<Set<string>>();
  private readonly snapshots = new Map<string, Snapshots>();

  constructor(readonly options: StoreOptions) {
    this.storage = new Storage(options.storage, options.maxBytes);
    this.limits = { ...LIMITS, ...options.limits };
  }

  foldersOf(workspace: Workspace): Snapshots[] {
    const { maxBytes, storage } = this.options;
    // The baselines share half of the cap.
    const room = (): number => maxBytes() / 2 / Math.max(1, workspace.roots.length);
    return trustedRoots(workspace).map((root) => {
      let folder = this.snapshots.get(root);
      if (!folder) {
        const baseline = new Baseline(root, this.storage.baselines, this.storage.grew);
        folder = new Snapshots(root, baseline, storage, this.limits, room);
        this.snapshots.set(root, folder);
      }
      return folder;
    });
  }

  /** Keeps a change to this file or folder from being taken for the work of a command that is running. */
  changedByUser(path: string): void {
    for (const paths of this.userChanges) paths.add(path);
  }
}
