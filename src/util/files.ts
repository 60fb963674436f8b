import { readdir, rm, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { systemPath } from './names';

export const remove = (path: string): Promise<void> =>
  rm(systemPath(path), { recursive: true, force: true, maxRetries: 3 });

/** Zero if there is no such file. */
export const modifiedAt = async (path: string): Promise<number> =>
  (await stat(path).catch(() => undefined))?.mtimeMs ?? 0;

export async function allButNewest(folder: string, count: number): Promise<string[]> {
  const paths = (await readdir(folder)).map((name) => join(folder, name));
  const dated = await Promise.all(paths.map(async (path) => ({ path, at: await modifiedAt(path) })));
  return dated.sort((a, b) => b.at - a.at).flatMap(({ path }, index) => (index < count ? [] : path));
}
