import assert from 'node:assert/strict';
import fc from 'fast-check';
import { Conversation } from '../../../src/conversation/conversation';
import { Secrets } from '../../../src/policy/secrets';
import { propose } from '../../support/plans';
import { assertEachExtends } from '../../support/requests';
import { call } from '../../support/scriptedModel';
import { bed } from './bed';

const check = fc.constantFrom(undefined, 'test -f a', 'test -f b', 'true', 'false');
const status = fc.constantFrom(undefined, 'pending', 'in_progress', 'completed', 'completed', 'completed', 'cancelled');
const update = fc.record(
  { id: fc.constantFrom(1, '1', '2', '3'), content: fc.constantFrom(undefined, 'X', 'Y'), status, check },
  { requiredKeys: ['id'] },
);
const move = fc.oneof(
  {
    weight: 5,
    arbitrary: fc
      .record({ todos: fc.array(update, { maxLength: 3 }), merge: fc.constantFrom(true, true, false) })
      .map((args) => call('todo_write', args)),
  },
  {
    weight: 2,
    arbitrary: fc.constant(
      call('todo_write', { merge: true, todos: [1, 2, 3].map((id) => ({ id, content: 'X', status: 'completed' })) }),
    ),
  },
  {
    weight: 3,
    arbitrary: fc.constantFrom('touch a', 'touch b', 'rm -f a', 'rm -f b').map((command) => call('bash', { command })),
  },
  { weight: 1, arbitrary: fc.constant('All done.') },
);
const passes = (b, command) => command === 'true' || (command.startsWith('test') && b.has(command.at(-1)));

describe('whatever a model does to a plan', () => {
  it('the rules hold after every event, and done never stands beside a failing check', async () => {
    const outcomes = new Set();
    const story = async (checks, moves, lenient) => {
      const b = await bed({ settings: { 'checks.baseline': false } });
      const breaches = [];
      b.sessions.onEvent(({ session, event }) => {
        const { steps } = session.conversation.plan;
        const holds = (rule, condition) => condition || breaches.push(`${rule} at ${event.type}`);
        holds('one in progress', steps.filter((step) => step.status === 'in_progress').length <= 1);
        holds('unique ids', new Set(steps.map((step) => step.id)).size === steps.length);
        for (const step of steps.filter(({ status, check }) => status === 'completed' && check)) {
          const proofs = b
            .events('checked')
            .filter(({ evidence }) => evidence.command === step.check && evidence.exitCode === 0);
          holds('a tick has evidence', proofs.length > 0);
          holds('verified is true', step.state !== 'verified' || event.type !== 'result' || passes(b, step.check));
        }
      });
      const decide = ({ kind }) =>
        lenient || kind !== 'plan' || b.events('approved').length === 0 ? 'approve' : 'reject';
      const { outcome, todos } = await b.run([propose(...checks.map((one) => ['Step', one])), ...moves], {
        plan: true,
        decide,
      });
      outcomes.add(outcome);
      assert.deepEqual(breaches, []);
      for (const [index, approved] of lenient ? [] : checks.entries()) {
        const todo = todos.find(({ id }) => id === String(index + 1));
        assert.ok(todo.status !== 'cancelled' && (!approved || todo.check === approved), 'the bar was lowered');
      }
      for (const todo of outcome === 'done' ? todos.filter(({ status }) => status !== 'cancelled') : []) {
        assert.equal(todo.status, 'completed');
        assert.ok(!todo.check || (todo.verified && passes(b, todo.check)));
      }
      assertEachExtends(b.model.requests);
      const reopened = new Conversation('id', b.session.conversation.folder, new Secrets());
      assert.deepEqual(
        reopened.plan.steps.map((step) => step.state),
        b.states(),
      );
    };
    const stories = fc.asyncProperty(
      fc.array(check, { minLength: 1, maxLength: 3 }),
      fc.array(move, { minLength: 4, maxLength: 14 }),
      fc.boolean(),
      story,
    );
    await fc.assert(stories, { seed: 3, numRuns: 15 });
    assert.deepEqual([...outcomes].sort(), ['done', 'unfinished']);
  });
});
