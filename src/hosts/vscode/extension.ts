import { config as configureTranslations } from '@vscode/l10n';
import * as vscode from 'vscode';
import type { TickmarkApi } from '../../runtime/api';
import { createRuntime, type Runtime } from '../../runtime/runtime';
import { activateReview } from './changes/review';
import { activateChat, type Chat } from './chat';
import { registerCommand } from './commands';
import { editorConfig } from './config';
import { editorDocuments } from './files/editor';
import { editorDiagnostics } from './files/language';
import { watchBorrowedTabs } from './files/open';
import { watchServers } from './files/servers';
import type { Host } from './host';
import { activateJobs } from './jobs';
import { editorMcp } from './mcp';
import { editorModel } from './models/editorModel';
import { markUntested } from './proof/gutter';
import { publishResults } from './proof/testing';
import { offerProofAsTool } from './proof/tool';
import { registerRunCommands } from './runCommands';
import { activateSchedules } from './schedules';
import { registerSetupCommands } from './setupCommands';
import { editorTerminal } from './terminal';
import { watchForStaleness } from './todos/staleness';
import { activateTodos } from './todos/tree';

export function activate(context: vscode.ExtensionContext): TickmarkApi {
  if (vscode.l10n.bundle) configureTranslations({ contents: vscode.l10n.bundle });
  const { subscriptions } = context;
  const log = vscode.window.createOutputChannel('Tickmark', { log: true });
  const mcp = editorMcp(
    () => runtime.mcp,
    () => runtime.sessions.elsewhere.length > 0 && !runtime.sessions.current.running,
  );
  const runtime: Runtime = createRuntime({
    config: editorConfig(context, log),
    secrets: context.secrets,
    ask: (request) => chat.ask(request),
    documents: editorDocuments,
    diagnostics: editorDiagnostics,
    terminal: editorTerminal(subscriptions),
    mcpPrompts: mcp,
    editorModel,
  });
  const host: Host = { context, log, runtime };

  const chat: Chat = activateChat(host, activateReview(host));
  activateTodos(host, chat);
  watchForStaleness(host);
  markUntested(host, chat);
  publishResults(host);
  offerProofAsTool(host);
  registerRunCommands(host, chat);
  registerSetupCommands(host);
  activateSchedules(host);
  activateJobs(host);
  registerCommand(host, 'mcpServers', () => mcp.showServers(runtime.config.workspace));
  const logEnds = runtime.sessions.onEvent(({ session, event }) => {
    if (event.type !== 'run_ended') return;
    const cause = event.outcome === 'failed' ? `: ${event.answer}` : '';
    log.info(`Run in ${session.conversation.id} ended ${event.outcome} after ${event.steps} steps${cause}`);
  });
  subscriptions.push(runtime, mcp, watchBorrowedTabs(), watchServers(), logEnds, log);
  return runtime.api;
}
