import * as z from 'zod';

/** One side of a change: a git object id and a git file mode. */
const versionSchema = z.object({ blob: z.string(), mode: z.string() });
export type Version = z.infer<typeof versionSchema>;

/** `path` is absolute. A missing side means that the file did not exist. */
export const fileChangeSchema = z.object({
  path: z.string(),
  before: versionSchema.optional(),
  after: versionSchema.optional(),
  /** The outermost folder that was made for a new file. An undo removes it if it ends up empty. */
  newFolder: z.string().optional(),
  /**
   * The file changed while a command ran, and someone else may have done it. `unnamed`: the command does not mention
   * the file. `contested`: someone else is known to have been at work. `branch`: git wrote it, as it moved HEAD.
   */
  doubt: z.enum(['unnamed', 'contested', 'branch']).optional(),
});
export type FileChange = z.infer<typeof fileChangeSchema>;

export const changeSetSchema = z.object({
  files: z.array(fileChangeSchema),
  /** What may have changed but cannot be undone, in words for the user. */
  uncovered: z.array(z.string()),
  /** Covered files may have changed that are not in `files`, so the tree from before cannot be put together again. */
  isIncomplete: z.boolean().optional(),
  /** How a command moved git's HEAD, by names such as `main (1a2b3c4)`. */
  headMoves: z.array(z.object({ from: z.string(), to: z.string() })).optional(),
});
export type ChangeSet = z.infer<typeof changeSetSchema>;

/** A file's bytes, or a symlink's target, with its git file mode. */
export interface Content {
  bytes: Buffer;
  mode: string;
}

/** A change with both of its sides at hand. */
export interface Difference extends Omit<FileChange, 'before' | 'after'> {
  before?: Content;
  after?: Content;
}

export interface Reversal {
  /** Absolute paths. */
  restored: string[];
  conflicts: string[];
  /** Those of the conflicts that were left because their author is in doubt. */
  unsure?: string[];
  /** The moves of HEAD that the changes came with, which stay. */
  headMoves?: ChangeSet['headMoves'];
  /** It brought changes back. */
  isRedo?: boolean;
  /** What the reversal itself changed, so that it can be reversed in turn. */
  changes: ChangeSet;
}
