import assert from 'node:assert/strict';
import { attemptsIn } from '../../../src/runtime/attempts';
import { attemptFacts } from '../../../src/transcript/words';
import { bash, complete, create, propose, together } from '../../support/plans';
import { commitAll, sh } from '../../support/repository';
import { until } from '../../support/scratch';
import { textOf } from '../../support/scriptedModel';
import { breakHalf, fixAdd, SUMS } from '../../support/sums';
import { bed } from '../agent/bed';

/** Approves a plan with one attempt for each of `scripts`, which gives the replies of the model of that name. */
async function attempt(scripts, { files = SUMS, settings, answers = [], prices = {} } = {}) {
  const b = await bed({
    files,
    settings: { 'proof.suite': 'node --test', 'review.maxRounds': 0, 'checks.baseline': false, ...settings },
  });
  b.settings.profiles = Object.keys(prices).map((name) => ({
    name,
    model: name,
    baseUrl: b.model.url,
    prices: prices[name],
  }));
  commitAll(b.root);
  const answering = [{ decision: 'approve', attempts: Object.keys(scripts) }, ...answers];
  b.sessions.onEvent(({ session, event }) => {
    if (event.type === 'asked' && session === b.session)
      setImmediate(() => session.answer(event.seq, answering.shift()));
  });
  b.model.script(propose(['Fix add', 'node --test test/add.test.js']));
  b.model.otherwise = ({ model }) => scripts[model]?.shift() ?? 'Done.';
  const ended = b.api.run({ prompt: 'Fix the sums.', plan: true });
  return { b, ended, standings: () => attemptsIn(b.session.conversation)[0].attempts };
}

describe('several attempts at a plan', () => {
  it('are ranked by checks, proof and size though one fails, and the picked one is applied', async () => {
    const { b, ended, standings } = await attempt({
      breaker: [together(fixAdd, breakHalf, complete(1))],
      down: [{ status: 400, error: 'No such thing' }],
      wordy: [together(fixAdd, create('NOTES.md'), complete(1))],
      neat: [together(fixAdd, complete(1))],
    });
    const { outcome, conversationId } = await ended;
    const ranks = standings().map((one) => [one.model, one.outcome, one.verdict, one.checks.passed, one.added]);
    assert.deepEqual(ranks, [
      ['neat', 'done', 'proven', 1, 1],
      ['wordy', 'done', 'proven', 1, 2],
      ['breaker', 'unfinished', 'broken', 1, 2],
      ['down', 'failed', undefined, 0, 0],
    ]);
    assert.deepEqual(
      [outcome, sh(b.root, 'git status --porcelain'), standings()[0].usage.input > 0],
      ['done', '', true],
    );
    const briefing = textOf(b.model.requests.find(({ model }) => model === 'neat').messages[1]);
    assert.match(briefing, /^Fix the sums\..*1\. \[pending\] Fix add/s);

    const picked = standings()[1].conversationId;
    await b.api.apply(picked);
    assert.deepEqual([b.has('NOTES.md'), attemptsIn(b.session.conversation)[0].picked], [true, picked]);
    assert.equal(await b.sessions.countAtRisk(conversationId), 2);
    await b.sessions.delete(conversationId);
    assert.equal(sh(b.root, 'git worktree list').trim().split('\n').length, 1);
  });

  it("each show their cost, at their own model's prices", async () => {
    const { ended, standings } = await attempt(
      { cheap: [together(fixAdd, complete(1))], dear: [together(fixAdd, complete(1))] },
      { prices: { cheap: { input: 10, output: 10 }, dear: { input: 1000, output: 1000 } } },
    );
    await ended;
    const [cheap, dear] = ['cheap', 'dear'].map((name) => standings().find(({ model }) => model === name));
    assert.equal(Math.round(dear.usage.cost / cheap.usage.cost / 10), 10);
    assert.match(attemptFacts(dear).join(' · '), / tokens · cost .*[1-9]/);
  });

  it("ask in the user's conversation, and all end on Stop", async () => {
    const scripts = { one: [bash('touch x; sleep 600')], two: [{ hang: true }] };
    const { b, ended, standings } = await attempt(scripts, {
      settings: { approval: 'ask' },
      answers: [{ decision: 'approve' }],
    });
    await until(() => b.events('answered').length === 2 && scripts.two.length === 0);
    assert.deepEqual([b.events('asked')[1].agent, b.sessions.elsewhere], ['Attempt 1', []]);
    await b.session.stop();
    assert.equal((await ended).outcome, 'stopped');
    await until(() => b.sessions.busy.length === 0 && standings().every(({ outcome }) => outcome === 'stopped'));
  });
});
