// How diffs, plans, todo lists and reports look at a terminal.

import { isAbsolute, relative } from 'node:path';
import { t } from '@vscode/l10n';
import type { Conversation } from '../../conversation/conversation';
import type { Step, StepState } from '../../conversation/steps';
import { endHeadline, faultAdvice, figuresOf } from '../../transcript/endings';
import { stateLabel, whyUnfinished } from '../../transcript/labels';
import {
  attemptFacts,
  gapPlace,
  gapReason,
  groundsOf,
  proofHeadline,
  proofLists,
  proofNotes,
  tellingOutput,
} from '../../transcript/proofWords';
import type { Ask, Attempt, FileDiff, ItemOf, ProofRecord, Review } from '../../transcript/protocol';
import { Transcript } from '../../transcript/transcript';
import { askedBy, askTitle, canApply, plainStep, reviewTitle } from '../../transcript/words';
import { isWithin, slashed } from '../../util/paths';
import { displayPath } from '../../workspace/paths';
import { home } from './home';
import type { Screen, Span, Style } from './screen';

const DIFF_STYLES: Record<string, Style> = { '+': 'green', '-': 'red', '@': 'cyan' };
const MOST_LISTED = 20;
const END_LINES = 8;

const VERDICT_STYLES: Record<ProofRecord['proof']['verdict'], Style> = {
  proven: ['bold', 'green'],
  intact: 'bold',
  weakened: ['bold', 'yellow'],
  broken: ['bold', 'red'],
  unknown: 'bold',
};

const MARKS: Record<StepState, Span> = {
  pending: '[ ]',
  running: ['[>]', 'cyan'],
  verified: ['[✓]', 'green'],
  unverified: '[x]',
  failed: ['[✗]', 'red'],
  stale: ['[?]', 'yellow'],
  cancelled: ['[-]', 'dim'],
};

/** A worktree's file goes by its name in the project. */
export function shortPath(path: string): string {
  const inWorktree =
    isWithin(home, path) && /^workspaces\/\w+\/worktrees\/[^/]+\/[^/]+\/?(.*)/s.exec(slashed(relative(home, path)));
  return inWorktree ? inWorktree[1] || '.' : displayPath([process.cwd()], path);
}

export function drawAttempts(screen: Screen, attempts: readonly Attempt[]): void {
  screen.line('\n', [t('Attempts'), 'bold']);
  for (const attempt of attempts) {
    const { number, model, outcome, answer, conversationId } = attempt;
    screen.line([`  ${t('Attempt {0}', number)}`, 'bold'], ` ${model}  ${attemptFacts(attempt).join(' · ')}`);
    if (outcome === 'failed') screen.indented(answer);
    if (canApply(attempt)) screen.indented(`tickmark diff ${conversationId}\ntickmark apply ${conversationId}`);
  }
}

export function drawDiffs(screen: Screen, diffs: readonly FileDiff[], mostLines = Number.POSITIVE_INFINITY): void {
  for (const { path, patch, isNew, label } of diffs) {
    screen.indented(label ?? (isNew ? t('{0} (new)', shortPath(path)) : shortPath(path)), 'bold');
    if (!patch) continue;
    const lines = patch.trimEnd().split('\n');
    const shown = lines
      .slice(0, mostLines)
      .map((line): Span => [`    ${line}\n`, DIFF_STYLES[line.charAt(0)] ?? 'dim']);
    for (const line of shown) screen.write(line);
    if (lines.length > shown.length) screen.indented(t('{0} more', lines.length - shown.length));
  }
}

/** Some runners put the cause of a failure first, and others last. */
function drawTest(screen: Screen, label: string, output: string): void {
  const lines = output.split('\n');
  const shown =
    lines.length > 2 * END_LINES + 1 ? [...lines.slice(0, END_LINES), '…', ...lines.slice(-END_LINES)] : lines;
  screen.indented(label, 'reset');
  screen.indented(shown.join('\n').replace(/^(?=.)/gm, '  '));
}

export function drawProof(screen: Screen, record: ProofRecord, isStale = false): void {
  const { verdict, reason = '', untested = [] } = record.proof;
  screen.line([proofHeadline(record, isStale), isStale ? 'bold' : VERDICT_STYLES[verdict]]);
  screen.indented(reason.split('\n').slice(1).join('\n'));
  for (const { title, meaning, count, tests } of proofLists(record)) {
    screen.line(`  ${title}`, [`  ${meaning}`, 'dim']);
    for (const test of tests.slice(0, MOST_LISTED)) drawTest(screen, test.label, tellingOutput(test));
    const shown = Math.min(tests.length, MOST_LISTED);
    if (count > shown) screen.indented(t('{0} more', count - shown));
  }
  if (untested.length > 0) screen.line(`  ${t('Changed lines that no test checks')}`);
  for (const gap of untested.slice(0, 2 * MOST_LISTED))
    screen.line(`    ${gapPlace(gap)}`, [`  ${gapReason(gap)}`, 'dim']);
  if (untested.length > 2 * MOST_LISTED) screen.indented(t('{0} more', untested.length - 2 * MOST_LISTED));
  for (const note of proofNotes(record)) screen.line([`  ${note}`, 'dim']);
}

/** All that the user needs to decide, with nothing cut. */
export function drawAsk(screen: Screen, ask: Ask, asker: Parameters<typeof askedBy>[0]): void {
  screen.line('\n', [askTitle(ask), 'bold'], [asker.agent ? ` ${askedBy(asker)}` : '', 'dim']);
  if ('diffs' in ask) drawDiffs(screen, ask.diffs);
  else screen.indented(ask.summary, 'reset');
  if (ask.kind === 'tests') {
    screen.line(t('In their old form, these tests fail on the new code:'));
    for (const { label, output } of ask.tests) drawTest(screen, label, output);
  }
  if (ask.kind === 'command') screen.indented(ask.purpose ?? '');
  if (ask.kind === 'command' && shortPath(ask.cwd) !== '.') screen.indented(t('In {0}', shortPath(ask.cwd)));
  if ('reason' in ask && ask.reason) screen.indented(ask.reason, 'yellow');
}

export function drawSteps(screen: Screen, steps: readonly Step[]): void {
  for (const step of steps) {
    const details = [step.check, (step.state !== 'pending' || step.isAdded) && stateLabel(step)]
      .filter(Boolean)
      .join(': ');
    screen.line('  ', MARKS[step.state], ` ${plainStep(step.content)}`, [details && `  (${details})`, 'dim']);
  }
}

export function drawGrounds(screen: Screen, review: Review): void {
  for (const { title, output } of groundsOf(review)) drawTest(screen, title, output);
}

function drawFindings(screen: Screen, { changedTests, newErrors, review }: NonNullable<ItemOf<'end'>['report']>): void {
  if (changedTests.length > 0) screen.line('  ', [t('The agent changed tests or check scripts'), 'yellow']);
  screen.indented([...changedTests.map(shortPath), ...newErrors].join('\n'));
  if (!review) return;
  screen.line('  ', [reviewTitle(review), review.result === 'satisfied' ? 'reset' : 'yellow']);
  screen.indented(review.feedback);
  drawGrounds(screen, review);
}

function drawRefused(screen: Screen, end: ItemOf<'end'>): void {
  for (const shortfall of end.shortfalls) {
    if (shortfall.kind !== 'unasked') continue;
    const [heading, advice] = shortfall.isCommand
      ? [
          t('Refused:'),
          t('To allow that, pass --approval sandbox or --approval auto, or add to tickmark.commands.allow.'),
        ]
      : [t('Refused edits to:'), t('To allow that, pass --approval edits.')];
    screen.line(`  ${heading}`);
    screen.indented(
      shortfall.details
        .slice(0, MOST_LISTED)
        .map((one) => (isAbsolute(one) ? shortPath(one) : one))
        .join('\n'),
      'reset',
    );
    screen.line(`  ${advice}`);
  }
}

/** What is left of earlier tasks, and what is wrong with the conversation itself. */
function drawStanding(screen: Screen, { plan, state }: Conversation): void {
  for (const task of plan.unfinished.filter((other) => other !== plan.task)) {
    screen.line([t('Still not done: {0} ({1})', task.title, whyUnfinished(plan, task)?.title ?? ''), 'yellow']);
  }
  for (const fault of state.faults) screen.line([faultAdvice(fault), 'yellow']);
}

/** With `--json` there is no report, and whoever reads the job's log still has to learn what is missing. */
export function drawCaveats(screen: Screen, conversation: Conversation): void {
  const end = new Transcript(conversation.events).list.items.findLast((item) => item.kind === 'end');
  if (!end?.latest) return;
  const isUnproved = end.outcome === 'done' && end.proof?.proof.verdict === 'unknown';
  if (end.outcome === 'unfinished' || isUnproved) screen.line([endHeadline(end), 'yellow']);
  drawRefused(screen, end);
  drawStanding(screen, conversation);
}

export function drawEnd(screen: Screen, end: ItemOf<'end'>, conversation: Conversation): void {
  const { id: conversationId, state } = conversation;
  const { steps } = conversation.plan.list;
  const titles: Record<typeof end.outcome, Span> = {
    done: [t('Done'), end.proof?.proof.verdict === 'unknown' ? 'bold' : ['bold', 'green']],
    // The headline has said it.
    unfinished: '',
    rejected: [t('The plan was rejected.'), 'bold'],
    stopped: [t('Stopped.'), 'bold'],
    failed: [t('The run failed'), ['bold', 'red']],
  };
  screen.line();
  if (end.outcome === 'unfinished') screen.line([endHeadline(end), ['bold', 'yellow']]);
  drawRefused(screen, end);
  if (end.proof) drawProof(screen, end.proof, end.isStale);
  screen.line(titles[end.outcome], [end.steps > 0 ? `  ${figuresOf(end).join(' · ')}` : '', 'dim']);
  screen.indented(end.obstacle ?? '', 'reset');
  if (end.report) {
    drawSteps(screen, steps);
    drawFindings(screen, end.report);
  }
  const changes = { added: t('new'), modified: t('changed'), deleted: t('removed'), undone: t('undone') };
  for (const { path, change, unsure } of end.files.slice(0, MOST_LISTED)) {
    screen.line(`  ${shortPath(path)}`, [`  (${changes[change]}${unsure ? `, ${t('author unknown')}` : ''})`, 'dim']);
  }
  if (end.files.length > MOST_LISTED) screen.line(`  ${t('{0} more', end.files.length - MOST_LISTED)}`);
  for (const label of end.uncovered) screen.line([`  ${label}`, 'dim']);
  drawStanding(screen, conversation);
  screen.line([t('To go on: {0}', `tickmark run --continue ${conversationId}`), 'dim']);
  if (end.files.length === 0) return;
  if (!state.worktree) screen.line([t('To undo: {0}', `tickmark undo ${conversationId}`), 'dim']);
  else screen.line([t('The changes are in a worktree. To apply them: {0}', `tickmark apply ${conversationId}`), 'dim']);
}
