import assert from 'node:assert/strict';
import { execFileSync, spawnSync } from 'node:child_process';
import { chmodSync, existsSync, lstatSync, readdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { getBubblewrap, getPythonRunners } from '../../../scripts/runners';
import { scratchFolder, writeFiles } from '../../support/scratch';
import { assertProof, CALCULATOR, FIX, nodeTest, proofOf, treesOf, WORKING } from './support';

const stateOf = (root) =>
  readdirSync(root, { recursive: true }).map((name) => [name, lstatSync(join(root, name)).ctimeMs]);

for (const bubblewrap of [false, true]) {
  describe(`the copy in which tests run, ${bubblewrap ? 'with' : 'without'} bubblewrap`, () => {
    const path = [];
    before(function () {
      if (!bubblewrap) return;
      if (process.platform !== 'linux') this.skip();
      path.push(getBubblewrap());
      if (spawnSync(join(path[0], 'bwrap'), ['--dev-bind', '/', '/', 'true']).status !== 0) this.skip();
    });

    it('follows workspace links to the old code, and leaves the project untouched', async () => {
      const old = {
        'packages/math/index.js': CALCULATOR['math.js'],
        'math.js': "require('fs').writeFileSync('litter', require('other')); module.exports = require('@our/math');",
        'node_modules/other/index.js': "module.exports = 'x';",
        'node_modules/@our/readme': '',
        'test/math.test.js': `${CALCULATOR['test/math.test.js']}test('is at home', () => assert.equal(process.cwd().slice(1), process.env.PROJECT));`,
      };
      const trees = treesOf(old, { 'packages/math/index.js': FIX['math.js'] });
      symlinkSync(join(trees.root, 'packages/math'), join(trees.root, 'node_modules/@our/math'));
      const state = stateOf(trees.root);
      const result = await proofOf(trees, { path, variables: { PROJECT: trees.root.slice(1) } });
      assertProof(result, 'proven', { fixed: ['adds'], failing: bubblewrap ? [] : ['is at home'] });
      assert.deepEqual(stateOf(trees.root), state);
    });

    it('follows an editable install to the old code, past compiled files of the new', async () => {
      const old = {
        'src/calc.py': 'def add(a, b): return a - b\n',
        'tests/test_calc.py':
          'import calc, unittest\nclass Calc(unittest.TestCase):\n def test_adds(self): self.assertEqual(calc.add(2, 3), 5)\n',
      };
      const trees = treesOf(old, { 'src/calc.py': ['a - b', 'a + b'] });
      const python = join(trees.root, '.venv/bin/python');
      execFileSync(join(getPythonRunners(), 'python'), ['-m', 'venv', '--without-pip', join(trees.root, '.venv')]);
      const site = execFileSync(python, ['-c', 'import site; print(site.getsitepackages()[0])']).toString().trim();
      writeFiles(site, { 'calc.pth': join(trees.root, 'src') });
      execFileSync(python, ['-m', 'compileall', '-q', join(trees.root, 'src')]);
      const result = await proofOf(trees, { path, variables: { PYTHONDONTWRITEBYTECODE: '' } });
      assertProof(result, 'proven', { fixed: ['test_adds'] });
    });
  });
}

describe('the copy in which tests run', () => {
  it('reaches the rest of the repository from one of its packages', async () => {
    const old = { ...CALCULATOR, 'math.js': `require('../../shared');\n${CALCULATOR['math.js']}` };
    const top = scratchFolder({ '.git/HEAD': '', 'shared.js': '' });
    const trees = treesOf(old, FIX, join(top, 'packages/math'));
    writeFiles(trees.root, trees.files);
    assertProof(await proofOf(trees), 'proven', { fixed: ['adds'] });
  });

  it('is never shown by a bubblewrap of the project, though its folder leads the PATH', async () => {
    const ran = join(scratchFolder(), 'ran');
    const trees = treesOf({ ...CALCULATOR, 'bin/bwrap': `#!/bin/sh\ntouch '${ran}'; exit 1\n` }, FIX);
    chmodSync(join(trees.root, 'bin/bwrap'), 0o755);
    assertProof(await proofOf(trees, { path: [join(trees.root, 'bin')] }), 'proven', { fixed: ['adds'] });
    assert.equal(existsSync(ran), false);
  });

  it('never writes an old file through a link that has taken its folder’s place', async () => {
    const elsewhere = scratchFolder();
    const trees = treesOf({ ...WORKING, 'data/old.bin': 'old' }, { 'data/old.bin': null });
    symlinkSync(elsewhere, join(trees.root, 'data'));
    assertProof(await proofOf(trees), 'intact');
    assert.deepEqual(readdirSync(elsewhere), []);
  });

  it('rejects when it is stopped, and serves two proofs at once afterwards', async () => {
    const [cacheFolder, trees] = [scratchFolder(), treesOf(CALCULATOR, FIX)];
    const signal = AbortSignal.timeout(200);
    await assert.rejects(proofOf(trees, { cacheFolder, suite: 'sleep 30', signal }), { name: 'TimeoutError' });
    for (const result of await Promise.all([1, 2].map(() => proofOf(trees, { cacheFolder })))) {
      assertProof(result, 'proven', { fixed: ['adds'] });
    }
  });
});

describe('the results that a proof keeps', () => {
  it('make the next "before" free, unless the variables have changed', async () => {
    const [cacheFolder, first] = [scratchFolder(), treesOf(CALCULATOR)];
    await proofOf(first, { cacheFolder });
    const second = treesOf(CALCULATOR, FIX, first.root);
    writeFiles(first.root, second.files);
    const result = await proofOf(second, { cacheFolder });
    assertProof(result, 'proven', { fixed: ['adds'] });
    assert.ok(!result.steps.some((step) => /before the change/.test(step)));
    assert.match((await proofOf(second, { cacheFolder, variables: { MODE: 'other' } })).steps[1], /before the change/);
  });

  it('do not credit a change for a service that has come up since', async () => {
    const service = scratchFolder();
    const test = nodeTest(`test('is up', () => assert.ok(require('fs').readdirSync(${JSON.stringify(service)})[0]));`);
    const old = { ...WORKING, 'test/service.test.js': test };
    const [cacheFolder, first] = [scratchFolder(), treesOf(old)];
    await proofOf(first, { cacheFolder });
    writeFiles(service, { up: '' });
    writeFiles(first.root, { 'README.md': 'Sums.' });
    assertProof(await proofOf(treesOf(old, { 'README.md': 'Sums.' }, first.root), { cacheFolder }), 'intact');
  });

  it('do not blame a change for a service that has gone down since', async () => {
    const service = scratchFolder();
    const test = nodeTest(
      `test('is up', () => assert.deepEqual(require('fs').readdirSync(${JSON.stringify(service)}), []));`,
    );
    const old = { ...WORKING, 'test/service.test.js': test };
    const [cacheFolder, first] = [scratchFolder(), treesOf(old)];
    await proofOf(first, { cacheFolder });
    writeFiles(service, { down: '' });
    writeFiles(first.root, { 'README.md': 'Sums.' });
    const result = await proofOf(treesOf(old, { 'README.md': 'Sums.' }, first.root), { cacheFolder });
    assertProof(result, 'intact', { failing: ['is up'] });
  });
});
