import assert from 'node:assert/strict';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { UndoCancelled, undoLatestRun } from '../../../src/conversation/undo';
import { bed, conversationIn } from './bed';

function two(files = {}) {
  const b = bed(files);
  const [first, second] = [conversationIn(b), conversationIn(b, 'two')];
  for (const session of [first, second]) session.startRun();
  const start = async (session, command) => {
    const finish = await b.begin(session.checkpoints, command);
    return async () =>
      session.record(await finish()).files.map(({ path, doubt }) => [...b.names([path]), doubt].join(' ').trim());
  };
  return { ...b, first, second, start };
}

describe('the author of a change during a command', function () {
  this.timeout(120_000);

  // [what, the long command, the short one inside it, what happens during both, what each then records]
  const overlaps = [
    ['each names its file', 'touch a; sleep 4', 'touch b', 'touch a b', ['a'], ['b']],
    [
      'the names are quoted or have folders',
      'cp x "my a"',
      'cp x ./d/b',
      'mkdir d; touch "my a" d/b',
      ['my a'],
      ['d/b'],
    ],
    ['neither names it', 'make', 'npm test', 'touch c', ['c contested'], ['c contested']],
    ['both name it', 'touch c', 'touch c', 'touch c', ['c contested'], ['c contested']],
    [
      'the long one only reads the file that the short one breaks',
      'sleep 4; cat x > ../copy',
      'node break.js',
      'echo y > x',
      [],
      ['x unnamed'],
    ],
    ['the short one only waits', 'node break.js; sleep 4', 'sleep 1; touch b', 'echo y > x', ['x unnamed'], []],
    [
      'the long one runs the file that the short one breaks',
      'sleep 4; node x',
      'node break.js',
      'echo y > x',
      ['x contested'],
      ['x contested'],
    ],
    [
      'the short one runs the file that the long one breaks',
      'node break.js; sleep 4',
      'node x',
      'echo y > x',
      ['x contested'],
      ['x contested'],
    ],
    ['the short one writes the file at once', 'npm test', 'sed -i s/x/y/ x', 'echo y > x', [], ['x']],
    ['only the short one names a deletion', 'sleep 4', 'rm x', 'rm x', [], ['x']],
  ];
  for (const [what, long, short, meanwhile, ofLong, ofShort] of overlaps) {
    it(`is worked out for two conversations when ${what}`, async () => {
      const b = two({ x: 'x' });
      const endLong = await b.start(b.first, long);
      const endShort = await b.start(b.second, short);
      b.sh(meanwhile);
      assert.deepEqual([await endShort(), await endLong()], [ofShort, ofLong]);
      assert.deepEqual(readdirSync(join(b.storage, 'checkpoints/v1/journal')), []);
    });
  }

  it("is not the command for another conversation's edits and undos", async () => {
    const b = two({ x: 'x\n', y: 'y\n' });
    await b.second.edit('x', 'X\n');
    const end = await b.start(b.first, 'make');
    await undoLatestRun(b.second);
    await b.second.edit('y', '1\n');
    await b.second.edit('y', '2\n');
    assert.deepEqual(await end(), []);
  });

  it('is in doubt for a file that the command and another conversation both changed', async () => {
    const b = two({ x: 'x\n' });
    const end = await b.start(b.first, 'echo a >> x');
    b.sh('echo a >> x');
    await b.second.edit('x', 'X\na\n');
    assert.deepEqual(await end(), ['x contested']);
  });

  it("is in doubt while a command runs in the user's terminal, unless only the agent's names the file", async () => {
    const b = two();
    const end = await b.start(b.first, 'touch a; make');
    const terminal = b.store.storage.journal.begin({ command: 'touch mine', paths: [b.root] });
    b.sh('touch a mine');
    terminal.end();
    assert.deepEqual(await end(), ['a', 'mine contested']);
  });

  it('is not put in doubt by work in another folder, or by work that was over', async () => {
    const b = two();
    b.store.storage.journal.begin({ command: 'make', paths: [b.storage] });
    b.store.storage.journal.begin({ command: 'make', paths: [b.root] }).end();
    const end = await b.start(b.first, 'make');
    b.sh('touch out');
    assert.deepEqual(await end(), ['out unnamed']);
  });

  /** The first conversation has made `named`, and `unnamed` and `contested` have appeared meanwhile. */
  async function inDoubt() {
    const b = two();
    const end = await b.start(b.first, 'touch named; make');
    b.sh('touch named unnamed');
    const endOther = await b.start(b.second, 'make');
    b.sh('touch contested');
    await endOther();
    await end();
    return b;
  }

  // [who decides, the answer, the files that stay]
  const answers = [
    ['nobody can be asked', undefined, ['contested', 'unnamed']],
    ['the user says to leave them', false, ['contested', 'unnamed']],
    ['the user says to undo them', true, []],
  ];
  for (const [who, answer, staying] of answers) {
    it(`decides what an undo leaves when ${who}`, async () => {
      const b = await inDoubt();
      const confirm = async ({ paths }) => {
        assert.deepEqual([b.names(paths), Object.keys(b.tree()).length], [['contested', 'unnamed'], 3]);
        return answer;
      };
      const { conflicts, unsure } = await undoLatestRun(b.first, answer === undefined ? undefined : confirm);
      assert.deepEqual([Object.keys(b.tree()), b.names(conflicts), b.names(unsure)], [staying, staying, staying]);
      await undoLatestRun(b.first, async () => true);
      assert.deepEqual([b.tree(), (await undoLatestRun(b.second)).conflicts], [{}, []]);
    });
  }

  it('undoes nothing when the user cancels', async () => {
    const b = await inDoubt();
    await assert.rejects(
      undoLatestRun(b.first, () => Promise.reject(new UndoCancelled())),
      UndoCancelled,
    );
    assert.equal(Object.keys(b.tree()).length, 3);
  });
});
