import assert from 'node:assert/strict';
import { addFee, FEE, testFees } from '../../support/fee';
import { bash, complete, edit, propose, together, verdict } from '../../support/plans';
import { call, textOf } from '../../support/scriptedModel';
import { fixAdd, SUMS } from '../../support/sums';
import { bed } from '../agent/bed';
import { commandLine } from '../cli/support';

const REVIEWED = { 'proof.suite': 'node --test', 'review.enabled': true, 'checks.baseline': false };

describe('the changed lines that no test checks', () => {
  it('go to the model once in an approved plan, before the review, and leave the outcome alone', async () => {
    const b = await bed({ files: FEE, settings: { ...REVIEWED, 'proof.strength': true } });
    const work = [propose('Add the fee'), together(addFee, testFees(60), complete(1)), 'Added.'];
    const { outcome, proof, answer } = await b.run([...work, testFees(10), 'Added, with tests.', verdict(true)], {
      plan: true,
    });
    assert.match(
      b.tails()[3],
      /^<untested>.*fee\.js:2 `if \(total >= 50\) \{` .*>= to >.*fee\.js:5 .*no test runs this/s,
    );
    assert.match(b.tails()[5], /<changed_lines_that_no_test_checks>\n- fee\.js:2 .*\n</);
    assert.deepEqual(
      [outcome, answer, proof.untested],
      ['done', 'Added, with tests.', [{ file: 'fee.js', line: 2, endLine: 2, why: 'not noticed', change: '>= to >' }]],
    );
    assert.match(
      await b.session.toMarkdown(),
      /1 of 3 changed lines is not checked.*Now checked by a test: fee\.js:5/s,
    );
  });
});

describe('a reviewer', () => {
  const SHOW = `node -p "require('./sums').add(2, 3)"`;
  const work = [propose('Fix'), together(fixAdd, complete(1)), 'Fixed.'];

  it('writes and runs in copies of both trees, and has its reproduction run on them as they really are', async () => {
    const b = await bed({
      files: SUMS,
      settings: { ...REVIEWED, approval: 'edits', 'commands.allow': ['node --test'] },
    });
    const tries = [
      bash(`echo 'exports.add = () => 99' >sums.js; touch mine`),
      call('bash', { command: SHOW, tree: 'old' }),
      bash(SHOW),
      call('verdict', { satisfied: false, feedback: 'It should be 6.', reproduction: SHOW }),
    ];
    const { outcome, results, asks } = await b.run([...work, ...tries, 'It is right.', verdict(true)], { plan: true });
    assert.deepEqual(results.slice(-2), ['-1\n[exit code 0]', '99\n[exit code 0]']);
    assert.deepEqual(
      [outcome, asks.map(({ kind }) => kind), b.has('mine')],
      ['done', ['plan', 'command', 'command'], false],
    );
    assert.match(b.read('sums.js'), /a \+ b/);
    const told = textOf(b.model.requests[7].messages.at(-1));
    assert.match(told, /Before your changes:\n-1\n.*Now:\n5\n.*keep the case as a test/s);
    assert.match(await b.session.toMarkdown(), /Tickmark ran its reproduction.*On the old code: exit 0\s+```\n-1/s);
  });

  it('has only an opinion without a reproduction, and costs a script nothing when it may not try things', async () => {
    const c = await commandLine({ files: SUMS, settings: { ...REVIEWED, 'commands.allow': ['node --test'] } });
    c.model.script(
      ...work,
      bash(SHOW),
      verdict(false, 'I doubt it.'),
      edit('sums.js', 'a + b', 'b + a'),
      'Again.',
      verdict(true),
    );
    const { code, stdout } = await c.exec(['run', '--plan', '--yes', '--approval', 'edits', 'Fix it.']);
    assert.match(stdout, /I doubt it\.\n +This is an opinion/);
    assert.equal(code, 0, stdout);
  });
});
