// The commands that need no model.
import { t } from '@vscode/l10n';
import { type ConfirmUndo, UndoCancelled, undoLatestRun } from '../../conversation/undo';
import { proveWorkingTree } from '../../runtime/prove';
import { doubtQuestion, headLabels, reversalLabels } from '../../transcript/undoLabels';
import { drawProof } from './draw';
import { INTERRUPTED, withRuntime } from './host';
import { complain, err, out, printJson } from './screen';

export function undo(conversationId: string, { json }: { json?: boolean }): Promise<number> {
  return withRuntime({}, async ({ sessions, config }, _signal, prompts) => {
    const confirm: ConfirmUndo | undefined =
      prompts &&
      (async (doubts) => {
        const { question, detail, yes, no } = doubtQuestion(config.workspace, doubts);
        err.line(detail);
        const isAgreed = await prompts.choose(question, [
          [no ?? t('Cancel'), false],
          [yes, true],
        ]);
        if (!isAgreed && !no) throw new UndoCancelled(t('Nothing was undone.'));
        return isAgreed;
      });
    const reversal = await sessions.use(conversationId, (session) => undoLatestRun(session, confirm));
    if (json) for (const label of headLabels(reversal.headMoves)) err.line(label);
    const { restored, conflicts } = reversal;
    if (json) printJson({ restored, conflicts });
    else out.line(reversalLabels(config.workspace, reversal).join('\n'));
    return conflicts.length > 0 ? 1 : 0;
  });
}

export function dismiss(conversationId: string): Promise<number> {
  return withRuntime({}, async ({ sessions }) => {
    await sessions.use(conversationId, (session) => session.dismiss());
    out.line(t('Dismissed. The changes stay in the files.'));
    return 0;
  });
}

const PROOF_EXIT_CODES = { proven: 0, intact: 0, broken: 1, weakened: 1, unknown: 2 };

export function prove(flags: { base: string; suite?: string; hunks?: boolean; json?: boolean }): Promise<number> {
  return withRuntime({ settings: { 'proof.suite': flags.suite } }, async ({ sessions }, signal) => {
    const session = sessions.startNew();
    session.onLive((event) => event.type === 'proving' && event.text && err.line([event.text, 'dim']));
    session.conversation.onEvent((event) => event.type === 'notice' && complain(event.text));
    signal.addEventListener('abort', () => void session.stop());
    try {
      const record = await proveWorkingTree(session, flags);
      if (flags.json) printJson(record.proof);
      else drawProof(out, record);
      return PROOF_EXIT_CODES[record.proof.verdict];
    } catch (error) {
      if (signal.aborted) return INTERRUPTED;
      throw error;
    } finally {
      await sessions.delete(session.conversation.id);
    }
  });
}

export function signIn(name: string): Promise<number> {
  return withRuntime({}, async ({ mcp }, signal) => {
    await mcp.refresh(complain);
    const server = mcp.servers.find((each) => each.name === name && each.definition.config.type !== 'stdio');
    if (!server) throw new Error(t('There is no remote MCP server named {0}.', name));
    if (!mcp.isApproved(server)) throw new Error(t('Approve the MCP server {0} in a run first.', name));
    await server.start();
    if (server.state === 'signedOut') await server.signIn(signal);
    if (server.state !== 'running') throw new Error(t('Could not sign in to {0}. {1}', name, server.problem));
    out.line(t('Signed in to {0}.', name));
    return 0;
  });
}
