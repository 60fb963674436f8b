import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { projectRoot } from '../../../scripts/programs';
import { inParts } from '../../../src/proof/instrument';
import { scratchFolder } from '../../support/scratch';

describe('a script whose commands leave records', () => {
  // None of these is a check, after which a chain would go on.
  const command = fc.constantFrom(
    'expr 1',
    'expr 0',
    "expr 'a && b'",
    'expr 2 >/dev/null',
    'expr 3 | cat',
    'N=4 printenv N',
    'expr $? + 5',
    '! expr 0',
    '[ -e none ]',
    'cd /',
    'pwd',
    'echo "; 6"',
    'exit 7',
  );
  const { script } = fc.letrec((tie) => ({
    step: fc.oneof(
      { maxDepth: 2 },
      command,
      command,
      tie('script').map((inner) => `( ${inner} )`),
      fc.tuple(command, tie('script')).map(([test, inner]) => `if ${test}; then ${inner}; fi`),
    ),
    script: fc
      .array(fc.tuple(fc.constantFrom(' && ', ' && ', ' || ', '; ', '\n'), tie('step')), { minLength: 1, maxLength: 4 })
      .map((steps) => steps.flat().slice(1).join('')),
  }));

  it('prints what it printed without them, and ends with the same status', async () => {
    const reports = scratchFolder();
    const env = { PATH: process.env.PATH, TICKMARK_REPORT: join(reports, '0-') };
    const run = (text) => {
      const { status, stdout, stderr } = spawnSync('bash', ['--norc', '-c', text], {
        cwd: reports,
        env,
        encoding: 'utf8',
      });
      return { status, stdout, stderr };
    };
    await fc.assert(
      fc.asyncProperty(fc.constantFrom('', 'set -e; '), script, async (start, rest) => {
        const recorded = await inParts(start + rest, join(projectRoot, 'src/proof/injected/parts.sh'));
        assert.deepEqual(run(recorded), run(start + rest), recorded);
      }),
      { seed: 20261230, numRuns: 60 },
    );
    assert.ok(readdirSync(reports).length > 50);
  });
});
