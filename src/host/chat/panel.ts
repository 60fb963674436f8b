import type * as vscode from 'vscode';
import type { Sessions } from '../../agent/sessions';
import type { Host } from '../host';
import type { Models } from '../models';
import { completer, type ListSkills } from './completions';
import { diffOpener } from './diffEditor';
import { Drafts } from './drafts';
import { requestListener } from './requests';
import { ChatView } from './view';

export interface ChatParts {
  sessions: Sessions;
  models: Models;
  listSkills: ListSkills;
}

/** Fills a webview with the chat, until it is disposed. Resolves once its page listens. */
export function openPanel(
  host: Host,
  { sessions, models, listSkills }: ChatParts,
  slot: vscode.WebviewView,
): Promise<ChatView> {
  const drafts = new Drafts(host);
  const view = new ChatView(host, slot, drafts, sessions, models);
  const diffs = diffOpener();
  const parts = [view, drafts, diffs];
  host.context.subscriptions.push(...parts);
  slot.onDidDispose(() => {
    for (const part of parts) part.dispose();
  });
  return new Promise((resolve) => {
    const chat = { host, sessions, view, drafts, complete: completer(listSkills), openDiff: diffs.open };
    slot.webview.onDidReceiveMessage(requestListener({ ...chat, onReady: () => resolve(view) }));
  });
}
