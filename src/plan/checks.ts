import type { Run } from '../agent/run';
import { captureCommand } from '../agent/runCommand';
import type { Checkpoints } from '../checkpoints/checkpoints';
import type { Conversation } from '../conversation/conversation';
import type { EventOf } from '../conversation/events';
import type { Evidence, PlannedStep } from '../conversation/steps';
import { runCheck } from '../shell/check';
import { abortable } from '../util/async';

export function treeNow({ plan }: Conversation, checkpoints: Checkpoints): Promise<string | undefined> {
  return checkpoints.treeHash(new Map([...plan.checkOutputs.paths].map((path) => [path, undefined])));
}

/** Records the tree's hash, where that makes any evidence fresh or stale. Says whether the hash could be had. */
export async function recordTree(conversation: Conversation, checkpoints: Checkpoints): Promise<boolean> {
  const { plan } = conversation;
  if (!plan.proof && !plan.steps.some((step) => step.evidence)) return true;
  const known = plan.tree;
  const hash = await treeNow(conversation, checkpoints);
  if (hash === undefined) return false;
  // Whatever was recorded while the files were read is newer than this hash.
  const isNews = hash !== known && conversation.plan.tree === known;
  if (isNews && [known, hash].some((tree) => plan.hasEvidenceOn(tree))) conversation.append({ type: 'tree', hash });
  return true;
}

/** The distinct checks of these steps, each with the ids of the steps that it proves. */
export function checksOf(steps: readonly PlannedStep[]): Map<string, string[]> {
  const checks = new Map<string, string[]>();
  for (const { id, check } of steps) if (check) checks.set(check, [...(checks.get(check) ?? []), id]);
  return checks;
}

export interface CheckRequest extends Pick<EventOf<'checked'>, 'purpose' | 'stepIds'> {
  command: string;
  callId?: string;
  /** The user asked for this very run. */
  byUser?: boolean;
}

/** Runs the checks of one run. */
export class Checker {
  constructor(
    private readonly run: Run,
    private readonly timeoutSeconds: number,
  ) {}

  /** Runs a check through the gate and stores its evidence. Rejects if it is refused or stopped. */
  async check({ command, purpose, stepIds, callId, byUser }: CheckRequest): Promise<Evidence> {
    const { run, timeoutSeconds } = this;
    const { conversation, signal, checkpoints, options } = run;
    const output = (text: string): void => options.live({ type: 'output', callId: 'check', text });
    const result = await captureCommand(
      run,
      {
        tool: 'check',
        command,
        callId,
        isModels: true,
        approved: byUser || conversation.plan.lastApproved.some((step) => step.check === command),
        author: { by: 'check', check: command },
        onPermitted: () => options.live({ type: 'checking', command, stepIds }),
      },
      (given) => runCheck(options.shell, command, { ...given, timeoutSeconds, output }),
    );
    const evidence = { command, ...result, tree: await abortable(treeNow(conversation, checkpoints), signal) };
    conversation.append({ type: 'checked', evidence, purpose, stepIds });
    return evidence;
  }
}
