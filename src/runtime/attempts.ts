import { t } from '@vscode/l10n';
import type { AskUser } from '../agent/approvals';
import type { Run } from '../agent/run';
import type { ToolResult } from '../agent/tool';
import { fileDiffOf } from '../checkpoints/patch';
import type { Conversation } from '../conversation/conversation';
import type { EventOf } from '../conversation/events';
import type { Attempt } from '../conversation/worktrees';
import type { ApprovedPlan } from '../plan/planner';
import { messageOf } from '../util/errors';
import { topOf } from '../util/git';
import { withFolderMoved } from '../util/paths';
import { clipMiddle } from '../util/text';
import { worktreeOf } from './isolation';
import type { Session } from './session';
import type { Sessions } from './sessions';
import { unapplied } from './unapplied';
import { type Applied, apply, startWorktree } from './worktrees';

const VERDICTS_WORST_FIRST = ['broken', 'weakened', undefined, 'unknown', 'intact', 'proven'];
const ANSWER_CHARS = 600;

/** The best first: by checks, then by the proof, then by the smaller diff. */
export function ranked(attempts: readonly Attempt[]): Attempt[] {
  const merits = ({ outcome, checks, verdict, fixed, added, removed }: Attempt): number[] => [
    Number(outcome === 'done'),
    checks.passed,
    VERDICTS_WORST_FIRST.indexOf(verdict),
    fixed,
    // A diff of nothing is no achievement.
    Number(added + removed > 0),
    -(added + removed),
  ];
  return attempts.toSorted(
    (a, b) =>
      merits(b)
        .map((merit, at) => merit - (merits(a)[at] ?? 0))
        .find(Boolean) ?? a.number - b.number,
  );
}

async function measure(session: Session): Promise<Partial<Attempt>> {
  const { plan, usage } = session.conversation;
  const differences = await unapplied(session).catch(() => []);
  const diffs = await Promise.all(differences.map(fileDiffOf));
  const sum = (side: 'added' | 'removed'): number => diffs.reduce((total, diff) => total + diff[side], 0);
  // Only the approved checks count, since an attempt could add easy ones of its own.
  const approved = plan.list.approved.filter(({ check }) => check).map(({ id }) => id);
  const passed = plan.steps.filter(({ id, state }) => approved.includes(id) && state === 'verified').length;
  const { verdict, fixed = [] } = plan.proof?.proof ?? {};
  return {
    checks: { passed, total: approved.length },
    verdict,
    fixed: fixed.length,
    added: sum('added'),
    removed: sum('removed'),
    usage,
  };
}

/** An attempt's asks wait in the conversation that the user is looking at. They can be answered in the attempt's too. */
function askThrough(parent: Run, { conversation }: Session, agent: string): AskUser {
  const thread = conversation.id;
  conversation.onEvent(({ type }) => {
    const copy = type === 'answered' && parent.conversation.pendingAsks.find((asked) => asked.thread === thread);
    if (copy) parent.approvals.answer(copy.seq, { decision: 'withdrawn' });
  });
  return async ({ ask }) => {
    const [asked] = conversation.pendingAsks;
    const isOpen = async (): Promise<boolean> => conversation.pendingAsks[0] === asked;
    return parent.approvals.ask(ask, { thread, agent }, isOpen).catch(() => undefined);
  };
}

/** Carries out an approved plan once for each model, each in a conversation and a worktree of its own. */
export async function runAttempts(
  parent: Session,
  run: Run,
  plan: ApprovedPlan,
  models: readonly string[],
  callId: string,
): Promise<ToolResult> {
  const { conversation, runtime, workspace } = parent;
  try {
    await topOf(workspace.cwd);
  } catch (error) {
    conversation.warn(t('{0} Several attempts need one, so the plan can only be carried out once.', messageOf(error)));
    return { text: 'Several attempts are not possible here. Propose the same plan again.' };
  }
  const task = (conversation.plan.task?.words ?? []).join('\n\n');
  const all = models.map((model, index) => {
    const session = runtime.sessions.startBehind();
    const attempt: Attempt = {
      conversationId: session.conversation.id,
      number: index + 1,
      answer: '',
      usage: session.conversation.usage,
      model: model || runtime.settings.get('model'),
      checks: { passed: 0, total: 0 },
      fixed: 0,
      added: 0,
      removed: 0,
    };
    return { session, model, attempt };
  });
  const standings = (): Attempt[] => ranked(all.map(({ attempt }) => ({ ...attempt })));
  const record = (): unknown => conversation.append({ type: 'attempts', callId, attempts: standings() });

  async function carryOut({ session, model, attempt }: (typeof all)[number]): Promise<void> {
    const name = t('Attempt {0}', attempt.number);
    try {
      await startWorktree(session, workspace, { of: conversation.id, model });
      session.conversation.append({ type: 'renamed', title: `${name}: ${conversation.state.title}` });
      const { origin, folder } = worktreeOf(session.conversation);
      const steps = plan.steps.map((step) => ({
        ...step,
        check: step.check && withFolderMoved(step.check, origin, folder),
      }));
      const options = { approved: { ...plan, steps }, signal: run.signal, ask: askThrough(run, session, name) };
      const { outcome, answer } = await session.run({ text: withFolderMoved(task, origin, folder) }, options);
      Object.assign(attempt, await measure(session), { outcome, answer: clipMiddle(answer, ANSWER_CHARS) });
    } catch (error) {
      Object.assign(attempt, { outcome: run.signal.aborted ? 'stopped' : 'failed', answer: messageOf(error) });
    }
    record();
  }

  record();
  await Promise.all(all.map((one) => runtime.sessions.holding(one.session, () => carryOut(one))));
  const lines = standings().map(({ number, outcome, answer }) => `Attempt ${number}: ${outcome}. ${answer}`);
  const text = [
    'The user had other agents carry out the plan, each in a copy. Nothing changes here until they apply one.',
    ...lines,
  ];
  return { text: text.join('\n'), ends: { outcome: standings()[0]?.outcome === 'done' ? 'done' : 'unfinished' } };
}

/** The latest state of each set of attempts that this conversation has asked for. */
export function attemptsIn({ events }: Conversation): EventOf<'attempts'>[] {
  const records = events.filter((event) => event.type === 'attempts');
  return [...new Map(records.map((record) => [record.callId, record])).values()];
}

/** Applies a conversation's worktree. If it is an attempt, the conversation that asked for it learns of the pick. */
export async function applyConversation(sessions: Sessions, id: string): Promise<Applied> {
  const [result, attempt] = await sessions.use(
    id,
    async (session) => [await apply(session), session.conversation.state.worktree?.attempt] as const,
  );
  if (!attempt || result.applied.length === 0) return result;
  const noting = sessions.use(attempt.of, ({ conversation }) => {
    const record = attemptsIn(conversation).find(({ attempts }) => attempts.some((one) => one.conversationId === id));
    if (!record) return;
    conversation.append({ type: 'attempts', callId: record.callId, attempts: record.attempts, picked: id });
    const text = `The user applied an attempt, which changed: ${result.applied.slice(0, 30).join(', ')}`;
    conversation.append({ type: 'note', text, queued: true });
  });
  // That conversation may be busy in another window, and the files are applied either way.
  await noting.catch(() => {});
  return result;
}
