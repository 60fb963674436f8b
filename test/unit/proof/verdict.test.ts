import assert from 'node:assert/strict';
import fc from 'fast-check';
import { WHOLE_SUITE, withIds } from '../../../src/proof/results';
import { LISTS, verdictOf } from '../../../src/proof/types';
import { doubtOf, findingsOf } from '../../../src/proof/verdict';

const SOURCES = {
  existedBefore: () => true,
  existsNow: () => true,
  isSpelledOut: () => true,
  nearness: () => 0,
  isInseparable: () => false,
  editsOldTests: true,
};
const STATUSES = { '+': 'pass', '-': 'fail', '~': 'skip', '!': 'fail' };

/**
 * Reads a run such as `1: unit=1(+a -b) smoke=0`: the suite's status, then each command with its status and its tests.
 * A test passes (+), fails (-), is skipped (~) or never ends (!). The status `t` is a timeout, and `cut` an early exit.
 */
function runOf(text) {
  const codeOf = (status) => (status === 't' ? null : Number(status));
  const partOf = (id, status, more) => {
    const exitCode = codeOf(status);
    const role = /build|lint/.exec(id)?.[0] ?? 'test';
    return { id, name: id, file: '', folder: '.', role, exitCode, status: exitCode === 0 ? 'pass' : 'fail', ...more };
  };
  const [status] = text.split(':');
  const commands = [...text.matchAll(/(\w+)=(\w+)(?:\((.*?)\))?/g)];
  const results = commands.flatMap(([, part, , tests = '']) =>
    [...tests.matchAll(/(\S)(\w+)/g)].map(([, sign, name]) => ({
      part,
      file: part,
      name,
      status: STATUSES[sign],
      ...(sign === '!' && { isUnfinished: true }),
    })),
  );
  const parts = commands.map(([, id, own, tests]) =>
    partOf(id, own, { part: WHOLE_SUITE, hasRunner: tests !== undefined, isUnfinished: own === 't' && !tests }),
  );
  return {
    tests: withIds(results),
    parts: [partOf(WHOLE_SUITE, status, { hasRunner: false }), ...parts],
    exitCode: codeOf(status),
    output: '',
    cutShort: Number(text.endsWith(' cut')),
    seconds: 1,
  };
}

function judge(before, after, oldTests = after, oldCode = before) {
  const runs = { before: runOf(before), after: runOf(after), oldTests: runOf(oldTests), oldCode: runOf(oldCode) };
  const findings = findingsOf(runs, SOURCES);
  const doubt = doubtOf(runs, findings, 1);
  const namesIn = (list) => findings.filter((finding) => finding.list === list).map(({ test }) => test.name);
  const lists = Object.fromEntries(LISTS.map((list) => [list, namesIn(list)]));
  const verdict = verdictOf({ ...lists, reason: doubt?.reason });
  const named = { broken: lists.broken, weakened: lists.weakened, proven: lists.fixed }[verdict] ?? [];
  return [verdict === 'unknown' && doubt.isInconclusive ? 'inconclusive' : verdict, ...named].join(' ');
}

describe('the verdict', () => {
  const [PASSES, FAILS] = ['0: unit=0(+a +b)', '1: unit=1(+a -b)'];
  const [SCRIPT, FAILED_SCRIPT] = ['0: smoke=0', '1: smoke=1'];
  for (const [expected, title, ...runs] of [
    ['broken b', 'a test that fails now', PASSES, FAILS],
    ['broken b', 'a test that has stopped running', PASSES, '0: unit=0(+a)'],
    ['broken smoke', 'a part after the tests', `${PASSES} smoke=0`, '1: unit=0(+a +b) smoke=1'],
    ['broken smoke', 'a part after an old failure', `${FAILS} smoke=0`, `${FAILS} smoke=1`],
    ['broken smoke', 'a part whose status the suite drops', '0: smoke=0 unit=0(+a)', '0: smoke=1 unit=0(+a)'],
    ['broken smoke', 'a new part that fails', PASSES, '1: unit=0(+a +b) smoke=1', PASSES],
    ['broken smoke', 'a plain script', SCRIPT, FAILED_SCRIPT],
    ['broken unit', 'a status that no test explains', PASSES, '1: unit=1(+a +b)'],
    ['broken unit', 'a status that is left when the tests are fixed', FAILS, '1: unit=1(+a +b)'],
    ['broken unit', 'a status that an old failure did not cause before', '0: unit=0(+a -b)', FAILS],
    ['broken $', 'a status that no part explains', PASSES, '1: unit=0(+a +b)'],
    ['broken unit', 'a crash after an old failure', FAILS, '139: unit=139(+a -b)'],
    ['broken build a', 'a build that fails', '0: build=0 unit=0(+a)', '1: build=1'],
    ['broken a', 'a hang, by its test', PASSES, 't: unit=t(!a)'],
    ['broken b', 'a hang of a test that used to fail', FAILS, 't: unit=t(+a !b)'],
    ['broken unit', 'a hang after the last test', PASSES, 't: unit=t(+a +b)'],
    ['broken a', 'a failure before a timeout that both trees share', 't: unit=t(+a !b)', 't: unit=t(-a !b)'],
    ['broken b', 'tests that an edit to them stops short', PASSES, '0: unit=0(+a) cut', PASSES],
    ['broken b', 'a failure, though the old tests hang', PASSES, FAILS, 't: unit=t()'],
    ['unknown', 'a tool that cannot start', '127: unit=127', '127: unit=127'],
    ['unknown', 'a tool that cannot start after its build', '127: build=0 unit=127', '127: build=0 unit=127'],
    ['unknown', 'a script that fails on both trees', FAILED_SCRIPT, FAILED_SCRIPT],
    ['unknown', 'a runner that finds no test', '0: unit=0()', '0: unit=0()'],
    ['unknown', 'a timeout that both trees share', 't: unit=t(+a +b)', 't: unit=t(+a)'],
    ['inconclusive', 'old tests that do not finish on the new code', PASSES, PASSES, 't: unit=t(+a)'],
    ['inconclusive', 'new tests that do not finish on the old code', PASSES, PASSES, PASSES, 't: unit=t(+a)'],
    ['inconclusive', 'a failure that the old tree did not get to', 't: unit=t(!a)', FAILS],
    ['inconclusive', 'a change that removes every test', PASSES, '0: unit=0()', PASSES],
    ['weakened b', 'a test bent to pass', FAILS, PASSES, FAILS],
    ['weakened b', 'a test whose old form hangs', PASSES, PASSES, 't: unit=t(+a !b)'],
    ['weakened smoke', 'a script bent to pass', FAILED_SCRIPT, SCRIPT, FAILED_SCRIPT],
    ['weakened smoke', 'a failing part taken out', '1: unit=0(+a) smoke=1', '0: unit=0(+a)', '1: unit=0(+a) smoke=1'],
    ['proven b', 'a test that passes now', FAILS, PASSES],
    ['proven smoke', 'a script that passes now', FAILED_SCRIPT, SCRIPT],
    ['proven a', 'a hang that is mended', 't: unit=t(!a)', PASSES],
    ['intact', 'an old failure', FAILS, FAILS],
    ['intact', 'a script that passes on both trees', SCRIPT, SCRIPT],
    ['intact', 'a part that fails on both trees', '1: unit=0(+a) smoke=1', '1: unit=0(+a) smoke=1'],
    ['intact', 'a linter that objects to mixed trees', ...[0, 0, 1, 1].map((n) => `${n}: lint=${n} unit=0(+a)`)],
  ]) {
    it(`is ${expected.split(' ')[0]} for ${title}`, () => assert.equal(judge(...runs), expected));
  }

  const status = fc.constantFrom('0', '0', '1', '2', '127', '139', 't');
  const test = fc.tuple(fc.constantFrom(...Object.keys(STATUSES)), fc.constantFrom('a', 'b', 'c'));
  const tests = fc.option(fc.uniqueArray(test, { selector: ([, name]) => name }), { nil: undefined, freq: 3 });
  const command = fc.record({ id: fc.constantFrom('unit', 'more', 'smoke', 'build', 'lint'), status, tests });
  const run = fc.record({
    status,
    commands: fc.uniqueArray(command, { selector: ({ id }) => id }),
    isCut: fc.boolean(),
  });
  const textOf = ({ status, commands, isCut }) =>
    `${status}: ${commands.map(({ id, status, tests }) => `${id}=${status}${tests ? `(${tests.map((each) => each.join('')).join(' ')})` : ''}`).join(' ')}${isCut ? ' cut' : ''}`;
  const holds = (...args) => fc.assert(fc.property(...args), { seed: 20261230, numRuns: 3000 });

  /** What a person who ran the suite on both trees would call worse. */
  function isWorse(before, after) {
    if ((before.status === '0' && after.status !== '0') || (before.status !== 't' && after.status === 't')) return true;
    const hasCrashed = ({ status, commands }) => [status, ...commands.map((each) => each.status)].includes('139');
    if (after.status === '139' && ['1', '2'].includes(before.status) && !hasCrashed(before) && !after.commands.length)
      return true;
    return before.commands.some((old) => {
      const now = after.commands.find(({ id }) => id === old.id);
      if (now && old.status === '0' && now.status !== '0') return true;
      const passed = old.tests?.filter(([sign]) => sign === '+') ?? [];
      return passed.some(([, name]) => {
        const [sign] = now?.tests?.find(([, other]) => other === name) ?? [];
        const isElsewhere = after.commands.some(({ tests }) => tests?.some(([, other]) => other === name));
        const stopsShort = !isElsewhere && after.isCut && !before.isCut && after.status !== 't';
        return sign === '-' || sign === '!' || stopsShort;
      });
    });
  }

  it('is broken whenever the new tree ends worse, whatever the crossed pairings give', () =>
    holds(run, run, run, run, (...runs) => {
      fc.pre(isWorse(runs[0], runs[1]));
      assert.match(judge(...runs.map(textOf)), /^broken /, runs.map(textOf).join('\n'));
    }));

  it('raises no alarm and proves nothing when all pairings agree', () =>
    holds(run, (same) => assert.match(judge(textOf(same), textOf(same)), /^(intact|unknown)$/)));
});
