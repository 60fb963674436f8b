import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { projectRoot } from '../../../scripts/programs';
import { getLinters } from '../../../scripts/runners';

// Biome lints the JavaScript among them with the rest of the project.
describe('the files that run inside a suite', () => {
  // A project's own Python may be far older than ours.
  const python = ['--no-cache', '--isolated', '--target-version=py37', '--line-length=120', 'python'];
  for (const [program, ...args] of [
    ['ruff', 'check', '--select=E,F,W,I,B', ...python],
    ['ruff', 'format', '--diff', ...python],
    [
      'shellcheck',
      '-x',
      '-P',
      'SCRIPTDIR',
      'parts.sh',
      'script-shell',
      'shim.sh',
      'bin/go',
      'bin/cargo',
      'bin/bun',
      'bin/poetry',
      'jvm/gradle.sh',
      '../../../scripts/action.sh',
    ],
  ]) {
    it(`pass ${program} ${args[0]}`, () => {
      const cwd = join(projectRoot, 'src/proof/injected');
      const { status, stdout, stderr } = spawnSync(join(getLinters(), program), args, { cwd, encoding: 'utf8' });
      assert.equal(status, 0, stdout + stderr);
    });
  }
});
