import assert from 'node:assert/strict';
import { Secrets } from '../../../src/policy/secrets';
import { runCheck } from '../../../src/shell/check';
import { noTerminal } from '../../../src/shell/command';
import { usualLaunch } from '../../../src/shell/environment';
import { scratchFolder } from '../../support/scratch';
import { BASH } from './support';

const flood = (status) => `node -e 'process.stdout.write("line\\n".repeat(1e5)); process.exitCode = ${status}'`;

const PASSING = [
  'echo ok | tail -5',
  'seq 1000000 | grep -q 5',
  'seq 1000000 | sort -n | head -1 | grep -qx 1',
  `${flood(0)} 2>&1 | head -1`,
  `${flood(0)} | LC_ALL=C grep -q line > /dev/null && echo é | grep -q é`,
  'yes | head -1 && true',
  `node -e 'for (;;) require("fs").writeSync(1, "y\\n".repeat(9999))' 2>&1 | head -1`,
  'cat <<EOF | grep -q one\none\nEOF',
  'printf "a\\nb\\n" | while read -r name; do [ "$(head -1 file)" = x ] && echo "$name"; done | grep -q b',
  '[ "$(seq 100000 | head -1)" = 1 ]',
  '! grep -q absent file | cat /dev/absent',
  'false || echo "a | b"',
];

const FAILING = [
  'false | tail -5',
  '(echo not ok; exit 1) 2>&1 | tail -5',
  'false |& cat | cat',
  `${flood(1)} | head -1`,
  `${flood(1)} | grep -q line`,
  '(echo first; sleep 0.3; echo second; exit 1) | head -1',
  'true && (false | cat)',
  'seq 10 | grep -q absent',
  'yes | head -1 && false',
  '! (echo fail; exit 1) | grep -q fail',
];

describe('a pipe in a check', () => {
  const cwd = scratchFolder({ file: 'x\n' });
  const launch = () => usualLaunch(BASH, { PATH: process.env.PATH }, console.warn, true);
  const shell = { workspace: { cwd }, secrets: new Secrets(), terminal: noTerminal, launch };
  const run = (check) => runCheck(shell, check, { launch, timeoutSeconds: 100, signal: new AbortController().signal });

  for (const [checks, passes] of [
    [PASSING, true],
    [FAILING, false],
  ]) {
    for (const check of checks) {
      it(`${passes ? 'passes' : 'fails'} ${JSON.stringify(check)}`, async () => {
        const { exitCode, output } = await run(check);
        assert.equal(exitCode !== null && (exitCode === 0) === passes, true, `${exitCode}: ${output}`);
      });
    }
  }

  it('adds nothing to the output', async () => {
    assert.deepEqual(await run('seq 100000 | head -2'), { exitCode: 0, output: '1\n2\n' });
  });
});
