import { t } from '@vscode/l10n';
import { codeOf, messageOf } from '../util/errors';
import { GitError } from '../util/git';

/** The baseline's git runs with no locale, so it speaks English. */
const GIT_CANNOT_STORE =
  /No space left|diskspace|quota|Read-only file|(unable to|could not|couldn't|cannot|failed to) (write|create)|insufficient permission/i;

/** A checkpoint or the log cannot be stored. The message is for the user. */
export class StorageFault extends Error {
  constructor(folder: string, cause: unknown) {
    super(
      t(
        'Tickmark cannot write its checkpoints or its log in {0}, so it will not change your files until it can. {1}',
        folder,
        messageOf(cause),
      ),
    );
  }
}

/** Whether the fault lies with Tickmark's own storage, and not with a project that cannot be covered. */
export function isStorageFault(error: unknown): boolean {
  if (error instanceof GitError) return GIT_CANNOT_STORE.test(error.stderr);
  return /^E[A-Z]+$/.test(codeOf(error) ?? '');
}
