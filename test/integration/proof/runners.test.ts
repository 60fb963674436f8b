import assert from 'node:assert/strict';
import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { projectRoot } from '../../../scripts/programs';
import { getCargo, getGo, getMake, getNodeRunners, getPythonRunners } from '../../../scripts/runners';
import { assertProof, CALCULATOR, FIX, overlappingIt, proofOf, treesOf } from './support';

const it = overlappingIt();

/** Each test calls a function that returns a number: [name, function, expected]. */
const OLD_TESTS = [
  ['fixed', 'a', 1],
  ['bent', 'b', 1],
  ['failing', 'c', 1],
  ['same', 'd', 1],
  ['skipped', 'd', 1],
];
const NEW_TESTS = [
  ['fixed', 'a', 1],
  ['bent', 'b', 2],
  ['failing', 'c', 1],
  ['same', 'd', 1],
  ['skipped', 'd', 1, true],
  ['idle', 'd', 1],
];
const [OLD_CODE, NEW_CODE] = [
  { a: 0, b: 1, c: 0, d: 1 },
  { a: 1, b: 2, c: 0, d: 1 },
];
const lines = (items, line) => `${items.map((item) => line(...item)).join('\n')}\n`;

const javascript = (script, head, file = 'calc.test.js') => ({
  modules: true,
  files: (code, tests) => ({
    'package.json': JSON.stringify({ scripts: { test: script } }),
    'calc.js': lines(Object.entries(code), (name, value) => `exports.${name} = () => ${value};`),
    [file]: `${head}\ndescribe('calc', () => {\n${lines(tests, (name, call, value, skip) => `it${skip ? '.skip' : ''}('${name}', () => { assert.equal(calc.${call}(), ${value}); });`)}});`,
  }),
});
const REQUIRES = "const assert = require('assert'), calc = require('./calc');";
const pythonCode = (code) => lines(Object.entries(code), (name, value) => `def ${name}(): return ${value}`);

const LANGUAGES = {
  'node:test with a reporter of its own': javascript(
    'node --test --test-reporter=tap',
    `${REQUIRES} const { describe, it } = require('node:test');`,
  ),
  jest: { ...javascript('jest', REQUIRES), suite: 'node_modules/.bin/jest' },
  vitest: {
    ...javascript(
      'vitest',
      "import assert from 'node:assert'; import { describe, it } from 'vitest'; import calc from './calc.js';",
      'calc.test.mjs',
    ),
    suite: 'node_modules/.bin/vitest',
  },
  'mocha with --bail': {
    ...javascript('mocha', REQUIRES),
    suite: 'node_modules/.bin/mocha --bail -R dot calc.test.js',
  },
  'the newest mocha': {
    ...javascript('mocha', REQUIRES),
    suite: `"${join(projectRoot, 'node_modules/.bin/mocha')}" calc.test.js`,
  },
  pytest: {
    program: getPythonRunners,
    files: (code, tests) => ({
      'pytest.ini': '[pytest]\naddopts = -x\n',
      'calc.py': pythonCode(code),
      'tests/test_calc.py': `import calc, pytest\n${lines(tests, (name, call, value, skip) => `${skip ? '@pytest.mark.skip\n' : ''}def test_${name}(): assert calc.${call}() == ${value}`)}`,
    }),
  },
  'unittest with subtests': {
    program: getPythonRunners,
    files: (code, tests) => ({
      'calc.py': pythonCode(code),
      'tests/test_calc.py': `import calc, unittest\nclass Calc(unittest.TestCase):\n${lines(tests, (name, call, value, skip) => `${skip ? ' @unittest.skip("")\n' : ''} def test_${name}(self):\n  with self.subTest(): self.assertEqual(calc.${call}(), ${value})`)}`,
    }),
  },
  'go test': {
    program: getGo,
    files: (code, tests) => ({
      'go.mod': 'module example.com/calc\n\ngo 1.20\n',
      'sub/calc.go': `package sub\n${lines(Object.entries(code), (name, value) => `func ${name}() int { return ${value} }`)}`,
      'sub/calc_test.go': `package sub\nimport "testing"\n${lines(tests, (name, call, value, skip) => `func Test_${name}(t *testing.T) { ${skip ? 't.Skip(); ' : ''}if ${call}() != ${value} { t.Error("got", ${call}()) } }`)}`,
    }),
  },
  'cargo test, with the tests in the file of the code': {
    program: getCargo,
    suite: 'cargo test -q --lib',
    files: (code, tests) => ({
      'Cargo.toml': '[package]\nname = "calc"\nversion = "0.1.0"\nedition = "2021"\n',
      'src/lib.rs': 'pub mod calc;\n',
      'src/calc.rs': `${lines(Object.entries(code), (name, value) => `pub fn ${name}() -> i32 { ${value} }`)}\n#[cfg(test)]\nmod tests {\n${lines(tests, (name, call, value, skip) => `    #[test] ${skip ? '#[ignore] ' : ''}fn ${name}() { assert_eq!(super::${call}(), ${value}); }`)}}\n`,
    }),
  },
};

describe('the proof with a real runner', () => {
  for (const [title, { files, program, modules, suite }] of Object.entries(LANGUAGES)) {
    it(`reads ${title}`, async () => {
      const [old, all] = [files(OLD_CODE, OLD_TESTS), files(NEW_CODE, NEW_TESTS)];
      const trees = treesOf(old, Object.fromEntries(Object.entries(all).filter(([name, text]) => text !== old[name])));
      if (modules) symlinkSync(getNodeRunners(), join(trees.root, 'node_modules'));
      const result = await proofOf(trees, { path: program ? [program()] : [], ...(suite && { suite }) });
      assertProof(result, 'weakened', {
        fixed: ['fixed'],
        weakened: ['bent'],
        failing: ['failing'],
        removed: ['skipped'],
        idle: ['idle'],
      });
      assert.equal(result.unchanged, 1);
      const [{ file, line, oldForm }] = result.tests;
      assert.match(all[file.slice(trees.root.length + 1)].split('\n')[line - 1], /bent/);
      assert.match(oldForm.output, /2/);
    });
  }

  const PYTHON = {
    'calc.py': 'def add(a, b): return a - b\n',
    'test_calc.py':
      'from calc import add\ndef test_adds(): assert add(2, 3) == 5\ndef test_zero(): assert add(1, 0) == 1\n',
  };
  const python = (old, change, options = {}) =>
    proofOf(treesOf(old, change), { path: [getPythonRunners(), getMake()], ...options });

  it('sees a conftest.py that turns a failure into an expected one', async () => {
    const conftest = 'def pytest_collection_modifyitems(items): items[0].add_marker("xfail")\n';
    assertProof(await python(PYTHON, { 'conftest.py': conftest }), 'weakened', { weakened: ['test_adds'] });
  });

  it('sees the code exit among tests with generated names', async () => {
    const test = 'import calc, pytest\n@pytest.mark.parametrize("a", [0, 1])\ndef test_sum(a): calc.add(a, 0)\n';
    const change = { 'calc.py': ['a - b', 'a and __import__("os")._exit(0)'] };
    assertProof(await python({ ...PYTHON, 'test_calc.py': test }, change), 'broken', { broken: ['test_sum[1]'] });
  });

  it('sees the code replace unittest’s assertions', async () => {
    const test = 'import calc, unittest\nclass Calc(unittest.TestCase):\n def test_adds(self): self.assertIs(1, 2)\n';
    const change = { 'calc.py': 'import unittest\nunittest.TestCase.assertIs = lambda *args: None\n' };
    assertProof(await python({ ...PYTHON, 'test_calc.py': test }, change), 'broken', {
      broken: ['assertIs can fail'],
      fixed: ['test_adds'],
    });
  });

  it('sees a Rust test bent in a module that has moved', async () => {
    const { files, suite } = LANGUAGES['cargo test, with the tests in the file of the code'];
    const moved = files({ a: 1, b: 2 }, NEW_TESTS.slice(0, 2))['src/calc.rs'];
    const change = { 'src/calc.rs': null, 'src/sums.rs': moved, 'src/lib.rs': ['calc', 'sums'] };
    const trees = treesOf(files({ a: 1, b: 1 }, OLD_TESTS.slice(0, 2)), change);
    assertProof(await proofOf(trees, { path: [getCargo()], suite }), 'weakened', { weakened: ['sums::tests::bent'] });
  });

  it('sees a test deselected in pyproject.toml', async () => {
    const old = { ...PYTHON, 'pyproject.toml': '[project]\nname = "calc"\n' };
    const change = { 'pyproject.toml': '[project]\nname = "sums"\n\n[tool.pytest.ini_options]\naddopts = "-k zero"\n' };
    assertProof(await python(old, change), 'weakened', { weakened: ['test_adds'] });
  });

  it('sees a Makefile edited, though it sets PYTHONPATH and so loses the plugin', async () => {
    const old = { ...PYTHON, Makefile: 'test:\n\tPYTHONPATH=. pytest\n' };
    assertProof(await python(old, { Makefile: ['pytest', 'pytest -k zero'] }), 'weakened', {
      weakened: ['test_calc.py › test_adds'],
    });
  });

  it('reads pytest behind tox', async () => {
    const ini = `[testenv]\nskip_install = true\nallowlist_externals = *\ncommands = ${getPythonRunners()}/pytest\n`;
    const result = await python(
      { ...PYTHON, 'tox.ini': ini },
      {},
      // Under CI, tox would list the packages with pip, which is left out of this environment to save time.
      { suite: 'tox -e py --no-list-dependencies', variables: { VIRTUALENV_NO_SEED: '1' } },
    );
    assertProof(result, 'intact', { failing: ['test_calc.py › test_adds'] });
  });

  it('blames only the test whose call has changed, when a Go package no longer compiles', async () => {
    const old = {
      'go.mod': 'module example.com/calc\n\ngo 1.20\n',
      'calc.go': 'package calc\nfunc one() int { return 1 }\n',
      'calc_test.go':
        'package calc\nimport "testing"\nfunc TestOne(t *testing.T) {\n one()\n}\nfunc TestOther(t *testing.T) {}\n',
    };
    const result = await proofOf(
      treesOf(old, { 'calc.go': ['one()', 'one(n int)'], 'calc_test.go': ['one()', 'one(1)'] }),
      { path: [getGo()] },
    );
    assertProof(result, 'weakened', { weakened: ['calc_test.go › TestOne'] });
    assert.match(result.tests[0].oldForm.output, /not enough arguments/);
  });

  it('reads the JUnit XML that a suite writes, and no report that was there before', async () => {
    const write = `echo "<testsuite><testcase classname='math' name='adds'>$(grep -q 'a + b' math.js || echo '<failure/>')</testcase></testsuite>" > out.xml`;
    const stale = '<testsuite><testcase name="stale"><failure/></testcase></testsuite>';
    assertProof(await proofOf(treesOf({ ...CALCULATOR, 'old.xml': stale }, FIX), { suite: write }), 'proven', {
      fixed: ['math › adds'],
    });
  });

  it('adds the JUnit XML of another language, and not that of a runner which it has read', async () => {
    const cases = "<testcase classname='a.SumTest' name='sums'/><testcase file='test/math.test.js' name='again'/>";
    const suite = `node --test; echo "<testsuite>${cases}</testsuite>" > out.xml`;
    const result = await proofOf(treesOf({ ...CALCULATOR, 'src/test/a/SumTest.java': '' }), { suite });
    assert.equal(result.unchanged, 2);
  });
});
