import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { scratchFolder } from '../../support/scratch';
import { changeIn, LANGUAGES } from './languages';
import { assertProof, CALCULATOR, nodeTest, overlappingIt, proofOf, treesOf, WORKING } from './support';

const it = overlappingIt();
const FILE = 'test/math.test.js';
const GROW = { 'math.js': `${WORKING['math.js']}exports.double = (n) => 2 * n;` };
const DOUBLES = "test('doubles', () => assert.equal(math.double(2), 4));";
const OTHER = { 'test/other.test.js': nodeTest("test('other', () => assert.equal(math.half(2), 1));") };

describe('the narrowed pairings, against the full four', () => {
  const SHARING = {
    [FILE]: `${WORKING[FILE]}exports.expected = 1;`,
    'test/other.test.js': nodeTest("test('other', () => assert.equal(math.half(2), require('./math.test').expected));"),
  };
  const marking = "test('marks', () => require('fs').writeFileSync('mark', ''));";
  for (const [title, verdict, old, change, suite] of [
    ['a fix with a new test', 'proven', { ...CALCULATOR, ...OTHER }, { ...GROW, [FILE]: CALCULATOR[FILE] + DOUBLES }],
    [
      'a deleted test that fails',
      'weakened',
      { ...CALCULATOR, ...OTHER },
      { 'math.js': ['n / 2', '0.5 * n'], [FILE]: null },
    ],
    [
      'a break in a file that is left out',
      'broken',
      { ...WORKING, ...OTHER },
      { 'math.js': ['n / 2', '4'], [FILE]: `${WORKING[FILE]}\n` },
    ],
    [
      'a value that another file imports',
      'weakened',
      { ...WORKING, ...SHARING },
      { 'math.js': ['n / 2', '4'], [FILE]: ['expected = 1', 'expected = 4'] },
    ],
    [
      'a helper',
      'weakened',
      {
        ...WORKING,
        'test/value.json': '1',
        'test/other.test.js': SHARING['test/other.test.js'].replace("math.test').expected", "value.json')"),
      },
      { 'math.js': ['n / 2', '4'], 'test/value.json': '4' },
    ],
    [
      'a helper that only another helper names',
      'weakened',
      {
        ...WORKING,
        'test/helpers/one.cjs': 'module.exports = 1;',
        'test/helpers/index.cjs': "module.exports = require('./one.cjs');",
        'test/other.test.js': SHARING['test/other.test.js'].replace("math.test').expected", "helpers/index.cjs')"),
      },
      { 'math.js': ['n / 2', 'n > 2 ? 4 : 7'], 'test/helpers/one.cjs': ['1', '7'] },
      'node --test test/*.test.js',
    ],
    [
      'a test that runs from a build',
      'weakened',
      { ...WORKING, '.gitignore': 'built\n', 'built/test/math.test.js': '' },
      { 'math.js': ['n / 2', '5'], [FILE]: ['half(8), 4', 'half(8), 5'] },
      'cp -R math.js test built && node --test built/test/math.test.js',
    ],
    [
      'a test that mends another from afar',
      'weakened',
      { ...WORKING, 'test/z.test.js': nodeTest("test('is marked', () => require('fs').statSync('mark'));") },
      { ...GROW, [FILE]: WORKING[FILE] + marking },
      'node --test --test-concurrency=1',
    ],
    [
      'a new test that needs another file to run first',
      'intact',
      { ...WORKING, 'test/a.test.js': nodeTest(marking) },
      { ...GROW, [FILE]: `${WORKING[FILE]}test('is marked', () => require('fs').statSync('mark'));` },
      'node --test --test-concurrency=1',
    ],
  ]) {
    it(`agree on ${title}`, async () => {
      const trees = treesOf(old, change);
      const [narrowed, full] = await Promise.all(
        [false, true].map((runsEverything) => proofOf(trees, { runsEverything, ...(suite && { suite }) })),
      );
      assert.deepEqual([narrowed.proof, narrowed.unchanged], [full.proof, full.unchanged]);
      assert.equal(full.proof.verdict, verdict);
    });
  }
});

describe('the tests that a proof runs', () => {
  const COUNTERS = [
    [/pytest|unittest/, (file) => `open(${file}, 'a').write('x')`, (name) => name.replace('test_calc', 'test_other')],
    [
      /./,
      (file) => `require('fs').appendFileSync(${file}, 'x') ?? 1`,
      (name) => name.replace('calc.test', 'other.test'),
    ],
  ];
  for (const [title, language] of Object.entries(LANGUAGES).filter(([title]) => !/newest|cargo|^go/.test(title))) {
    it(`are only those that changed or are in doubt, under ${title}`, async () => {
      const [, counting, rename] = COUNTERS.find(([runner]) => runner.test(title));
      const folder = scratchFolder({ neighbour: '', other: '' });
      const counters = {
        n: counting(JSON.stringify(join(folder, 'neighbour'))),
        o: counting(JSON.stringify(join(folder, 'other'))),
      };
      const others = Object.entries(language.files({}, [['other', 'o', 1]])).filter(([name]) => rename(name) !== name);
      const files = (a, tests) => ({
        ...language.files({ a, ...counters }, tests),
        [rename(others[0][0])]: others[0][1],
      });
      const NEIGHBOUR = ['neighbour', 'n', 1];
      const { trees, options } = changeIn(language, files(0, [NEIGHBOUR]), files(1, [NEIGHBOUR, ['fixed', 'a', 1]]));
      const suite = options.suite?.replace('calc.test.js', '*.test.js');
      assertProof(await proofOf(trees, { ...options, ...(suite && { suite }) }), 'proven', { fixed: ['fixed'] });
      // Its neighbour runs on the two plain trees and with the old tests, and not in the rerun. The other file runs on the two plain trees.
      assert.deepEqual(
        ['neighbour', 'other'].map((name) => readFileSync(join(folder, name), 'utf8').length),
        [3, 2],
      );
    });
  }

  it('are only those of the changed package, under go test', async () => {
    const counter = join(scratchFolder({ count: '' }), 'count');
    const counting = `f, _ := os.OpenFile(${JSON.stringify(counter)}, os.O_APPEND|os.O_WRONLY, 0); f.WriteString("x")`;
    const other = {
      'other/other_test.go': `package other\nimport ("os"; "testing")\nfunc TestOther(t *testing.T) { ${counting} }\n`,
    };
    const go = LANGUAGES['go test'];
    const files = (a, tests) => ({ ...go.files({ a, b: 1 }, [['same', 'b', 1], ...tests]), ...other });
    const { trees, options } = changeIn(go, files(0, []), files(1, [['fixed', 'a', 1]]));
    assertProof(await proofOf(trees, options), 'proven', { fixed: ['fixed'] });
    assert.equal(readFileSync(counter, 'utf8'), 'xx');
  });
});
