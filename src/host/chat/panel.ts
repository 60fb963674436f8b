import { setTimeout as sleep } from 'node:timers/promises';
import type * as vscode from 'vscode';
import type { Sessions } from '../../agent/sessions';
import type { Host } from '../host';
import type { Models } from '../models';
import { completer, type ListSkills } from './completions';
import { diffOpener } from './diffEditor';
import { Drafts } from './drafts';
import { Preview } from './preview';
import { requestListener } from './requests';
import { ChatView, startMessage } from './view';

export interface ChatParts {
  sessions: Sessions;
  models: Models;
  listSkills: ListSkills;
}

/** Time for the page to draw, after it has loaded. */
const DRAWING_MS = 120;
const LOADING_MS = 1000;

/** Shows the stored preview, and leaves the processor to the page until it is drawn. Resolves to what the page said. */
async function showPreview(host: Host, folder: string, drafts: Drafts, webview: vscode.Webview): Promise<unknown[]> {
  const preview = new Preview(host, folder).read();
  if (!preview) return [];
  const requests: unknown[] = [];
  let listening: vscode.Disposable | undefined;
  const loaded = new Promise((resolve) => {
    listening = webview.onDidReceiveMessage((request) => resolve(requests.push(request)));
  });
  for (const message of [JSON.stringify(startMessage(drafts)), preview]) {
    void webview.postMessage(host.secrets.redact(message));
  }
  await Promise.race([loaded, sleep(LOADING_MS)]);
  await sleep(DRAWING_MS);
  listening?.dispose();
  return requests;
}

/** Fills a webview with the chat, until it is disposed. Calls `onReady` when its page listens. */
export async function openPanel(
  host: Host,
  { sessions, models, listSkills }: ChatParts,
  slot: vscode.WebviewView,
  onReady: (view: ChatView) => void,
): Promise<void> {
  const drafts = new Drafts(host);
  const diffs = diffOpener();
  const parts: vscode.Disposable[] = [drafts, diffs];
  let isDisposed = false;
  slot.onDidDispose(() => {
    isDisposed = true;
    for (const part of parts) part.dispose();
  });
  const early = sessions.unreadFolder ? await showPreview(host, sessions.unreadFolder, drafts, slot.webview) : [];
  if (isDisposed) return;

  const view = new ChatView(host, slot, drafts, sessions, models);
  parts.push(view);
  host.context.subscriptions.push(...parts);
  const chat = { host, sessions, view, drafts, complete: completer(listSkills), openDiff: diffs.open };
  const listener = requestListener({ ...chat, onReady: () => onReady(view) });
  slot.webview.onDidReceiveMessage(listener);
  for (const request of early) listener(request);
}
