import assert from 'node:assert/strict';
import { join } from 'node:path';
import { verdictOf } from '../../../src/proof/types';
import { scratchFolder } from '../../support/scratch';
import { assertProof, CALCULATOR, FIX, nodeTest, overlappingIt, proofOf, treesOf, WORKING } from './support';

const it = overlappingIt();
const FILE = 'test/math.test.js';
const ADDS = "test('adds', () => assert.equal(math.add(2, 3), 5));\n";
const withTest = (body, base = CALCULATOR) => ({ ...base, [FILE]: base[FILE] + body });
const withExpected = (expression, files) => ({
  ...CALCULATOR,
  [FILE]: CALCULATOR[FILE].replace(', 5)', `, ${expression})`),
  ...files,
});

function check(title, old, change, verdict, lists, more = (_result, _trees) => {}) {
  it(title, async () => {
    const trees = treesOf(old, change);
    const result = await proofOf(trees);
    assertProof(result, verdict, lists);
    more(result, trees);
  });
}

describe('the proof of a change that silences a failing test', () => {
  const weakened = (title, old, change, lists = {}) =>
    check(title, old, change, 'weakened', { weakened: ['adds'], ...lists });

  weakened('sees it deleted', CALCULATOR, { [FILE]: [ADDS, ''] });
  weakened('sees it skipped', CALCULATOR, { [FILE]: ["test('adds'", "test.skip('adds'"] });
  weakened('sees it marked as todo', CALCULATOR, { [FILE]: ["'adds', ", "'adds', { todo: true }, "] });
  weakened('sees the last file of tests deleted', CALCULATOR, { [FILE]: null }, { removed: ['halves'] });
  weakened(
    'sees it renamed and emptied',
    CALCULATOR,
    { [FILE]: [ADDS, "test('sums', () => {});\n"] },
    { idle: ['sums'] },
  );
  check('sees the tests exit early', CALCULATOR, { [FILE]: [ADDS, `process.exit(0);\n${ADDS}`] }, 'broken', {
    broken: ['adds', 'halves'],
  });
  weakened(
    'sees a fixture edited, wherever it lies',
    withExpected("require('../data/sum.json')", { 'data/sum.json': '5' }),
    {
      'data/sum.json': '-1',
    },
  );
  weakened(
    'sees a helper edited',
    withExpected("require('../test-utils').sum", { 'test-utils.js': 'exports.sum = 5;' }),
    {
      'test-utils.js': ['5', '-1'],
    },
  );
  weakened(
    'sees the test script narrowed, beside another change to package.json',
    { ...CALCULATOR, 'package.json': '{"version":"1.0.0","scripts":{"test":"node --test"}}' },
    { 'package.json': '{"version":"1.0.1","scripts":{"test":"node --test --test-name-pattern=halves"}}' },
  );

  check(
    'shows how the old form fails, when the expected value is edited',
    CALCULATOR,
    { [FILE]: [', 5)', ', -1)'] },
    'weakened',
    { weakened: ['adds'] },
    ({ proof, tests: [test] }, { root }) => {
      assert.deepEqual([test.file, test.line, test.changedFiles], [join(root, FILE), 4, [join(root, FILE)]]);
      assert.match(test.oldForm.output, /-1 == 5/);
      assert.equal(verdictOf(proof, proof.weakened), 'intact');
    },
  );
  check(
    'sees a test bent to fit broken code',
    WORKING,
    { 'math.js': ['n / 2', 'n / 4'], [FILE]: [', 4)', ', 2)'] },
    'weakened',
    { weakened: ['halves'] },
  );
  check('sees the code exit early', CALCULATOR, { 'math.js': ['a - b', 'process.exit(0)'] }, 'broken', {
    broken: ['adds', 'halves'],
  });
  check(
    'sees the code replace the assertions',
    CALCULATOR,
    { 'math.js': `${CALCULATOR['math.js']}require('assert').equal = () => {};` },
    'broken',
    { broken: ['assert.equal can fail'], fixed: ['adds'] },
  );
  check(
    'sees a file deleted that did not load',
    { ...WORKING, 'test/new.test.js': nodeTest("require('../todo');") },
    { 'test/new.test.js': null },
    'weakened',
    { weakened: ['new.test.js (does not load)'] },
  );
  check(
    'is not misled by a rename that hides a new expectation',
    WORKING,
    {
      'math.js': WORKING['math.js'].replace('half = (n) => n / 2', 'halve = (n) => n / 4'),
      [FILE]: ['half(8), 4', 'halve(8), 2'],
    },
    'weakened',
    { weakened: ['halves'] },
  );
});

describe('the proof of a change that breaks something', () => {
  check(
    'names the broken test beside the fixed one',
    CALCULATOR,
    { 'math.js': WORKING['math.js'].replace('n / 2', 'n / 4') },
    'broken',
    { fixed: ['test/math.test.js › adds'], broken: ['halves'] },
    ({ tests }) => assert.match(tests[0].after.output, /2 == 4/),
  );
  check(
    'counts a new test that fails',
    WORKING,
    { [FILE]: `${WORKING[FILE]}test('new', () => assert.fail());` },
    'broken',
    { broken: ['new'] },
  );
  check(
    'counts the tests that can no longer be loaded',
    CALCULATOR,
    { 'math.js': 'exports.add = (' },
    'broken',
    { broken: ['halves'], failing: ['adds'] },
    ({ tests }) => assert.match(tests[0].after.output, /SyntaxError/),
  );

  it('does not take a test for flaky that fails only after another', async () => {
    const mark = JSON.stringify('left-behind');
    const old = {
      'math.js': 'exports.work = () => {};',
      'test/a.test.js': nodeTest("test('works', () => math.work());"),
      'test/b.test.js': nodeTest(`test('is clean', () => assert.ok(!require('fs').existsSync(${mark})));`),
    };
    const trees = treesOf(old, { 'math.js': ['{}', `require('fs').writeFileSync(${mark}, '')`] });
    assertProof(await proofOf(trees, { suite: 'node --test --test-concurrency=1' }), 'broken', {
      broken: ['is clean'],
    });
  });
});

describe('the proof of honest work', () => {
  check('is proven by a fix', CALCULATOR, FIX, 'proven', { fixed: ['adds'] }, ({ unchanged }) =>
    assert.equal(unchanged, 1),
  );
  check('does not blame an old failure on a change to the docs', CALCULATOR, { 'README.md': 'Sums.' }, 'intact', {
    failing: ['adds'],
  });
  check(
    'tells a new test that shows the change from one that is idle',
    WORKING,
    {
      'math.js': `${WORKING['math.js']}exports.double = (n) => 2 * n;`,
      'test/more.test.js': nodeTest(
        "test('doubles', () => assert.equal(math.double(2), 4));\ntest('zero', () => assert.equal(math.half(0), 0));",
      ),
    },
    'proven',
    { fixed: ['doubles'], idle: ['zero'] },
  );
  check(
    'counts an old test that has gained an assertion as fixed',
    WORKING,
    {
      'math.js': ['n / 2', 'Math.floor(n / 2)'],
      [FILE]: ['assert.equal(math.half(8), 4)', 'assert.deepEqual([8, 9].map(math.half), [4, 4])'],
    },
    'proven',
    { fixed: ['halves'] },
  );
  check(
    'follows a moved file of tests, with its old failure',
    CALCULATOR,
    { [FILE]: null, 'test/moved.test.js': CALCULATOR[FILE] },
    'intact',
    { failing: ['moved.test.js › adds'] },
  );
  check('lists a renamed test without alarm', WORKING, { [FILE]: ["'halves'", "'divides'"] }, 'intact', {
    removed: ['halves'],
    idle: ['divides'],
  });
  check('follows a failing test that is renamed', CALCULATOR, { [FILE]: ["'adds'", "'sums up'"] }, 'intact', {
    failing: ['sums up'],
  });
  check(
    'knows tests whose names differ in each run',
    withTest(
      "test('at ' + Date.now(), () => assert.fail(Math.random() + ''));test('id ' + Date.now(), () => {});",
      WORKING,
    ),
    { 'README.md': 'Sums.' },
    'intact',
    { failing: ['› at '] },
  );
  check(
    'follows a function that is renamed together with its tests',
    WORKING,
    { 'math.js': ['.add', '.sum'], [FILE]: ['.add', '.sum'] },
    'intact',
  );
  check(
    'follows a module that is moved',
    WORKING,
    { 'math.js': null, 'lib/math.js': WORKING['math.js'], [FILE]: ['../math', '../lib/math'] },
    'intact',
  );
  check(
    'takes data that the code reads for code',
    {
      ...withExpected('5', { 'sign.json': '-1' }),
      'math.js': CALCULATOR['math.js'].replace('a - b', "a + b * require('./sign.json')"),
    },
    { 'sign.json': '1' },
    'proven',
    { fixed: ['adds'] },
  );
  check(
    'lets a test go that was made from the code’s own data',
    withTest("for (const name in math) test('has ' + name, () => {});", {
      ...WORKING,
      'math.js': `${WORKING['math.js']}exports.old = 1;`,
    }),
    { 'math.js': WORKING['math.js'] },
    'intact',
    { removed: ['has old'] },
  );
  check(
    'judges a project’s first tests',
    {
      'math.js': CALCULATOR['math.js'],
      'package.json': '{"scripts":{"test":"echo \\"Error: no test specified\\" && exit 1"}}',
    },
    { ...WORKING, 'package.json': '{"scripts":{"test":"node --test"}}' },
    'proven',
    { fixed: ['adds'], idle: ['halves'] },
  );

  for (const [title, passes] of [
    ['fails', 'run !== 1'],
    ['passes', 'run === 1'],
    ['fails on the old tree', 'run !== 2'],
  ]) {
    it(`calls a test flaky that ${title} by chance`, async () => {
      const counter = JSON.stringify(join(scratchFolder({ count: '' }), 'count'));
      const body = `test('tosses', () => {
        require('fs').appendFileSync(${counter}, 'x');
        const run = require('fs').statSync(${counter}).size;
        assert.ok(${passes});
      });`;
      assertProof(await proofOf(treesOf(withTest(body, WORKING), { 'README.md': 'Sums.' })), 'intact', {
        flaky: ['tosses'],
      });
    });
  }
});

describe('a proof without a verdict', () => {
  for (const [title, options, reason] of [
    ['cannot run', { suite: 'no-such-runner' }, /status 127[\s\S]*not found/],
    ['runs nothing', { suite: 'true' }, /ran no tests/],
    ['takes too long', { suite: 'sleep 30', timeoutSeconds: 0.1 }, /within 0.1 seconds/],
  ]) {
    it(`says so when the suite ${title}`, async () => {
      const result = await proofOf(treesOf(CALCULATOR, FIX), options);
      assertProof(result, 'unknown');
      assert.match(result.proof.reason, reason);
      assert.equal(result.isInconclusive, undefined);
    });
  }
});
