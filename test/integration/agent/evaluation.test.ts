import assert from 'node:assert/strict';
import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { Transcript } from '../../../src/transcript/transcript';
import { bash, complete, create, edit, propose, verdict } from '../../support/plans';
import { assertEachExtends, offers } from '../../support/requests';
import { scratchFolder, until } from '../../support/scratch';
import { call } from '../../support/scriptedModel';
import { bed } from './bed';

const plan = { plan: true };
const ticked = [propose(['Make a', 'test -f a'], 'Tidy up'), create('a'), complete(1)];
const reviewed = { settings: { 'review.enabled': true } };

describe('stale evidence', () => {
  const breakages = {
    'by the agent': [{}, () => bash('rm a')],
    'by the agent, in an ignored file': [{ '.gitignore': 'a\n' }, () => bash('rm a')],
    'by the user': [
      {},
      (b) => {
        rmSync(join(b.root, 'a'));
        return bash('echo');
      },
    ],
  };
  for (const [name, [files, breakIt]] of Object.entries(breakages)) {
    it(`is run again, so that a step broken ${name} cannot end done`, async () => {
      const b = await bed({ files });
      const { outcome, todos } = await b.run([...ticked, () => breakIt(b), complete(2)], plan);
      assert.deepEqual([outcome, todos[0].verified, b.events('revising').length], ['unfinished', false, 3]);
      assert.deepEqual(
        b.events('run_ended')[0].report.failing.map((step) => step.id),
        ['1'],
      );
    });
  }

  it('shows as stale after a change, and is fresh again after the fix', async () => {
    const b = await bed();
    let seen;
    const look = () => {
      seen = b.states();
      return complete(2);
    };
    const { outcome } = await b.run([...ticked, bash('mv a b'), look, 'All done.', bash('mv b a'), 'Fixed.'], plan);
    assert.deepEqual([seen[0], outcome, b.states()], ['stale', 'done', ['verified', 'unverified']]);
    assert.match(b.tails()[6], /<revision>[\s\S]*`test -f a` exited with 1/);
    assertEachExtends(b.model.requests);
  });

  for (const baseline of [true, false]) {
    const settings = { 'checks.baseline': baseline };
    const withBaseline = `${baseline ? 'with' : 'without'} a baseline`;

    it(`is not caused by reports that checks write anew each time, ${withBaseline}`, async () => {
      const b = await bed({ settings });
      const steps = propose(['A', 'date +%N >> a.log'], ['B', 'date +%N >> b.log'], ['C', 'true']);
      const { outcome } = await b.run([steps, complete(1), complete(2), complete(3)], plan);
      assert.deepEqual([outcome, b.states()], ['done', ['verified', 'verified', 'verified']]);
    });

    it(`is caused by a later check that changes what an earlier one read, ${withBaseline}`, async () => {
      const b = await bed({ settings });
      const steps = propose(['A', 'grep -q good a.txt'], ['B', 'echo bad > a.txt']);
      const replies = [steps, bash('echo good > a.txt'), complete(1), complete(2)];
      const { outcome, todos, results } = await b.run(replies, plan);
      assert.match(results[3], /grep -q good a\.txt`: passed before later changes/);
      assert.deepEqual([outcome, todos[0].verified, b.states()[0]], ['unfinished', false, 'failed']);
    });
  }

  it('stays when checks undo each other, and the user is told', async () => {
    const b = await bed();
    const { outcome } = await b.run(
      [propose(['A', 'echo a > x'], ['B', 'echo b > x']), complete(1), complete(2)],
      plan,
    );
    assert.deepEqual([outcome, b.states().toSorted()], ['unfinished', ['stale', 'stale']]);
    assert.match(b.events('notice')[0].text, /do not all hold at once/);
  });

  it('comes from a check during which a file changes, until the check has run on files that lie still', async () => {
    const b = await bed({ files: { a: 'good\n' }, settings: { 'checks.baseline': false, 'review.maxRounds': 0 } });
    const signal = join(scratchFolder(), 'read');
    const check = `grep -q good a && touch ${signal} && until grep -q bad a; do sleep 0.02; done`;
    void until(() => existsSync(signal)).then(() => b.write({ a: 'bad\n' }));
    const states = [];
    const look = () => states.push(...b.states()) && 'Done.';
    const { outcome } = await b.run([propose(['A', check]), complete(1), look], plan);
    assert.deepEqual([states, outcome, b.states()], [['stale'], 'unfinished', ['failed']]);
  });

  it('is fresh again, with no rerun, once the tree is as it was', async () => {
    const b = await bed();
    await b.run([...ticked, complete(2)], plan);
    const runs = b.events('checked').length;
    const seen = [];
    for (const text of ['changed\n', 'changed again\n', 'made\n']) {
      b.write({ a: text });
      await b.session.filesChanged();
      seen.push(b.states()[0]);
    }
    assert.deepEqual([seen, b.events('checked').length], [['stale', 'stale', 'verified'], runs]);
    assert.match(b.session.conversation.plan.steps[0].evidence.tree, /^[\da-f]{40}$/);
  });

  it('is noticed after the run, and the user can rerun the check', async () => {
    const b = await bed();
    await b.run([...ticked, complete(2)], plan);
    await b.session.filesChanged();
    assert.equal(b.states()[0], 'verified');
    b.write({ other: '' });
    await b.session.filesChanged();
    assert.equal(b.states()[0], 'stale');
    await b.session.rerunCheck('1');
    assert.equal(b.states()[0], 'verified');
  });
});

describe("a check's failure in an earlier task", () => {
  for (const merge of [true, false]) {
    it(`is no "failed before" for a later list that is ${merge ? 'merged' : 'new'}`, async () => {
      const b = await bed();
      const { conversationId } = await b.run([...ticked, complete(2)], plan);
      const later = { id: '9', content: 'Keep a', status: 'completed', check: 'test -f a' };
      await b.run([call('todo_write', { merge, todos: [later] })], { conversationId });
      const { items } = new Transcript(b.session.conversation.events).list;
      const of = (kind) => items.filter((item) => item.kind === kind);
      assert.deepEqual(
        of('end').map(({ redBefore }) => redBefore),
        [['1'], []],
      );
      assert.deepEqual([of('check').at(-1).status, of('check').at(-1).baseline], ['passed', undefined]);
      assert.equal(b.session.conversation.plan.steps.at(-1).baseline, undefined);
    });
  }
});

describe('the reviewer', () => {
  it('sees task, plan, diff and evidence in a fresh, read-only context, and can send the work back', async () => {
    const b = await bed(reviewed);
    const replies = [...ticked, complete(2), 'My secret thoughts.', bash('touch x'), verdict(false, 'b is missing')];
    const { outcome, answer } = await b.run([...replies, create('b'), 'Added b.', verdict(true)], {
      plan: true,
      prompt: 'Make a and b.',
    });
    const [first] = b.model.requests.filter((request) => offers(request, 'verdict'));
    assert.match(first.messages[1].content, /Make a and b\.[\s\S]*Make a[\s\S]*`test -f a` exited with 0[\s\S]*\+made/);
    assert.deepEqual(
      [first.messages.length, offers(first, 'create'), offers(first, 'todo_write'), b.has('x')],
      [2, false, false, false],
    );
    assert.deepEqual([outcome, answer, b.events('revising').length], ['done', 'Added b.', 1]);
    const main = b.model.requests.filter((request) => !offers(request, 'verdict'));
    assert.match(main[5].messages.at(-1).content, /b is missing/);
    assertEachExtends(main);
  });

  it('gets three revision rounds at most', async () => {
    const b = await bed(reviewed);
    const reply = (request) => (offers(request, 'verdict') ? verdict(false, 'No.') : 'Done.');
    const { outcome } = await b.run([...ticked, complete(2), ...Array(20).fill(reply)], plan);
    assert.deepEqual([outcome, b.events('revising').length, b.events('reviewed').length], ['unfinished', 3, 4]);
  });

  for (const [result, replies] of Object.entries({
    no_verdict: ['Fine.', 'Fine.'],
    error: [{ status: 401, error: 'No' }],
  })) {
    it(`is reported as ${result}, never as a pass, and Resume tries again`, async () => {
      const b = await bed(reviewed);
      const { outcome } = await b.run([...ticked, complete(2), 'Done.', ...replies], plan);
      assert.deepEqual([outcome, b.events('run_ended')[0].report.review.result], ['unfinished', result]);
      b.model.script('Done.', verdict(true));
      assert.equal((await b.session.resume()).outcome, 'done');
    });
  }

  it('waits until new editor errors are fixed', async () => {
    const errors = [['a:1 Cannot find name x'], []];
    const watch = { write: (_, write) => write(), news: () => [], newErrors: async () => errors.shift(), end() {} };
    const b = await bed({ ...reviewed, diagnostics: { watch: () => watch } });
    const { outcome } = await b.run([...ticked, complete(2), 'Done.', 'Fixed.', verdict(true)], plan);
    assert.match(b.tails()[5], /Cannot find name x/);
    assert.deepEqual([outcome, b.events('reviewed').length], ['done', 1]);
  });

  it('is told of changed tests, as the user is', async () => {
    const b = await bed({ ...reviewed, files: { 'check.sh': 'exit 1\n' } });
    await b.run([propose(['A', 'sh check.sh']), edit('check.sh', '1', '0'), complete(1), 'Done.', verdict(true)], plan);
    assert.match(b.tails().at(-1), /<changed_tests_and_check_scripts>\n.*check\.sh/);
    assert.deepEqual(b.events('run_ended')[0].report.changedTests, [join(b.root, 'check.sh')]);
  });
});
