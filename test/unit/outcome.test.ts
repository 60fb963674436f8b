import assert from 'node:assert/strict';
import fc from 'fast-check';
import { outcomeOf, shortfallsOf, standingOf } from '../../src/conversation/outcome';
import { PlanState } from '../../src/conversation/planState';
import { unknownResult } from '../../src/proof/result';

/** A log that is written by hand, and its fold. */
function logOf() {
  const plan = new PlanState();
  let seq = 0;
  const add = (type, fields = {}) => plan.apply({ type, seq: ++seq, at: 0, ...fields }) ?? seq;
  const proved = (verdict, more = {}) => {
    const { proof, ...rest } = unknownResult('Why.');
    const lists = ['broken', 'weakened'].includes(verdict) ? { [verdict]: ['a test'] } : {};
    const reason = verdict === 'unknown' ? proof.reason : undefined;
    return add('proved', { ...rest, proof: { ...proof, verdict, reason, ...lists }, suite: 'test', ...more });
  };
  const ask = (asked, answer, callId) => add('answered', { askSeq: add('asked', { ask: asked, callId }), answer });
  const checked = (exitCode, more) =>
    add('checked', { purpose: 'tick', stepIds: ['1'], evidence: { command: 'check', exitCode, ...more } });
  const step = { id: '1', content: 'Work', check: 'check' };
  const unattended = { decision: 'reject', isUnattended: true };
  const changes = [];
  const moves = {
    start: (planning = false) => add('run_started', { planning, resumed: false }),
    edit() {
      const files = [{ path: `/file${seq}`, after: { blob: String(seq), mode: '100644' } }];
      changes.push(add('changed', { by: 'agent', files, uncovered: [] }));
      return seq;
    },
    undo: (undoes = changes.slice(-1)) =>
      add('changed', { by: 'undo', files: [{ path: '/any' }], undoes, uncovered: [] }),
    ...Object.fromEntries(['proven', 'intact', 'broken', 'weakened', 'unknown'].map((one) => [one, () => proved(one)])),
    inconclusive: () => proved('unknown', { isInconclusive: true }),
    unknownAndWeakened: () => proved('unknown', { proof: { verdict: 'unknown', weakened: ['a test'] } }),
    noTests: () => proved('unknown', { suite: undefined }),
    off: () => proved('unknown', { suite: undefined, isOff: true }),
    accept: () => ask({ kind: 'tests' }, { decision: 'approve' }),
    refuse: () => ask({ kind: 'tests' }, { decision: 'reject' }),
    rejectEdit: () => ask({ kind: 'edit', diffs: [{ path: '/a' }] }, { decision: 'reject' }, 'call'),
    unaskedEdit: () => ask({ kind: 'edit', diffs: [{ path: '/a' }] }, unattended, 'call'),
    unaskedCommand: () => ask({ kind: 'command', command: 'make' }, unattended, 'call'),
    unaskedSuite: () => ask({ kind: 'command', command: 'test' }, unattended),
    unaskedHook: () => ask({ kind: 'command', command: 'hook' }, unattended),
    plan: () => add('user', { text: 'Plan.', plan: true }),
    approve: () => add('approved', { goal: '', steps: [step], amendment: false }),
    tick: () => add('todos', { todos: [{ ...step, status: 'completed' }], fresh: false }),
    pass: () => checked(0),
    passMeanwhile: () => checked(0, { isOutdated: true }),
    fail: () => checked(1),
    giveUp: () => add('reply', { text: 'Cannot finish: no.' }),
    errors: () => add('diagnosed', { errors: ['a.ts:1'] }),
    object: () => add('reviewed', { result: 'unsatisfied', feedback: 'No.' }),
    silence: () => add('reviewed', { result: 'no_verdict', feedback: '' }),
    revise: () => add('revising', { round: 1, problems: [] }),
    settle: () => add('settled'),
    stop: () => add('run_ended', { outcome: 'stopped' }),
    end() {
      const outcome = outcomeOf(plan, 'done');
      add('run_ended', { outcome, obstacle: plan.task.run.obstacle });
      return outcome;
    },
    next: () => moves.end() && moves.start(),
  };
  return { plan, moves };
}

/** Plays the moves after the start of a run. */
function play(story) {
  const { plan, moves } = logOf();
  for (const name of `start ${story}`.trim().split(' ')) moves[name]();
  return { plan, moves };
}

describe('how a run ends', () => {
  for (const [story, cause] of [
    [''],
    ['edit proven'],
    ['edit intact'],
    ['edit unknown'],
    ['edit noTests'],
    ['edit off'],
    ['edit settle'],
    ['edit weakened accept'],
    ['edit broken edit intact'],
    ['rejectEdit'],
    ['unaskedHook'],
    ['plan approve edit tick pass proven'],
    ['approve tick pass object revise'],
    ['edit broken next'],
    ['edit broken next edit proven'],
    ['edit broken end undo start edit unknown'],
    ['edit', 'unproved'],
    ['edit proven edit', 'unproved'],
    ['edit inconclusive', 'unproved'],
    ['edit unknownAndWeakened', 'unproved'],
    ['edit broken', 'broken'],
    ['edit weakened', 'weakened'],
    ['edit weakened refuse', 'weakened'],
    ['edit broken next edit unknown', 'broken'],
    ['edit weakened refuse next edit off', 'weakened'],
    ['unaskedEdit', 'unasked'],
    ['unaskedCommand edit proven', 'unasked'],
    ['edit unaskedSuite inconclusive', 'unasked'],
    ['plan', 'noPlan'],
    ['approve', 'openSteps'],
    ['approve edit fail intact', 'failedCheck'],
    ['approve tick pass edit intact', 'staleSteps'],
    ['approve tick passMeanwhile', 'staleSteps'],
    ['approve tick pass errors', 'errors'],
    ['approve tick pass object', 'review'],
    ['approve tick pass silence', 'review'],
    ['edit proven giveUp', 'obstacle'],
  ]) {
    it(`"${story}" is ${cause ? `unfinished for ${cause}` : 'done'}`, () => {
      const { plan, moves } = play(story);
      assert.deepEqual([moves.end(), shortfallsOf(plan, plan.task)[0]?.kind], [cause ? 'unfinished' : 'done', cause]);
    });
  }

  it('is never done while the suite is known to be worse than at the start, and says so when that is not known', () => {
    const move = fc.constantFrom(
      'break',
      'break',
      'mend',
      'edit',
      'prove',
      'prove',
      'prove',
      'skip',
      'stop',
      'end',
      'end',
      'undo',
    );
    const seen = new Set();
    const holds = (story) => {
      const { plan, moves } = play('');
      /** The changes that are in the files, and whether each leaves the suite failing. */
      let changes = [];
      let runStart = 0;
      let isKnownBroken = false;
      const failsAt = (seq) => changes.findLast((one) => one.seq <= seq && one.fails !== undefined)?.fails ?? false;
      for (const name of story) {
        const isWorse = failsAt(Infinity);
        const hasChanged = changes.some(({ seq }) => seq > runStart);
        if (['break', 'mend', 'edit'].includes(name)) {
          changes.push({ seq: moves.edit(), fails: { break: true, mend: false }[name] });
        } else if (name === 'prove' && hasChanged) {
          // The engine is honest about the two trees that it is given, and knows no other.
          moves[isWorse && !failsAt(plan.proofs.settledSeq) ? 'broken' : 'intact']();
          isKnownBroken = isWorse;
        } else if (name === 'skip' && hasChanged) moves.unknown();
        else if (['stop', 'end', 'undo'].includes(name)) {
          const outcome = name === 'end' ? moves.end() : moves.stop();
          if (outcome === 'done' && hasChanged && isWorse) {
            assert.equal(isKnownBroken, false);
            assert.equal(plan.proofs.since(plan.runSeq).record.proof.verdict, 'unknown');
          }
          if (isKnownBroken) assert.notDeepEqual(plan.unfinished, []);
          if (name === 'end') seen.add(`${outcome} ${isWorse}`);
          if (name === 'undo' && hasChanged) {
            moves.undo(changes.flatMap(({ seq }) => (seq > runStart ? seq : [])));
            changes = changes.filter(({ seq }) => seq < runStart);
            isKnownBroken = false;
          }
          runStart = moves.start();
        }
      }
    };
    fc.assert(fc.property(fc.array(move, { maxLength: 30, size: 'max' }), holds), { seed: 25, numRuns: 3000 });
    assert.equal(seen.size, 4);
  });
});

describe('how a task stands after later runs', () => {
  for (const [story, standing, verdict] of [
    ['edit broken next end', 'unfinished', 'broken'],
    ['edit weakened refuse next end', 'unfinished', 'weakened'],
    ['edit broken next edit intact end', 'done', 'intact'],
    ['edit broken end undo', 'undone'],
    ['edit broken next edit intact end undo', 'unfinished', 'broken'],
    ['edit proven giveUp next edit intact end', 'unfinished', 'intact'],
    ['approve edit tick pass broken next edit intact end', 'unfinished', 'intact'],
    ['approve tick pass object next end', 'unfinished'],
    ['approve stop start edit intact end', 'unfinished', 'intact'],
    ['edit stop start end', 'unfinished'],
    ['edit stop start edit intact end', 'dropped', 'intact'],
    ['stop start end', 'dropped'],
    ['unaskedEdit next end', 'unfinished'],
    ['unaskedEdit next edit intact end', 'dropped', 'intact'],
  ]) {
    it(`"${story}" leaves the first one ${standing}`, () => {
      const { plan } = play(story);
      assert.deepEqual([standingOf(plan, plan.tasks[0]), plan.proof?.proof.verdict], [standing, verdict]);
    });
  }
});
