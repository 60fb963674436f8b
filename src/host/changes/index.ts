import { existsSync } from 'node:fs';
import * as vscode from 'vscode';
import * as z from 'zod';
import { ConversationCheckpoints } from '../../files/checkpoints/checkpoints';
import type { Checkpoints } from '../../files/checkpoints/types';
import { Workspace } from '../../files/checkpoints/workspace';
import type { FileStore } from '../../files/store';
import type { Host } from '../host';
import { userSetting } from '../settings';
import { workspaceRoots } from '../workspace';

const DEFAULT_MEGABYTES = 2048;

/** The git that the user chose for the editor, else the one on the PATH. */
function gitProgram(): string {
  const paths = [vscode.workspace.getConfiguration('git').inspect('path')?.globalValue].flat();
  return paths.filter((path) => typeof path === 'string').find((path) => existsSync(path)) ?? 'git';
}

export function activateCheckpoints(host: Host, store: FileStore): (conversationId: string) => Checkpoints {
  let megabytes: number | undefined;
  const workspace = new Workspace({
    storage: host.storage,
    store,
    roots: () => (vscode.workspace.isTrusted ? workspaceRoots() : []),
    git: gitProgram,
    maxBytes: () => {
      megabytes ??= userSetting('checkpoints.maxMegabytes', z.number().min(1).catch(DEFAULT_MEGABYTES));
      return megabytes * 2 ** 20;
    },
  });
  const byUser = (uris: readonly vscode.Uri[]): void => {
    for (const uri of uris) workspace.changedBy('user', uri.fsPath);
  };
  host.context.subscriptions.push(
    vscode.workspace.onDidChangeConfiguration(() => {
      megabytes = undefined;
    }),
    // In a remote window, a save can reach the disk well before the news of its end arrives here.
    vscode.workspace.onWillSaveTextDocument(({ document }) => byUser([document.uri])),
    vscode.workspace.onDidSaveTextDocument(({ uri }) => byUser([uri])),
    vscode.workspace.onDidSaveNotebookDocument(({ uri }) => byUser([uri])),
    vscode.workspace.onDidCreateFiles(({ files }) => byUser(files)),
    vscode.workspace.onDidDeleteFiles(({ files }) => byUser(files)),
    vscode.workspace.onDidRenameFiles(({ files }) => byUser(files.flatMap(({ oldUri, newUri }) => [oldUri, newUri]))),
  );
  return (conversationId) => new ConversationCheckpoints(workspace, conversationId);
}
