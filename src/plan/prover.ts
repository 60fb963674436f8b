import { t } from '@vscode/l10n';
import { NotAllowedError } from '../agent/gatekeeper';
import type { Run } from '../agent/run';
import { type Means, runCommand } from '../agent/runCommand';
import type { ProofRecord } from '../conversation/steps';
import type { Exec, ProofResult, ProveOptions, Trees } from '../proof/types';
import { runInFreshShell } from '../shell/check';
import { noTerminal } from '../shell/command';
import { abortable } from '../util/async';
import { messageOf } from '../util/errors';

export interface ProverSettings {
  /** Empty means the suite that is found in the project. */
  suite: string;
  timeoutSeconds: number;
  cacheFolder: string;
}

interface ProofRequest {
  hunks?: boolean;
  /** The user asked for this very proof. */
  byUser?: boolean;
}

/** Runs the proof's engine for one run: through the gate, with progress, and so that the user can skip it. */
export class Prover {
  private skipping = new AbortController();
  /** Whether the gate has let each suite run, so that no revision asks again. */
  private readonly allowed = new Map<string, boolean>();

  constructor(
    private readonly run: Run,
    private readonly settings: ProverSettings,
  ) {}

  skip(): void {
    this.skipping.abort();
  }

  /** Rejects only on Stop. A proof that cannot be had is `unknown`, with the reason. */
  async prove(trees: Trees, { hunks, byUser = false }: ProofRequest = {}): Promise<ProofRecord> {
    const { run } = this;
    const { findSuite } = await import('../proof/findSuite');
    const { unknownResult } = await import('../proof/result');
    const suite = this.settings.suite || (await abortable(findSuite(trees), run.signal));
    if (!suite)
      return unknownResult(t('No tests were found. The setting tickmark.proof.suite can name their command.'));
    const cwd = trees.cwd ?? trees.root;
    const key = `${cwd}\0${suite}\0${run.options.shell.sandbox.isOn}`;
    const refused = { ...unknownResult(t('The command {0} was not allowed to run.', suite)), suite };
    if (this.allowed.get(key) === false) return refused;

    const skipping = new AbortController();
    const approved = byUser || this.allowed.has(key) || this.wasApproved(suite, cwd);
    const purpose = t('The proof runs the tests, in a copy of the project, to see what the changes did to them.');
    try {
      return await runCommand(run, { tool: 'proof', command: suite, cwd, approved, purpose }, async (means) => {
        this.allowed.set(key, true);
        this.skipping = skipping;
        const signal = AbortSignal.any([run.signal, skipping.signal]);
        return { ...(await this.runEngine(means, { trees, suite, hunks, signal })), suite };
      });
    } catch (error) {
      run.signal.throwIfAborted();
      if (error instanceof NotAllowedError) {
        this.allowed.set(key, false);
        return refused;
      }
      if (skipping.signal.aborted) return { ...unknownResult(t('You skipped the proof.')), suite };
      return { ...unknownResult(messageOf(error), { isInconclusive: true }), suite };
    }
  }

  private async runEngine(
    { launch, confined }: Means,
    request: Pick<ProveOptions, 'trees' | 'suite' | 'hunks' | 'signal'>,
  ): Promise<ProofResult> {
    const { options } = this.run;
    // The engine's own commands would only puzzle whoever watches the terminal.
    const shell = { ...options.shell, terminal: noTerminal };
    const exec: Exec = (command, given) =>
      runInFreshShell(shell, command, { ...given, launch: () => launch(given.places ?? []) });
    const onProgress = (text?: string): void => options.live({ type: 'proving', text });
    try {
      onProgress(t('Preparing the proof'));
      const [{ prove }, { env }] = await Promise.all([import('../proof/prove'), launch([])]);
      const sandbox = confined ? { canMove: await shell.sandbox.canMove() } : undefined;
      return await prove({ ...this.settings, ...request, sandbox, exec, env, onProgress });
    } finally {
      onProgress();
    }
  }

  /** Whether the user has let this very command run, as a check of the plan or earlier in this run. */
  private wasApproved(command: string, cwd: string): boolean {
    const { plan, events } = this.run.conversation;
    if (cwd === this.run.workspace.cwd && plan.list.approvedSteps.some(({ check }) => check === command)) return true;
    const inRun = events.slice(events.findLastIndex(({ type }) => type === 'run_started'));
    const asks = inRun.flatMap((event) => {
      const ask = event.type === 'asked' ? event.ask : undefined;
      return ask?.kind === 'command' && ask.command === command && ask.cwd === cwd ? event.seq : [];
    });
    return inRun.some(
      (event) => event.type === 'answered' && asks.includes(event.askSeq) && event.answer.decision === 'approve',
    );
  }
}
