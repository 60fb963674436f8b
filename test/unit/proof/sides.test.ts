import assert from 'node:assert/strict';
import { followingRenames } from '../../../src/proof/renames';
import { sidesOf } from '../../../src/proof/sides';
import { nearnessIn } from '../../../src/proof/sources';

const contentOf = (text) => (text === undefined ? undefined : { bytes: Buffer.from(text), mode: '100644' });
const changeOf = (path, before, after) => ({ path, before: contentOf(before), after: contentOf(after) });

describe('the side that a changed file is on', () => {
  const using = (name) => ({ 'test/a.test.js': `require('../math'); require('../${name}');` });
  const npm = (more) => ({ 'package.json': JSON.stringify(more) });
  const FUNCTION = 'exports.f = () => 1;';
  for (const [side, title, path, text, others] of [
    ['tests', 'a module of data', 'data/sums.js', 'module.exports = [5];', using('data/sums')],
    ['tests', 'a file in a folder that tests list', 'examples/a.json', '5', using('examples')],
    ['tests', 'a page named as expected', 'want.html', '5', using('want.html')],
    ['tests', 'data beside the code', 'src/sum.json', '5', using('src/sum.json')],
    ['tests', 'a module of assertions', 'check.js', 'exports.same = (a, b) => assert.equal(a, b);', using('check')],
    ['tests', 'a module of Python assertions', 'checks.py', 'def same(a, b):\n  assert a == b', using('checks')],
    ['tests', 'a preloaded module', 'boot.js', FUNCTION, npm({ scripts: { test: 'mocha -r ./boot.js' } })],
    ['tests', 'jest’s set-up', 'boot.js', FUNCTION, npm({ jest: { setupFilesAfterEnv: ['./a.js', './boot.js'] } })],
    ['tests', 'a plugin of pytest', 'plug.py', 'def f(): pass', { 'conftest.py': 'pytest_plugins = ["plug"]' }],
    ['tests', 'a script that starts tests', 'ci.sh', 'node --test', npm({ scripts: { test: 'sh ci.sh' } })],
    ['code', 'a script that builds', 'make.sh', 'cc a.c', npm({ scripts: { test: 'sh make.sh && mocha' } })],
    ['code', 'a script under test', 'run.sh', 'echo 5', using('run.sh')],
    ['code', 'a module that is only linted', 'cli.js', FUNCTION, npm({ scripts: { test: 'eslint cli.js && mocha' } })],
    ['code', 'a module with one assertion', 'b.py', `def f(a):\n  assert a == 1${'\n  a()'.repeat(10)}`, using('b')],
    ['code', 'data that code reads', 'rates.json', '5', { ...using('rates.json'), 'b.js': "require('./rates.json')" }],
    ['code', 'data that is the product', 'schema.json', '5', { 'test/a.test.js': "require('../schema.json')" }],
    ['code', 'a page under test', 'index.html', '5', using('index.html')],
  ]) {
    it(`is ${side} for ${title}`, () => {
      const files = { 'math.js': FUNCTION, [path]: text, ...others };
      const tree = { files: Object.keys(files), read: (name) => files[name] ?? '' };
      const sides = sidesOf([changeOf(path, text, `${text}\n`)], [], tree, 'npm test');
      assert.deepEqual([sides[side].length, sides.code.length + sides.tests.length], [1, 1]);
    });
  }

  const RUST = '/// ```\n/// assert_eq!(one(), 1);\n/// ```\npub fn one() -> i32 {\n    2\n}\n';
  const PYTHON = 'def one():\n    """\n    >>> one()\n    1\n    """\n    return 2\n';
  const BUILD = JSON.stringify({ scripts: { build: 'tsc', test: 'npm run unit', unit: 'jest' } });
  const MAKE =
    'CFLAGS = -O1\nARGS = -q\napp: a.c\n\t$(CC) $(CFLAGS) -o app a.c\ntest: app\n\t$(CC) -o t t.c\n\t./t $(ARGS)\n';
  const POM = '<source>8</source>\n<plugin>\n<artifactId>maven-surefire-plugin</artifactId>\n</plugin>\n';
  const VITE = 'export default {\n  define: { SIGN: -1 },\n  test: {\n    exclude: [],\n  },\n};\n';
  const GRADLE = 'dependencies {\n  testImplementation "a:1"\n}\ntest {\n  useJUnitPlatform()\n}\n';
  const edit = (path, text, from, to) => [path, text, text.replace(from, to)];
  for (const [side, title, path, before, after] of [
    ['code', 'a Makefile’s compiler flags', ...edit('Makefile', MAKE, '-O1', '-DFIXED')],
    ['code', 'how a Makefile compiles its test', ...edit('Makefile', MAKE, 't.c', 't.c -lm')],
    ['code', 'what a Makefile builds before its test', ...edit('Makefile', MAKE, 'test: app', 'test: app data.h')],
    ['code', 'the path that a Makefile runs its test with', ...edit('Makefile', MAKE, './t', 'PYTHONPATH=src ./t')],
    ['tests', 'the arguments of a Makefile’s test', ...edit('Makefile', MAKE, '-q', '--skip=one')],
    ['tests', 'a Makefile that ignores its test’s status', ...edit('Makefile', MAKE, './t', '-./t')],
    ['tests', 'a Makefile that ignores every status', ...edit('Makefile', MAKE, 'app:', '.IGNORE:\napp:')],
    ['tests', 'a Makefile that rewrites its test', ...edit('Makefile', MAKE, '\t./t', '\tsed -i s/5/6/ test.c\n\t./t')],
    ['code', 'a pom’s compiler settings', ...edit('pom.xml', POM, '8', '17')],
    ['tests', 'a pom’s settings for Surefire', ...edit('pom.xml', POM, '</plugin>', '<excludes/>\n</plugin>')],
    ['code', 'what Vite defines', ...edit('vite.config.js', VITE, '-1', '1')],
    ['tests', 'Vite’s settings for tests', ...edit('vite.config.js', VITE, '[]', '["a"]')],
    ['code', 'Gradle’s dependencies', ...edit('build.gradle', GRADLE, 'a:1', 'a:2')],
    ['tests', 'Gradle’s test task', ...edit('build.gradle', GRADLE, 'useJUnitPlatform()', 'exclude "A"')],
    ['tests', 'a Rust example', 'src/lib.rs', RUST, RUST.replace(', 1)', ', 2)')],
    ['code', 'the function below a Rust example', 'src/lib.rs', RUST, RUST.replace('    2', '    1')],
    ['tests', 'a Python example', 'calc.py', PYTHON, PYTHON.replace('    1', '    2')],
    ['code', 'the function around a Python example', 'calc.py', PYTHON, PYTHON.replace('return 2', 'return 1')],
    ['tests', 'a script that the test script calls', 'package.json', BUILD, BUILD.replace('jest', 'true')],
    ['code', 'the build script', 'package.json', BUILD, BUILD.replace('tsc', 'tsc -b')],
    ['tests', 'a new file of pytest’s settings', 'setup.cfg', undefined, '[tool:pytest]\naddopts = -k one\n'],
  ]) {
    it(`is ${side} alone for a change to ${title}`, () => {
      const seen = /\.(rs|py)$/.test(path) ? [{ file: path, name: 'calc.one' }] : [];
      const sides = sidesOf(
        [changeOf(path, before, after)],
        [{ tests: seen, parts: [] }],
        { files: [], read: () => '' },
        '',
      );
      assert.deepEqual([sides[side].length, sides.code.length + sides.tests.length], [1, 1]);
    });
  }

  it('is in doubt only where an example changed in one hunk with the code', () => {
    const entangled = (after) => {
      const [seen, tree] = [[{ file: 'calc.py', name: 'calc.one' }], { files: [], read: () => '' }];
      return sidesOf([changeOf('calc.py', PYTHON, after)], [{ tests: seen, parts: [] }], tree, '').entangled;
    };
    assert.deepEqual(entangled(PYTHON.replace('return 2', 'return 1')), []);
    assert.deepEqual(entangled(PYTHON.replace('1\n    """\n    return 2', '3\n    """ # three\n    return 3')), [
      'calc.py',
    ]);
  });
});

describe('an old test that follows the code’s renames', () => {
  const RENAME = [changeOf('math.js', 'function add() {}', 'function sum() {}')];
  const MOVE = [changeOf('a.js', 'function add() {}', ''), changeOf('b.js', '', 'function add() {}')];
  const PARAMETER = [changeOf('calc.py', 'def half(n): pass', 'def half(value): pass')];
  for (const [title, code, before, after, expected = after] of [
    ['takes the new name and keeps its expectation', RENAME, 'is(add(), 5)', 'is(sum(), 6)', 'is(sum(), 5)'],
    ['keeps the word where it means something else', RENAME, 'add()\nset.add(1)', 'sum()\nset.add(1)'],
    ['takes the new name from a line that was wrapped', RENAME, 'is(add(), 5)', 'is(\nsum(),\n5)', 'is(sum(), 5)'],
    ['takes a parameter’s new name', PARAMETER, 'half(n=8)', 'half(value=8)'],
    ['takes a moved import', MOVE, "import {\n  add,\n} from './a';", "import { add } from './b';"],
    [
      'takes no expectation from a line that also imports',
      MOVE,
      "is(require('./a').add(), 5)",
      "is(require('./b').add(), 6)",
      "is(require('./a').add(), 5)",
    ],
  ]) {
    it(title, () => {
      const overrides = followingRenames([changeOf('a.test.js', before, after)], code);
      assert.equal(overrides.get('a.test.js').bytes.toString(), expected);
    });
  }
});

describe('the blame for a file of tests that no longer loads', () => {
  it('goes to the deleted test, and not to its neighbours', () => {
    const head = '/// ```\n/// kept();\n/// ```\nfn kept() {}\n';
    const test = (name) => `#[test]\nfn ${name}() {\n    call_${name}();\n}\n\n`;
    const change = changeOf('lib.rs', `${head}fn old() {}\n${test('a')}${test('b')}`, head + test('a'));
    const tests = [{ name: 'doc', line: 1 }, { name: 'a' }, { name: 'b' }].map((each) => ({
      ...each,
      file: 'lib.rs',
      id: each.name,
    }));
    assert.deepEqual(tests.map(nearnessIn([change], tests)), [1, 1, 2]);
  });
});
