import { join } from 'node:path';
import { t } from '@vscode/l10n';
import { Gatekeeper } from '../agent/gatekeeper';
import type { CommandContext } from '../agent/runCommand';
import { guardBetweenRuns } from '../agent/toolkit';
import type { ProofRecord } from '../conversation/steps';
import { treeNow } from '../plan/checks';
import { ADD_TESTS, renderGaps } from '../plan/gaps';
import { Prover, type ProverOptions } from '../plan/prover';
import { renderBroken } from '../plan/render';
import { screenProof } from '../plan/screenProof';
import type { Progress } from '../proof/types';
import { noTerminal } from '../shell/command';
import { messageOf } from '../util/errors';
import type { Runtime } from './runtime';
import type { Session } from './session';

export interface ProveRequest {
  /** A git ref. */
  base: string;
  hunks?: boolean;
  /** The workspace folder, if not the first. */
  folder?: string;
}

/** The settings are read now, before a run can change them. */
export function newProver(
  { settings, config, secrets, proofs }: Runtime,
  context: CommandContext,
  { onProgress, wasApproved }: Pick<ProverOptions, 'onProgress' | 'wasApproved'>,
): Prover {
  return new Prover(context, {
    suite: settings.ofProject('proof.suite'),
    timeoutSeconds: settings.ofProject('proof.timeout'),
    strength: settings.ofProject('proof.strength'),
    cacheFolder: join(config.storage, 'proof'),
    wasApproved,
    onProgress: (progress) =>
      onProgress(progress && { ...progress, failures: progress.failures?.map((label) => secrets.redact(label)) }),
    onProved: (proved) => proofs.fire(proved),
  });
}

async function proveAgainstRef(
  { workspace, signal }: CommandContext,
  prover: Prover,
  { base, hunks, folder = workspace.cwd }: ProveRequest,
): Promise<ProofRecord> {
  const [{ gitTrees }, { unknownResult }] = await Promise.all([import('../proof/gitTrees'), import('../proof/result')]);
  try {
    if (!workspace.trusted) throw new Error(t('The proof runs the project’s code, so it needs a trusted workspace.'));
    return await prover.prove(await gitTrees(folder, base), { hunks });
  } catch (error) {
    signal.throwIfAborted();
    return unknownResult(messageOf(error));
  }
}

interface Listener {
  signal: AbortSignal;
  onProgress(progress?: Progress): void;
  onNotice(text: string): void;
}

/** The proof of the working tree against a git ref. It needs no model or conversation, and rejects only when it is stopped. */
export async function proveWorkingTree(
  runtime: Runtime,
  request: ProveRequest,
  { signal, onProgress, onNotice }: Listener,
): Promise<ProofRecord> {
  const { config, secrets, rules, spareTime } = runtime;
  const { workspace } = config;
  const sandbox = runtime.sandboxes.create(workspace, ({ text }) => onNotice(text));
  const shell = { workspace, secrets, sandbox, terminal: noTerminal, launch: runtime.launchShell };
  // The user has asked for this very proof, so only a denial can stop it and nobody is asked.
  const gate = new Gatekeeper({ current: () => rules.general(workspace), grant: async () => {} });
  const context = { workspace, signal, afterGrace: signal, gate, options: { shell, spareTime } };
  try {
    return await proveAgainstRef(
      context,
      newProver(runtime, context, { onProgress, wasApproved: () => true }),
      request,
    );
  } finally {
    sandbox.dispose();
  }
}

/** Takes that proof in a conversation of its own, where it can be read, and followed by a task. */
export async function showProof(session: Session, request: ProveRequest): Promise<ProofRecord> {
  const { conversation, checkpoints } = session;
  conversation.append({ type: 'renamed', title: t('Proof against {0}', request.base) });
  const hashing = treeNow(conversation, checkpoints);
  const taken = await session.whileIdle((run) =>
    proveAgainstRef(run, session.proverFor(run, { byUser: true }), request),
  );
  const record = { ...taken, tree: await hashing };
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

/** Sends the model the changed lines that no test checks, by the proof that is on show. */
export async function addTests(session: Session): Promise<void> {
  const gaps = renderGaps(session.conversation.plan.proof, session.workspace.cwd);
  if (gaps)
    await session.send({
      text: t('Add tests for the changed lines that no test checks.'),
      attachments: [{ label: t('Changed lines that no test checks'), text: `${ADD_TESTS}\n${gaps}` }],
    });
}
