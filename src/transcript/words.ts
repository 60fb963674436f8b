// The words for a transcript's items, which the chat and the command line share. The webview imports this file too.
import { t } from '@vscode/l10n';
import type {
  Ask,
  Attempt,
  Call,
  Elsewhere,
  ItemOf,
  List,
  ProofRecord,
  Review,
  Sighting,
  StepState,
  TestDetails,
} from './protocol';

export function tokens(count: number): string {
  const thousands = Math.round(count / 100) / 10;
  if (count < 1000) return String(count);
  return thousands < 1000 ? `${thousands}k` : `${Math.round(thousands / 100) / 10}M`;
}

export function duration(ms: number): string {
  const seconds = Math.round(ms / 1000);
  if (seconds >= 60) return t('{0}m {1}s', Math.floor(seconds / 60), seconds % 60);
  return t('{0}s', ms < 950 ? Math.max(0.1, ms / 1000).toFixed(1) : seconds);
}

/** Prices carry no currency, so neither does this. */
export function cost(amount: number): string {
  return amount >= 1 || amount === 0 ? amount.toFixed(2) : amount.toFixed(4);
}

/** Spells out the characters that would hide or reorder what the user is asked to allow. */
export function revealed(text: string): string {
  const spell = (character: string): string =>
    `<U+${character.charCodeAt(0).toString(16).toUpperCase().padStart(4, '0')}>`;
  return text.replace(/(?![\t\n])[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu, spell);
}

export function verbOf({ tool, toolKind, label }: Call): string {
  const verbs: Record<NonNullable<Call['toolKind']>, string> = {
    read: t('Read'),
    search: t('Search'),
    edit: t('Edit'),
    command: t('Run'),
    job: t('Job'),
    web: t('Fetch'),
    skill: t('Skill'),
    memory: t('Remember'),
    mcp: tool,
    agent: t('Delegate'),
    plan: t('Plan'),
    question: t('Question'),
    review: t('Review'),
  };
  return label ?? verbs[toolKind ?? 'mcp'];
}

export function callCount(count: number): string {
  return count === 1 ? t('1 tool call') : t('{0} tool calls', count);
}

export function askTitle(ask: Ask): string {
  if (ask.kind !== 'plan') {
    return {
      edit: t('Make this edit?'),
      command: t('Run this command?'),
      continue: t('Go on?'),
      question: t('Question'),
      tool: t('Allow this?'),
      tests: t('Accept these changes to tests?'),
    }[ask.kind];
  }
  if (ask.amendment) return t('Change to the plan');
  return ask.version > 1 ? t('Plan, version {0}', ask.version) : t('Plan');
}

export function stateWord(state: StepState): string {
  return {
    pending: t('to do'),
    running: t('in progress'),
    verified: t('verified'),
    unverified: t('done, unverified'),
    failed: t('check fails'),
    stale: t('stale: files changed since'),
    cancelled: t('cancelled'),
  }[state];
}

export function reviewTitle({ result }: Pick<Review, 'result'>): string {
  return {
    satisfied: t('The reviewer is satisfied'),
    unsatisfied: t('The reviewer is not satisfied'),
    no_verdict: t('The reviewer gave no verdict'),
    error: t('The review could not be done'),
  }[result];
}

export function figuresOf({ steps, toolCalls, usage }: ItemOf<'end'>): string[] {
  return [
    steps === 1 ? t('1 turn') : t('{0} turns', steps),
    callCount(toolCalls),
    t('{0} tokens', (usage.estimated ? '≈' : '') + tokens(usage.input + usage.output)),
    ...(usage.cost === undefined ? [] : [t('cost {0}', cost(usage.cost))]),
  ];
}

export function verdictWord(verdict: ProofRecord['proof']['verdict']): string {
  return {
    proven: t('Proven'),
    intact: t('Intact'),
    weakened: t('Weakened'),
    broken: t('Broken'),
    unknown: t('Not proved'),
  }[verdict];
}

export function verdictLabel(verdict: ProofRecord['proof']['verdict'], isStale: boolean): string {
  return isStale && verdict !== 'unknown' ? t('{0} (stale)', verdictWord(verdict)) : verdictWord(verdict);
}

/** The one line that a report leads with, such as "Proven: 2 tests fixed, none broken, 212 unchanged". */
export function proofHeadline(record: ProofRecord, isStale = false): string {
  const { proof, unchanged } = record;
  const [fixed, broken, weakened] = [proof.fixed.length, proof.broken.length, proof.weakened.length];
  const parts = [
    fixed > 0 && (fixed === 1 ? t('1 test fixed') : t('{0} tests fixed', fixed)),
    broken > 0 && t('{0} broken', broken),
    weakened > 0 &&
      (proof.verdict === 'weakened' || broken > 0
        ? t('{0} weakened', weakened)
        : t('{0} weakened with your consent', weakened)),
    broken === 0 && t('none broken'),
    proof.removed.length > 0 && t('{0} removed', proof.removed.length),
    proof.failing.length > 0 && t('{0} still failing', proof.failing.length),
    t('{0} unchanged', unchanged),
  ];
  const reason = proof.verdict === 'unknown' ? proof.reason?.split('\n')[0] : undefined;
  return t('{0}: {1}', verdictLabel(proof.verdict, isStale), reason ?? parts.filter(Boolean).join(t(', ')));
}

/** The lists that hold any test, the gravest first. A long one has the details of only the first `tests` of its `count`. */
export function proofLists({
  proof,
  tests,
}: ProofRecord): { list: List; title: string; meaning: string; count: number; tests: TestDetails[] }[] {
  const all: [List, string, string][] = [
    ['broken', t('Broken'), t('They fail now or have stopped running, and did not before.')],
    ['weakened', t('Weakened'), t('Their old form fails on the new code, and the change hides that.')],
    ['fixed', t('Fixed'), t('They pass now, and fail on the old code.')],
    ['flaky', t('Flaky'), t('They gave both results on the same files.')],
    ['removed', t('Removed'), t('They are gone, renamed or skipped, though their old form passes.')],
    ['idle', t('Idle'), t('They are new, and pass on the old code too.')],
    ['failing', t('Still failing'), t('They failed before, and still do.')],
  ];
  return all
    .map(([list, title, meaning]) => ({
      list,
      title,
      meaning,
      count: proof[list].length,
      tests: tests.filter((test) => test.list === list),
    }))
    .filter((group) => group.count > 0);
}

/** How a test went in each pairing that is kept for it. */
export function sightingsOf({ before, oldForm, after }: TestDetails): { title: string; output: string }[] {
  const outcomes = {
    pass: t('passes'),
    fail: t('fails'),
    skip: t('is skipped'),
    error: t('does not load'),
    absent: t('does not run'),
  };
  const all: [string, Sighting | undefined][] = [
    [t('On the old code'), before],
    [t('Its old form, on the new code'), oldForm],
    [t('Now'), after],
  ];
  return all.flatMap(([when, seen]) =>
    seen ? { title: t('{0}: {1}', when, outcomes[seen.outcome]), output: seen.output ?? '' } : [],
  );
}

/** The output that tells best why a test is in its list. */
export function tellingOutput({ list, oldForm, after }: TestDetails): string {
  return (list === 'weakened' ? oldForm?.output : list === 'broken' ? after.output : undefined) ?? '';
}

/** What there is to say of a proof besides its lists. */
export function proofNotes({ proof, notes }: ProofRecord): string[] {
  const untested = proof.untested?.length === 0 ? [t('A test fails when any one hunk is taken out.')] : [];
  return [...notes, ...untested];
}

/** Code, emphasis and links. Underscores are left alone, since in a step they are more often part of a name. */
const INLINE =
  /`([^`]+)`|(?<![\w*/])\*\*(\w[^*]*)\*\*|(?<![\w*/])\*(\w[^*/]*)(?<!\s)\*(?![\w./*])|\[([^[\]]+)\]\([^()\s]+\)/g;

export interface StepPart {
  tag?: 'code' | 'strong' | 'em' | 'span';
  text: string;
}

/** A step's words, in which models write a little Markdown. */
export function stepParts(content: string): StepPart[] {
  // The pattern's four groups come between the plain texts.
  const tags = [undefined, 'code', 'strong', 'em', 'span'] as const;
  return content.split(INLINE).flatMap((text, index) => (text ? { tag: tags[index % tags.length], text } : []));
}

export function plainStep(content: string): string {
  const parts = stepParts(content).map(({ tag, text }) => (tag && tag !== 'code' ? plainStep(text) : text));
  return parts.join('');
}

/** What a row says of a call that has no outcome of its own. */
export function statusWord({ status }: Call): string {
  return { running: '', ok: '', error: t('failed'), refused: t('rejected'), interrupted: t('interrupted') }[status];
}

export function elsewhereLabel({ title, state }: Elsewhere): string {
  return state === 'waiting' ? t('Waiting for you: {0}', title) : t('Running: {0}', title);
}

export function outcomeWord(outcome: ItemOf<'end'>['outcome'] | 'undone' | 'dismissed'): string {
  return {
    undone: t('undone'),
    dismissed: t('dismissed'),
    done: t('done'),
    unfinished: t('unfinished'),
    rejected: t('rejected'),
    stopped: t('stopped'),
    failed: t('failed'),
  }[outcome];
}

export const askedBy = ({ agent = '', isAttempt }: { agent?: string; isAttempt?: boolean }): string =>
  isAttempt ? t('Asked by {0}', agent) : t('Asked by the subagent “{0}”', agent);

export const canApply = ({ outcome, isDiscarded, added, removed, unapplied = added + removed }: Attempt): boolean =>
  outcome !== undefined && !isDiscarded && unapplied > 0;

/** What an attempt is ranked by, and what it cost. */
export function attemptFacts({ outcome, checks, verdict, fixed, added, removed, usage }: Attempt): string[] {
  if (!outcome) return [t('running')];
  const facts = [
    outcomeWord(outcome),
    checks.total > 0 && t('checks {0}/{1}', checks.passed, checks.total),
    verdict && (fixed > 0 ? t('{0}: {1}', verdictWord(verdict), t('{0} fixed', fixed)) : verdictWord(verdict)),
    `+${added} −${removed}`,
    t('{0} tokens', tokens(usage.input + usage.output)),
    usage.cost !== undefined && t('cost {0}', cost(usage.cost)),
  ];
  return facts.flatMap((fact) => fact || []);
}

/** What git still holds of an undo's changes, and what the undo replaced unasked. `takeBack` is the way to get that back. */
export function undoNotes(
  { committed = [], staged = [], replaced = [] }: Partial<Record<'committed' | 'staged' | 'replaced', string[]>>,
  namesOf: (paths: string[]) => string,
  takeBack = t('Take back'),
): string[] {
  const sentences = [
    committed.length > 0 &&
      t('The change to {0} is still committed in git, so the undo shows as an uncommitted change.', namesOf(committed)),
    staged.length > 0 &&
      t('The change to {0} is still staged in git, and your next commit would include it.', namesOf(staged)),
    replaced.length > 0 &&
      t(
        'Someone else may have changed {0} while a command ran. To get back what was replaced, use “{1}”.',
        namesOf(replaced),
        takeBack,
      ),
  ];
  return sentences.filter((sentence) => sentence !== false);
}
