import { t } from '@vscode/l10n';
import * as vscode from 'vscode';
import { listOf } from '../../../checkpoints/commands';
import { undo } from '../../../conversation/undo';
import { applyConversation } from '../../../runtime/attempts';
import { worktreeOf } from '../../../runtime/isolation';
import type { Runtime } from '../../../runtime/runtime';
import type { Session } from '../../../runtime/session';
import { discard, keepAsBranch } from '../../../runtime/worktrees';
import { appliedLabels } from '../../../transcript/undoLabels';
import { registerCommand } from '../commands';
import { escapeIcons, escapeLinks, showError } from '../display';
import type { Host } from '../host';
import { report } from './report';

interface Reviewing {
  review(session: Session): Promise<void>;
  closeReview(): Promise<void>;
}

async function confirmLoss(files: string[]): Promise<boolean> {
  const detail = t('Files with changes that are in neither your copy nor a branch: {0}', listOf(files));
  return Boolean(
    await vscode.window.showWarningMessage(t('Discard the worktree?'), { modal: true, detail }, t('Discard')),
  );
}

function branchNameOf({ conversation }: Session): string {
  const words = conversation.state.title.toLowerCase().match(/[\p{L}\d]+/gu) ?? [];
  return `tickmark/${words.slice(0, 5).join('-') || conversation.id.slice(0, 8)}`;
}

/** Each command takes a conversation's id, or acts on the one on show. */
export function registerWorktreeCommands(host: Host, { review, closeReview }: Reviewing): void {
  const { sessions, config } = host.runtime;
  const commands: Record<string, (session: Session) => unknown> = {
    reviewWorktree: review,
    async applyWorktree({ conversation: { id } }) {
      await closeReview();
      const result = await applyConversation(sessions, id);
      const message = escapeLinks(appliedLabels(config.workspace, result).join(' '));
      const show =
        result.conflicts.length > 0 ? vscode.window.showWarningMessage : vscode.window.showInformationMessage;
      const seq = await sessions.use(id, ({ conversation }) => conversation.ledger.latestRun);
      void show(message, ...(result.applied.length > 0 ? [t('Undo')] : [])).then(async (chosen) => {
        if (!chosen) return;
        const undoing = sessions.use(id, (session) => undo(session, (ledger) => ledger.ofRun(seq)));
        await undoing.then(
          (reversal) => report(config.workspace, reversal),
          (error: unknown) => showError(host, 'undo', error),
        );
      });
      return result;
    },
    async branchWorktree(session) {
      worktreeOf(session.conversation);
      const name = (
        await vscode.window.showInputBox({ prompt: t('Name of the new branch'), value: branchNameOf(session) })
      )?.trim();
      if (name) await keepAsBranch(session, name);
    },
    async discardWorktree(session) {
      if (!session.conversation.state.worktree) worktreeOf(session.conversation);
      if (await discard(session, confirmLoss)) await closeReview();
    },
  };
  for (const [name, command] of Object.entries(commands)) {
    registerCommand(host, name, (id) =>
      typeof id === 'string' ? sessions.use(id, command) : sessions.holding(sessions.current, command),
    );
  }
}

/** Asks how many attempts to make, and with which models. Undefined when the user cancels. */
export async function pickAttempts({ models: { profiles } }: Runtime): Promise<string[] | undefined> {
  const { model } = profiles.current;
  const title = t('Try the plan several times');
  const counts = [2, 3, 4].map((count) => ({
    count,
    label: t('{0} attempts', count),
    description: escapeIcons(model),
  }));
  const mixed = [2, 3, 4].map((count) => ({
    count,
    label: t('{0} attempts', count),
    description: t('choose a model for each'),
    isMixed: true,
  }));
  const placeHolder = t('Each runs in its own worktree, and costs its own tokens');
  const choice = await vscode.window.showQuickPick([...counts, ...mixed], { title, placeHolder });
  if (!choice) return undefined;
  const names: string[] = [];
  const other = t('Type a name…');
  while (names.length < choice.count) {
    const options = { title, placeHolder: t('The model for attempt {0}', names.length + 1) };
    const known = [...new Set([model, ...profiles.saved.map(({ name }) => name)])];
    const picked = 'isMixed' in choice ? await vscode.window.showQuickPick([...known, other], options) : model;
    const name = picked === other ? (await vscode.window.showInputBox(options))?.trim() : picked;
    if (!name) return undefined;
    names.push(name === model ? '' : name);
  }
  return names;
}
