import { mkdir, utimes } from 'node:fs/promises';
import { join } from 'node:path';
import { digest } from '../util/digest';
import { allButNewest, remove } from '../util/files';
import { lockFolder } from '../util/lock';

const MAX_WORK_FOLDERS = 4;

/** Lends a folder that is the same from one proof of a project to the next, so that compilers' caches stay warm. */
export async function withWorkFolder<T>(cache: string, root: string, work: (folder: string) => Promise<T>): Promise<T> {
  await mkdir(join(cache, 'work'), { recursive: true, mode: 0o700 });
  for (let attempt = 0; ; attempt++) {
    const folder = join(cache, 'work', digest([root, attempt]));
    const lock = lockFolder(folder);
    if (!lock) continue;
    try {
      await utimes(folder, new Date(), new Date());
      for (const old of await allButNewest(join(cache, 'work'), MAX_WORK_FOLDERS)) {
        const unused = lockFolder(old);
        if (unused)
          await remove(old)
            .catch(() => {})
            .finally(unused.dispose);
      }
      return await work(folder);
    } finally {
      lock.dispose();
    }
  }
}
