import assert from 'node:assert/strict';
import { chmodSync, mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { UndoCancelled, undoLatestRun } from '../../../src/conversation/undo';
import { Transcript } from '../../../src/transcript/transcript';
import { doubtQuestion } from '../../../src/transcript/undoLabels';
import { bash, complete, edit } from '../../support/plans';
import { commitAll, sh } from '../../support/repository';
import { scratchFolder } from '../../support/scratch';
import { call } from '../../support/scriptedModel';
import { bed } from '../agent/bed';
import { treeOf } from '../checkpoints/bed';

const GIT = 'git -c user.name=t -c user.email=t@example.invalid';
const move = (from, to) => call('move', { from, to });
const remove = (path) => call('delete', { path });

describe('what a command or a check changed', () => {
  it('is named in its result, with a count past a few and the doubt about its author', async () => {
    const b = await bed({
      files: { 'a.txt': '', 'old.txt': '', 'gen.sh': 'for n in $(seq 9); do echo $n > g$n; done' },
    });
    const step = call('todo_write', {
      todos: [{ id: '1', content: 'Format', status: 'pending', check: 'echo x > made' }],
    });
    const { results } = await b.run([
      bash('echo 1 > a.txt; rm old.txt'),
      bash('sh gen.sh'),
      bash('sh gen.sh'),
      step,
      complete(1),
    ]);
    assert.deepEqual(results.slice(0, 3), [
      '[Changed: a.txt, old.txt (deleted)]\n[exit code 0]',
      '[Changed meanwhile, by this or by another program: g1 (new), g2 (new), g3 (new), g4 (new), g5 (new), g6 (new) and 3 more]\n[exit code 0]',
      '[exit code 0]',
    ]);
    assert.match(results[4], /\[Changed: made \(new\)\]/);
  });
});

describe('a run that moved HEAD', () => {
  async function repository() {
    const b = await bed({ files: { 'a.txt': 'main\n', 'b.txt': 'b\n' } });
    commitAll(b.root);
    sh(b.root, `git checkout -qb other; echo other > a.txt; ${GIT} commit -qam other; git checkout -q main`);
    const asked = [];
    const undo = (answer) =>
      undoLatestRun(b.session, async (doubts) => asked.push(doubtQuestion(b.workspace, doubts)) && answer());
    const report = () =>
      new Transcript(b.session.conversation.events).list.items.findLast(({ kind }) => kind === 'end').uncovered.join();
    return Object.assign(b, { asked, undo, report, head: () => sh(b.root, 'git rev-parse HEAD') });
  }

  it('by a commit says so, and says before an undo that the commit stays', async () => {
    const b = await repository();
    await b.run([bash(`git checkout -qb work; echo new > a.txt; ${GIT} commit -qam work`)]);
    const head = b.head();
    assert.match(b.report(), new RegExp(`HEAD moved from main \\(\\w+\\) to work \\(${head.slice(0, 7)}\\)`));
    await assert.rejects(
      b.undo(() => Promise.reject(new UndoCancelled())),
      UndoCancelled,
    );
    assert.match(b.asked[0].detail, /commits and branches stay/);
    assert.equal(b.read('a.txt'), 'new\n');
    assert.deepEqual((await b.api.undo(b.session.conversation.id)).conflicts, []);
    assert.deepEqual([b.read('a.txt'), b.head()], ['main\n', head]);
  });

  for (const command of ['git checkout -q other', 'git pull -q --ff-only . other', 'git reset -q --hard other']) {
    it(`by ${command} has git's files undone only on the user's word`, async () => {
      const b = await repository();
      const { conversationId } = await b.run([bash(command), edit('b.txt', 'b', 'edited')]);
      assert.deepEqual(await b.api.undo(conversationId), {
        restored: [join(b.root, 'b.txt')],
        conflicts: [join(b.root, 'a.txt')],
      });
      await b.undo(() => false);
      assert.match(b.asked[0].detail, /^a\.txt\n\nGit wrote/);
      assert.equal(b.read('a.txt'), 'other\n');
      await b.undo(() => true);
      assert.deepEqual([b.read('a.txt'), b.head()], ['main\n', sh(b.root, 'git rev-parse other')]);
    });
  }

  it('is not one that only used git', async () => {
    const b = await repository();
    await b.run([bash('echo new > a.txt; git add a.txt; git branch spare')]);
    await b.undo(() => true);
    assert.deepEqual([b.report(), b.asked], ['', []]);
  });
});

describe('move and delete', () => {
  async function project(settings) {
    const files = {
      'lib/a.js': 'a\n',
      'lib/deep/b.bin': Buffer.from([0, 255]),
      'main.js': "require('./lib/a');\n",
      '.env': 'A=1',
      '.gitignore': '*.bin\n',
    };
    const b = await bed({ files, settings });
    chmodSync(join(b.root, 'lib/a.js'), 0o755);
    symlinkSync('../main.js', join(b.root, 'lib/link'));
    symlinkSync('lib', join(b.root, 'alias'));
    return b;
  }

  for (const [title, step, gone, there] of [
    ['a moved file', move('lib/a.js', 'new/place/c.js'), 'lib/a.js', 'new/place/c.js'],
    ['a moved folder', move('lib', 'src'), 'lib', 'src/deep/b.bin'],
    ['a deleted folder', remove('lib'), 'lib', 'main.js'],
    ['a deleted link, whose target stays', remove('lib/link'), 'lib/link', 'main.js'],
    ['a deleted link to a folder', remove('alias'), 'alias', 'lib/a.js'],
  ]) {
    it(`ask once for ${title}, and undo it exactly`, async () => {
      const b = await project({ approval: 'ask' });
      const before = treeOf(b.root);
      const { asks, conversationId } = await b.run([step]);
      assert.deepEqual([asks.map(({ kind }) => kind), b.has(gone), b.has(there)], [['edit'], false, true]);
      assert.deepEqual((await b.api.undo(conversationId)).conflicts, []);
      assert.deepEqual(treeOf(b.root), before);
    });
  }

  it('name the text that still has the old path', async () => {
    const { results } = await (await project()).run([move('lib/a.js', 'lib/c.js')]);
    assert.equal(
      results[0],
      'Moved lib/a.js → lib/c.js. No import was updated.\n[Text that may still name the old path: lib/link:1 main.js:1]',
    );
  });

  it('refuse what would lose files, ask past the workspace or for a secret, and do nothing while planning', async () => {
    const b = await project();
    mkdirSync(join(b.root, 'empty'));
    const [before, outside] = [treeOf(b.root), scratchFolder()];
    const refused = [
      move('main.js', 'lib/a.js'),
      move('main.js', 'lib'),
      move('lib', 'lib/in'),
      move('none', 'x'),
      remove('.'),
    ];
    const asking = [
      move('.env', 'plain.txt'),
      move('main.js', join(outside, 'a')),
      move('empty', join(outside, 'b')),
      remove(outside),
      move('main.js', '.vscode/tasks.json'),
    ];
    const { results, asks } = await b.run([...refused, ...asking], { decide: () => 'reject' });
    const causes = [
      /already exists/,
      /whole new path/,
      /into itself/,
      /not (found|exist)|no such/i,
      /workspace itself/,
    ];
    for (const [index, cause] of causes.entries()) assert.match(results[index], cause);
    assert.equal(asks.length, asking.length);
    assert.match(
      (await b.run([remove('empty'), move('lib', 'src')], { plan: true })).results.join('\n'),
      /^Refused.*\nRefused/,
    );
    assert.deepEqual(treeOf(b.root), before);
  });
});
