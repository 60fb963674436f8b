import { execFileSync } from 'node:child_process';
import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { projectRoot } from './programs';

/** Copies the sample project, and commits it so that a change can be proved against it. */
export function copySample(folder: string): void {
  cpSync(join(projectRoot, 'sample'), folder, { recursive: true });
  const settings = ['user.name=Tickmark', 'user.email=tickmark@localhost', 'commit.gpgSign=false'].flatMap((each) => [
    '-c',
    each,
  ]);
  for (const args of [
    ['init', '-q'],
    ['add', '-A'],
    [...settings, 'commit', '-qm', 'Add a basket', '--no-verify'],
  ])
    execFileSync('git', args, { cwd: folder, stdio: 'pipe' });
}

/** Fixes the sample's failing test, and adds a branch that no test runs. */
export function makeChange(folder: string): void {
  const file = join(folder, 'src', 'basket.js');
  const text = readFileSync(file, 'utf8')
    .replace('sum + item.cents', '$& * item.quantity')
    .replace(
      '  return Math.round',
      "  if (percent > 100) {\n    throw new RangeError('A discount is at most 100 percent.');\n  }\n$&",
    );
  writeFileSync(file, text);
}
