import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { commitAll } from '../../support/repository';
import { scratchFolder, until, writeFiles } from '../../support/scratch';
import { expectWrongSum, gist, SUMS } from '../../support/sums';
import { treeOf } from '../checkpoints/bed';
import { commandLine } from './support';

async function repository() {
  const c = await commandLine({ files: SUMS, env: { TICKMARK_BASE_URL: '', TICKMARK_MODEL: '' } });
  const commit = () => commitAll(c.root);
  const change = (name, from, to) => writeFiles(c.root, { [name]: c.read(name).replace(from, to) });
  commit();
  return { ...c, commit, change };
}

describe('the proof on the command line', () => {
  it('proves a working tree with no model, finds untested lines, and touches nothing', async () => {
    const c = await repository();
    c.change('sums.js', 'a - b', 'a + b');
    writeFiles(c.root, { 'spare.js': 'exports.spare = 1;\n' });
    const before = treeOf(c.root);
    const { code, stdout } = await c.exec(['prove', '--json', '--strict', '--suite', 'node --test']);
    const { untested, ...proof } = JSON.parse(stdout);
    assert.deepEqual(
      [code, gist(proof), untested],
      [1, { verdict: 'proven', fixed: ['adds'] }, [{ file: 'spare.js', line: 1, endLine: 1, why: 'not run' }]],
    );
    assert.deepEqual(treeOf(c.root), before);
  });

  it('leaves the files as they were when it is killed while the old code runs, and proves them afterwards', async () => {
    const c = await repository();
    c.change('sums.js', 'a - b', 'a + b');
    const before = treeOf(c.root);
    const signs = scratchFolder();
    const [waiting, go] = [join(signs, 'waiting'), join(signs, 'go')];
    const wait = `touch ${waiting}; until [ -e ${go} ]; do sleep 0.05; done`;
    const args = ['prove', '--json', '--suite', `if grep -q 'a - b' sums.js; then ${wait}; fi; node --test`];
    const { child, ended } = c.start(...args);
    await until(() => existsSync(waiting) || child.exitCode !== null);
    child.kill('SIGKILL');
    const { code, stdout, stderr } = await ended;
    assert.equal(code, null, stdout + stderr);
    assert.deepEqual(treeOf(c.root), before);

    writeFiles(signs, { go: '' });
    assert.deepEqual(gist(JSON.parse((await c.exec(args)).stdout)), { verdict: 'proven', fixed: ['adds'] });
  });

  it('exits 1 for what was broken since a ref, and 2 with the reason when it cannot tell', async () => {
    const c = await repository();
    c.change('sums.js', 'a / 2', 'a / 3');
    c.commit();
    const broken = await c.exec(['prove', '--base', 'HEAD~1']);
    assert.equal(broken.code, 1);
    assert.match(broken.stdout, /^Broken: 1 broken, 1 still failing, 0 unchanged\n.*halves\n.*1\.333/s);
    const unknown = await c.exec(['prove', '--json', '--base', 'nowhere']);
    assert.deepEqual(
      [unknown.code, JSON.parse(unknown.stdout).reason],
      [2, '“nowhere” names no commit in this repository.'],
    );
  });

  it('does not let --yes accept a weakened test', async () => {
    const c = await commandLine({ files: SUMS, settings: { 'proof.suite': 'node --test' } });
    const { code, proof } = await c.run([expectWrongSum], '--yes', '--approval', 'auto', 'Make it pass.');
    assert.deepEqual([code, gist(proof)], [1, { verdict: 'weakened', weakened: ['adds'] }]);
  });
});
