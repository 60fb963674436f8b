import assert from 'node:assert/strict';
import fc from 'fast-check';
import { compare } from '../../../src/proof/compare';
import { parseResultLines } from '../../../src/proof/reports';
import { withIds } from '../../../src/proof/results';
import { cargo } from '../../../src/proof/runners/cargo';
import { go } from '../../../src/proof/runners/go';
import { parseJunit } from '../../../src/proof/runners/junit';
import { mixerFor } from '../../../src/proof/sharedFiles';

const SEEDED = { seed: 20261226, numRuns: 150 };
const holds = (...args) => fc.assert(fc.property(...args), SEEDED);
const NO_FILES = { files: [], read: () => '' };
const status = fc.constantFrom('pass', 'fail', 'skip');
const testsNamed = (name) => fc.uniqueArray(fc.record({ name, status }), { selector: (test) => test.name });
const word = fc.stringMatching(/^[a-z]\w{0,6}$/);
const plain = (results) => results.map(({ name, status }) => [name, status]);

describe('the parsers of test reports', () => {
  it('find no passing test in noise', () =>
    holds(fc.oneof(fc.string({ unit: 'binary' }), fc.json()), (noise) => {
      for (const parse of [parseResultLines, go.report.parse, cargo.report.parse])
        assert.deepEqual(parse(noise, NO_FILES), []);
    }));

  it('read Go’s events, whatever the tests print', () =>
    holds(testsNamed(word), fc.string(), (tests, Output) => {
      const event = (Action, Test) => JSON.stringify({ Action, Package: 'p', Test, Output });
      const events = [
        ...tests.flatMap(({ name }) => [event('run', name), event('output', name)]),
        Output,
        ...tests.toReversed().map((test) => event(test.status, test.name)),
      ];
      assert.deepEqual(plain(go.report.parse(events.join('\n'), NO_FILES)), plain(tests));
    }));

  it('read cargo’s lines', () =>
    holds(testsNamed(word), (tests) => {
      const words = { pass: 'ok', fail: 'FAILED', skip: 'ignored, slow' };
      const lines = tests.map((test) => `test ${test.name} ... ${words[test.status]}\n`).join('');
      const report = `     Running tests/a.rs (target/debug/deps/a-1f)\n${lines}\ntest result: ok. 1 passed\n`;
      assert.deepEqual(plain(cargo.report.parse(report, NO_FILES)), plain(tests));
    }));

  it('read JUnit XML with any names', () =>
    fc.assert(
      fc.asyncProperty(testsNamed(fc.string({ minLength: 1 })), async (tests) => {
        const children = {
          pass: '<system-out><![CDATA[<failure/>]]></system-out>',
          fail: '<error/>',
          skip: '<skipped/>',
        };
        const escaped = (text) => text.replace(/[<&"]/g, (character) => `&#${character.charCodeAt(0)};`);
        const cases = tests.map((test) => `<testcase name="${escaped(test.name)}">${children[test.status]}</testcase>`);
        assert.deepEqual(plain(await parseJunit(`<testsuite>${cases.join('')}</testsuite>`, NO_FILES)), plain(tests));
      }),
      SEEDED,
    ));
});

describe('the comparison of pairings', () => {
  const result = fc.record({ file: fc.constantFrom('a', 'b'), name: fc.constantFrom('', 'x', 'y', 'z'), status });
  const run = fc.array(result, { maxLength: 8 }).map((results) => ({
    tests: withIds(results.map((each) => (each.name ? each : { ...each, status: 'fail' }))),
    exitCode: 0,
    output: '',
    parts: [],
    cutShort: 0,
  }));
  const sources = {
    existedBefore: () => true,
    isSpelledOut: () => true,
    nearness: () => 0,
    isInseparable: () => false,
  };
  const runs = fc.record({ before: run, after: run, oldTests: run, oldCode: run });

  it('finds nothing new when all pairings agree', () =>
    holds(run, (same) => {
      const findings = compare({ before: same, after: same, oldTests: same, oldCode: same }, sources);
      for (const { list } of findings) assert.match(list, /^(unchanged|failing)$/);
    }));

  it('puts a test in one list at most, and calls it fixed only if it passes now and did not on the old code', () =>
    holds(runs, (all) => {
      const findings = compare(all, sources);
      assert.equal(new Set(findings.map(({ test }) => test.id)).size, findings.length);
      for (const { after, before, oldCode } of findings.filter(({ list }) => list === 'fixed')) {
        assert.equal(after.outcome, 'pass');
        assert.match(`${before.outcome} ${oldCode.outcome}`, /fail|error/);
      }
    }));

  it('never lets a failing test go quiet, unless its old form passes on the new code', () =>
    holds(runs, (all) => {
      const findings = compare(all, sources);
      for (const { id } of all.before.tests.filter((test) => test.name && test.status === 'fail')) {
        const { list, oldTests } = findings.find(({ oldTest }) => oldTest.id === id);
        if (oldTests.outcome !== 'pass') assert.match(list, /^(failing|broken|weakened)$/);
      }
    }));
});

describe('a file that holds both code and tests', () => {
  const formats = {
    'pyproject.toml': (code, tests) =>
      `[project]\nname = "${code}"\n[tool.pytest.ini_options]\naddopts = "${tests}"\n[tool.other]\n`,
    'package.json': (code, tests) => JSON.stringify({ main: code, scripts: { test: tests } }),
    'lib.rs': (code, tests) =>
      `fn f() { ${code} }\n#[cfg(test)]\nmod tests {\n    fn t() {\n        ${tests}\n    }\n}\nfn g() {}\n`,
  };
  for (const [name, write] of Object.entries(formats)) {
    it(`is mixed from the code of one ${name} and the tests of another`, () =>
      holds(word, word, word, word, (a, b, c, d) => {
        const mixed = mixerFor(name)(write(`CODE${a}`, `TESTS${b}`), write(`CODE${c}`, `TESTS${d}`));
        assert.deepEqual(mixed.match(/(CODE|TESTS)\w+/g), [`CODE${a}`, `TESTS${d}`]);
      }));
  }
});
