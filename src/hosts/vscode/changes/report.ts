import { t } from '@vscode/l10n';
import * as vscode from 'vscode';
import type { Reversal } from '../../../checkpoints/types';
import { type ConfirmUndo, UndoCancelled } from '../../../conversation/undo';
import { doubtQuestion, reversalLabels } from '../../../transcript/undoLabels';
import type { Workspace } from '../../../workspace/workspace';
import { escapeLinks } from '../display';

export function confirmIn(workspace: Workspace): ConfirmUndo {
  return async (doubts) => {
    const { question, detail, yes, no } = doubtQuestion(workspace, doubts);
    const answer = await vscode.window.showWarningMessage(question, { modal: true, detail }, ...(no ? [no] : []), yes);
    if (!answer) throw new UndoCancelled();
    return answer === yes;
  };
}

/** Tells the user what an undo did, and what it left. */
export async function report(workspace: Workspace, reversal: Reversal, takeBack?: () => void): Promise<void> {
  const { restored, conflicts, failed, replaced, changes } = reversal;
  const message = escapeLinks(reversalLabels(workspace, reversal).join(' '));
  const buttons = takeBack && restored.length > 0 ? [t('Take back')] : [];
  const { showErrorMessage, showWarningMessage, showInformationMessage } = vscode.window;
  const needsCare = conflicts.length > 0 || replaced || changes.inGit;
  const show = failed ? showErrorMessage : needsCare ? showWarningMessage : showInformationMessage;
  if (await show(message, ...buttons)) takeBack?.();
}
