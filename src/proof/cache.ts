import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Copy } from '../copies/types';
import type { Environment } from '../shell/environment';
import { digest } from '../util/digest';
import { allButNewest, modifiedAt, remove } from '../util/files';
import { parseJson } from '../util/json';
import { type Run, runSchema } from './results';

const MAX_RUNS = 40;
/** Results also depend on what no key can hold, such as the date and the system's packages. */
const MAX_AGE_MS = 24 * 3600 * 1000;
/** Variables that differ from one terminal or window to the next. */
const SESSION_VARIABLES =
  /^(VSCODE_|TERM|SSH_|XDG_SESSION|DBUS_|GPG_|TMUX|ITERM|WINDOWID|GIT_ASKPASS|TICKMARK_|(OLD)?PWD$|SHLVL$|_$)/;

/** Changes with the variables, and with the files that no tree holds. */
export function surroundingsOf(copy: Copy, env: Environment): string {
  return digest([
    Object.entries(env)
      .filter(([name]) => !SESSION_VARIABLES.test(name))
      .sort(),
    copy.surroundings,
  ]);
}

export async function loadRun(cacheFolder: string, key: string): Promise<Run | undefined> {
  const file = join(cacheFolder, 'results', key);
  if (Date.now() - (await modifiedAt(file)) > MAX_AGE_MS) return undefined;
  return runSchema.safeParse(parseJson(await readFile(file, 'utf8').catch(() => ''))).data;
}

export async function saveRun(cacheFolder: string, key: string, run: Run): Promise<void> {
  const folder = join(cacheFolder, 'results');
  await mkdir(folder, { recursive: true, mode: 0o700 });
  await writeFile(join(folder, key), JSON.stringify(run));
  await Promise.all((await allButNewest(folder, MAX_RUNS)).map(remove));
}

export async function forgetRuns(cacheFolder: string, keys: readonly (string | undefined)[]): Promise<void> {
  await Promise.all(keys.map((key) => key && remove(join(cacheFolder, 'results', key))));
}
