import assert from 'node:assert/strict';
import { call, startModel } from '../../support/scriptedModel';
import { configure, model, read, runScript, useRuntime, write } from './support';

const LEAK = '<function=create><parameter=file_path>b.txt</parameter><parameter=content>new</parameter></function>';

describe('models', () => {
  useRuntime();

  it('says what to do when none is connected', async () => {
    configure({ baseUrl: '' });
    const { outcome, answer } = await runScript([]);
    assert.equal(outcome, 'failed');
    assert.match(answer, /Connect a model/);
  });

  it('runs a leaked call under normal approval, but not one in a code fence', async () => {
    const fenced = await runScript([`\`\`\`\n${LEAK}\n\`\`\``]);
    assert.deepEqual([fenced.asks, model.requests.length], [[], 1]);
    const { asks } = await runScript([LEAK]);
    assert.deepEqual([asks.map(({ kind }) => kind), read('b.txt')], [['edit'], 'new']);
  });

  it('falls back to the text protocol, and corrects a malformed reply', async () => {
    write({ 'a.txt': 'forty-two' });
    configure({ model: 'no-tools' });
    const action = 'Action: view\nAction Input: {"file_path":"a.txt"}\nObservation: invented';
    const { answer } = await runScript([
      { status: 400, error: 'x does not support tools' },
      'Action: view',
      action,
      'Final Answer: 42',
    ]);
    assert.equal(answer, '42');
    const [correction, said, observation] = model.requests[3].messages.slice(-3).map(({ content }) => content);
    assert.match(correction, /^Nothing ran: Action must be/);
    assert.doesNotMatch(said, /invented/);
    assert.match(observation, /^Observation: .*forty-two/s);
  });

  it('sends reasoning back to the model that wrote it, and to no other', async () => {
    const { conversationId } = await runScript([{ reasoning: 'Look first.', ...call('ls') }]);
    assert.equal(model.requests[1].messages.at(-2).reasoning_content, 'Look first.');
    configure({ model: 'another' });
    await runScript(['Hi'], { conversationId });
    assert.doesNotMatch(JSON.stringify(model.requests[0]), /Look first/);
  });

  it('plans, works and reviews with three models', async () => {
    const other = await startModel();
    configure({
      profiles: ['planner', 'reviewer'].map((name) => ({ name, baseUrl: other.url, model: name })),
      planProfile: 'planner',
      reviewProfile: 'reviewer',
    });
    const todo = { id: '1', content: 'Write b.txt' };
    other.script(
      call('propose_plan', { summary: 'One file', todos: [todo] }),
      call('verdict', { satisfied: true, feedback: '' }),
    );
    const work = [LEAK, call('todo_write', { todos: [{ ...todo, status: 'completed' }] })];
    const { outcome } = await runScript(work, { plan: true }).finally(other.close);
    assert.equal(outcome, 'done');
    assert.deepEqual(
      other.requests.map((request) => request.model),
      ['planner', 'reviewer'],
    );
    assert.equal(read('b.txt'), 'new');
  });
});
