import { execFileSync } from 'node:child_process';
import { appendFileSync, existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { isAlive } from '../src/util/processes';

/** Taken at the start, since tests change the home folder and drop what only the network needs. */
export const installerVariables = { ...process.env };

/** Runs an installer, and shows what it printed only if it fails. */
export function runInstaller(cwd: string, program: string, ...args: string[]): void {
  execFileSync(program, args, { cwd, env: installerVariables, stdio: ['ignore', 'ignore', 'pipe'] });
}

/** The product's lock needs a running event loop to show that its holder is alive, and an install blocks that. */
function waitForLock(file: string): void {
  for (;;) {
    // Each contender adds a line, and the first one that is still alive holds the lock.
    const first = readFileSync(file, { encoding: 'utf8', flag: 'a+' })
      .split('\n')
      .filter(Boolean)
      .map(Number)
      .find(isAlive);
    if (first === process.pid) return;
    if (first === undefined) appendFileSync(file, `${process.pid}\n`);
    else Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 100);
  }
}

/**
 * Fills the folder once, however many processes ask at the same time. It starts afresh if an earlier attempt was cut
 * short or had other `contents`.
 */
export function installOnce(folder: string, contents: string, install: (folder: string) => void): string {
  const [marker, lock] = [join(folder, `installed ${contents}`), `${folder}.lock`];
  if (existsSync(marker)) return folder;
  mkdirSync(dirname(folder), { recursive: true });
  waitForLock(lock);
  try {
    if (existsSync(marker)) return folder;
    console.log(`Installing ${contents} into ${folder}`);
    rmSync(folder, { recursive: true, force: true });
    mkdirSync(folder);
    install(folder);
    writeFileSync(marker, '');
    return folder;
  } finally {
    writeFileSync(lock, '');
  }
}
