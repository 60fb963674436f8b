import assert from 'node:assert/strict';
import { deliver } from '../../../src/runtime/send';
import { whyUnfinished } from '../../../src/transcript/labels';
import { bash, complete, create, propose, setStatus, verdict } from '../../support/plans';
import { offers } from '../../support/requests';
import { until } from '../../support/scratch';
import { call } from '../../support/scriptedModel';
import { bed } from './bed';

const plan = { plan: true };
const look = (path) => call('glob', { pattern: path });
const write = (merge, ...todos) => call('todo_write', { merge, todos });
const stop = (b) => () => void b.session.stop() ?? { hang: true };

/** A plan of two steps that the user stops after the first. */
async function halfDone() {
  const b = await bed();
  const replies = [propose(['Write a', 'test -f a'], ['Write b', 'test -f b']), create('a'), complete(1), stop(b)];
  return { b, conversationId: (await b.run(replies, plan)).conversationId };
}

describe('a finished plan', () => {
  const finished = [propose(['Write notes', 'test -f NOTES.md']), create('NOTES.md'), complete(1)];

  it('stays as history, and has no say in the next task', async () => {
    const b = await bed();
    const { conversationId } = await b.run(finished, plan);
    const checks = b.events('checked').length;
    const { outcome, todos } = await b.run([bash('rm NOTES.md')], { conversationId, prompt: 'Delete NOTES.md.' });
    assert.deepEqual([outcome, b.model.requests.length, b.events('checked').length], ['done', 2, checks]);
    assert.deepEqual([b.events('run_ended')[1].report, todos[0].verified], [undefined, false]);
  });

  for (const content of ['Other work', 'Write notes']) {
    it(`hands no check to a new step "${content}" with the same id`, async () => {
      const b = await bed();
      const { conversationId } = await b.run(finished, plan);
      const step = { id: '1', content, status: 'completed' };
      assert.deepEqual((await b.run([write(true, step)], { conversationId })).todos, [{ ...step, verified: false }]);
    });
  }
});

describe('a plan that was left half way', () => {
  it('brings no reminder into another task, and can still be resumed', async () => {
    const { b, conversationId } = await halfDone();
    const { outcome } = await b.run([look('w'), look('x'), look('y'), create('z')], {
      conversationId,
      prompt: 'Else.',
    });
    assert.deepEqual([outcome, b.tails().filter((tail) => tail.includes('Write b'))], ['done', []]);
    assert.deepEqual(b.session.conversation.plan.changesOf('2'), []);

    b.model.script('Nothing yet.', create('b'), complete(2));
    assert.equal((await b.session.resume()).outcome, 'done');
    assert.match(b.tails()[1], /Steps are still open/);
    assert.deepEqual(b.states(), ['verified', 'verified']);
  });

  it('stays aside when another task is stopped and resumed', async () => {
    const { b, conversationId } = await halfDone();
    await b.run([stop(b)], { conversationId, prompt: 'Else.' });
    b.model.script();
    assert.deepEqual([(await b.session.resume()).outcome, b.model.requests.length], ['done', 1]);
  });

  it('binds the agent again once it works on one of the steps', async () => {
    const { b, conversationId } = await halfDone();
    const { outcome, results } = await b.run([complete(2)], { conversationId, prompt: 'Go on.' });
    assert.deepEqual([outcome, /NOT completed/.test(results[0])], ['unfinished', true]);
  });

  it("gives way, with no question, to another task's list", async () => {
    const { b, conversationId } = await halfDone();
    const step = { id: '2', content: 'Something else', status: 'completed' };
    const { outcome, todos, asks } = await b.run([write(true, step)], { conversationId, prompt: 'Else.' });
    assert.deepEqual([outcome, todos, asks], ['done', [{ ...step, verified: false }], []]);
  });
});

describe('planning', () => {
  for (const prompt of ['What does a.js do?', 'Explain the build.', '这个函数是做什么的？']) {
    it(`ends with the answer to "${prompt}", and is then over`, async () => {
      const b = await bed();
      const { outcome, answer, conversationId } = await b.run([look('*'), 'It adds.'], { plan: true, prompt });
      assert.deepEqual([outcome, answer, b.session.conversation.plan.unfinished], ['done', 'It adds.', false]);
      await b.run([create('a')], { conversationId });
      assert.deepEqual([b.has('a'), /Planning is over/.test(b.tails()[0])], [true, true]);
    });
  }

  for (const [text, plans] of [
    ['/plan Rename it', true],
    ['Rename it', false],
  ]) {
    it(`${plans ? 'starts' : 'does not start'} in mid-run on "${text}" with the Plan switch on`, async () => {
      const b = await bed();
      const steer = async () =>
        (await deliver(b.session, { text, plan: true, references: [], images: [] }, {})) && look('*');
      const { results } = await b.run([steer, create('a')]);
      assert.deepEqual(
        [/^Rename it\n\n<planning>/.test(b.tails()[1]), /only reading/.test(results[1])],
        [plans, plans],
      );
    });
  }

  it('refuses to end a job', async () => {
    const b = await bed();
    const { conversationId } = await b.run([call('bash', { command: 'sleep 600', background: true })]);
    const { results } = await b.run([call('kill_bash', { id: '1' })], { conversationId, plan: true, prompt: 'Why?' });
    assert.match(results[0], /^Refused: only reading/);
    const [job] = b.runtime.jobs.of(conversationId);
    assert.equal(job.ending, undefined);

    await b.sessions.delete(conversationId);
    assert.notEqual(job.ending, undefined);
  });
});

describe('a skipped step', () => {
  for (const check of ['true', 'false']) {
    it(`stays skipped when that happens while its check \`${check}\` runs`, async () => {
      const b = await bed({ settings: { 'checks.baseline': false } });
      b.sessions.startNew().onLive(({ type }) => type === 'checking' && b.session.skipStep('1'));
      const { outcome, results } = await b.run([propose(['A', check]), complete(1)], plan);
      assert.deepEqual([outcome, b.states(), /NOT completed/.test(results[1])], ['done', ['cancelled'], false]);
    });
  }

  const b2 = { id: '2', content: 'B', status: 'completed' };
  for (const [how, rewrite] of [
    ['opens it again', setStatus('in_progress', 1)],
    ['rewords it', write(false, { id: '1', content: 'A, once more', status: 'pending' }, b2)],
    ['renumbers it', write(false, b2, { id: '3', content: 'A', status: 'pending' })],
    ['leaves it out', write(false, b2)],
  ]) {
    it(`stays skipped when the model ${how}`, async () => {
      const b = await bed();
      const { outcome, todos, asks } = await b.run(
        [propose('A', 'B'), () => b.session.skipStep('1') ?? rewrite, complete(2)],
        plan,
      );
      const shown = todos.map(({ content, status }) => `${content} ${status}`).sort();
      assert.deepEqual([outcome, shown, asks.length], ['done', ['A cancelled', 'B completed'], 1]);
    });
  }
});

describe('what the views are told', () => {
  it('counts a step that passed before later changes as done, and not as merely claimed', async () => {
    const b = await bed();
    await b.run([propose(['A', 'true'], 'B', 'C'), complete(1), create('b'), stop(b)], plan);
    const { stale, claimed } = b.events('run_ended')[0].report;
    assert.deepEqual([b.session.conversation.plan.progress, stale.length, claimed], [{ done: 1, total: 3 }, 1, []]);
  });

  it('says why a plan whose steps are all ticked is not done', async () => {
    const b = await bed({ settings: { 'review.enabled': true, 'review.maxRounds': 0 } });
    await b.run([propose('A'), complete(1), 'Done.', verdict(false, 'It is empty.')], plan);
    assert.ok(offers(b.model.requests[3], 'verdict'));
    assert.deepEqual(whyUnfinished(b.session.conversation.plan), {
      title: 'The reviewer is not satisfied',
      details: 'It is empty.',
    });
  });

  it("shows a finished step's rerun as a check that runs", async () => {
    const b = await bed();
    await b.run([propose(['A', 'true']), complete(1)], plan);
    const seen = new Set();
    b.session.onState(() => seen.add(`${b.session.checking} ${b.session.conversation.plan.todos[0].status}`));
    await b.session.rerunCheck('1');
    assert.deepEqual([[...seen], b.session.checking], [[' completed', '1 completed'], []]);
  });

  it('lists the conversations that wait out of sight, also after a reload', async () => {
    const b = await bed();
    void b.run([propose('A')], { plan: true, decide: null });
    await until(() => b.session.conversation.pendingAsks[0]);
    const { id } = b.session.conversation;
    b.reload();
    assert.deepEqual([b.session.conversation.id, b.sessions.elsewhere], [id, []]);
    b.sessions.startNew();
    assert.deepEqual(b.sessions.elsewhere, [{ id, title: 'Do the task.', state: 'waiting' }]);
    await b.sessions.delete(id);
    assert.deepEqual(b.sessions.elsewhere, []);
  });
});
