import { constants } from 'node:fs';
import { lstat, open, readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

const POLL_MS = 500;
/** A test that loops may print for ever. */
const MAX_OUTPUT_BYTES = 64 * 2 ** 20;

async function empty(path: string): Promise<void> {
  // A confined test could have put a link there.
  const file = await open(path, constants.O_WRONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
  await file.truncate().finally(() => file.close());
}

/** When a test or a part last started or ended. It also keeps the parts' output from filling the disk. */
export async function lastProgressIn(reports: string): Promise<number> {
  const timeOf = async (name: string): Promise<number> => {
    const { size, mtimeMs } = await lstat(join(reports, name));
    if (!name.endsWith('.output')) return mtimeMs;
    if (size > MAX_OUTPUT_BYTES) await empty(join(reports, name));
    return 0;
  };
  const times = await Promise.all((await readdir(reports)).map((name) => timeOf(name).catch(() => 0)));
  return times.reduce((latest, time) => Math.max(latest, time), 0);
}

/** Resolves once `hangs` says so, given the seconds since the last progress. Rejects when the signal aborts. */
export async function untilStalled(
  reports: string,
  hangs: (idleSeconds: number) => Promise<boolean>,
  signal: AbortSignal,
): Promise<void> {
  const start = Date.now();
  do await sleep(POLL_MS, undefined, { signal });
  while (!(await hangs((Date.now() - Math.max(start, await lastProgressIn(reports))) / 1000)));
}
