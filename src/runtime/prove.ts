import { t } from '@vscode/l10n';
import { guardBetweenRuns } from '../agent/toolkit';
import type { ProofRecord } from '../conversation/steps';
import { treeNow } from '../plan/checks';
import { renderBroken } from '../plan/render';
import { screenProof } from '../plan/screenProof';
import { messageOf } from '../util/errors';
import type { Session } from './session';

export interface ProveRequest {
  /** A git ref. */
  base: string;
  hunks?: boolean;
  /** The workspace folder, if not the first. */
  folder?: string;
}

/** The proof of the working tree against a git ref. It needs no model, and rejects only when it is stopped. */
export function proveWorkingTree(session: Session, { base, hunks, folder }: ProveRequest): Promise<ProofRecord> {
  return session.whileIdle(async (run) => {
    const [{ gitTrees }, { unknownResult }] = await Promise.all([
      import('../proof/gitTrees'),
      import('../proof/result'),
    ]);
    try {
      if (!run.workspace.trusted)
        throw new Error(t('The proof runs the project’s code, so it needs a trusted workspace.'));
      const trees = await gitTrees(folder ?? run.workspace.cwd, base);
      return await session.proverFor(run).prove(trees, { hunks, byUser: true });
    } catch (error) {
      run.signal.throwIfAborted();
      return unknownResult(messageOf(error));
    }
  });
}

/** Takes that proof in a conversation of its own, where it can be read, and followed by a task. */
export async function showProof(session: Session, request: ProveRequest): Promise<ProofRecord> {
  const { conversation, checkpoints } = session;
  conversation.append({ type: 'renamed', title: t('Proof against {0}', request.base) });
  const hashing = treeNow(conversation, checkpoints);
  const record = { ...(await proveWorkingTree(session, request)), tree: await hashing };
  conversation.append({ type: 'proved', ...record, base: request.base });
  if (record.proof.verdict === 'broken') {
    const told = await session.whileIdle(async (run) => {
      await guardBetweenRuns(run, session.toolkits);
      return screenProof(run, record);
    });
    conversation.append({ type: 'note', text: renderBroken(told, 8000, conversation.copies), queued: true });
  }
  return record;
}
