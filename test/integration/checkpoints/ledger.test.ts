import assert from 'node:assert/strict';
import { readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { filesOf } from '../../../src/conversation/ledger';
import { undoLatestRun } from '../../../src/conversation/undo';
import { bash, edit } from '../../support/plans';
import { until } from '../../support/scratch';
import { call } from '../../support/scriptedModel';
import { bed } from '../agent/bed';

const afterGo = (command) => `until [ -e .git/go ]; do sleep 0.02; done; ${command}`;
const options = { files: { a: '1\n-\n2\n', b: 'b\n', '.git/keep': '' }, settings: { 'proof.when': 'never' } };
const recorded = (b) =>
  filesOf(b.session.conversation.ledger.since(0)).map(({ path, doubt }) => `${path.slice(b.root.length + 1)} ${doubt}`);

describe('the ledger is complete', function () {
  this.timeout(60_000);

  const WRITES = afterGo('sed -i s/2/two/ a; touch .git/written; sleep 60');
  const starts = [
    ['a job', call('bash', { command: WRITES, background: true })],
    ['a process left with &', bash(`(${WRITES}) &`)],
  ];
  for (const [what, start] of starts) {
    it(`when ${what} writes between two calls`, async () => {
      const b = await bed(options);
      const afterTheWrite = async () => {
        b.write({ '.git/go': '' });
        await until(() => b.has('.git/written'));
        return edit('a', '1', 'one');
      };
      const { conversationId } = await b.run([start, afterTheWrite]);
      assert.deepEqual([recorded(b), b.read('a')], [['a unnamed', 'a undefined'], 'one\n-\ntwo\n']);
      assert.deepEqual([(await b.api.undo(conversationId)).conflicts, b.read('a')], [[], '1\n-\n2\n']);
      await b.runtime.jobs.end();
    });
  }

  it("when a job writes after its run, and what changes after the job's end or in the editor is the user's", async () => {
    const b = await bed(options);
    const { conversationId } = await b.run([call('bash', { command: afterGo('echo job > a'), background: true })]);
    b.write({ saved: '' });
    b.runtime.checkpoints.changedByUser(join(b.root, 'saved'));
    b.write({ '.git/go': '' });
    await until(() => recorded(b).length > 0);
    b.write({ b: 'mine\n' });
    await b.api.undo(conversationId);
    assert.deepEqual([recorded(b), b.read('a'), b.read('b')], [['a unnamed'], '1\n-\n2\n', 'mine\n']);
  });

  it('when a command writes as it is stopped', async () => {
    const b = await bed(options);
    const running = b.run([bash(`trap '' TERM; touch .git/ready; sleep 0.3; echo late > a; sleep 60`)]);
    await until(() => b.has('.git/ready'));
    await b.session.stop();
    await running;
    await undoLatestRun(b.session);
    await until(() => !b.runtime.jobs.isAlive(b.session.conversation.id));
    assert.equal(b.read('a'), '1\n-\n2\n');
  });

  it('when the window closes in a command', async () => {
    const b = await bed(options);
    const running = b.run([bash('echo cut > a; sleep 60')]);
    await until(() => b.read('a') === 'cut\n');
    const { id } = b.session.conversation;
    b.reload();
    await running;
    await b.api.undo(id);
    assert.equal(b.read('a'), '1\n-\n2\n');
  });

  it('or says that it is not, when the cap has taken a checkpoint of the run', async () => {
    const b = await bed(options);
    const trimFirst = () => {
      const blobs = join(b.storage, 'checkpoints/v1/conversations');
      rmSync(join(blobs, readdirSync(blobs)[0]), { recursive: true });
      return 'Done.';
    };
    await b.run([edit('a', '1', 'one'), trimFirst]);
    await b.session.whileIdle((run) => run.settleChanges());
    assert.equal(b.events('changed').filter(({ isIncomplete }) => isIncomplete).length, 1);
  });
});
