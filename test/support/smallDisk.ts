import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { rmSync, statfsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

/**
 * Mounts a real, small file system on each of these folders, with the folder's files in it. That needs Linux and no
 * rights, since only the programs that `enter` starts see the mounts. This process reaches them through `outside`.
 */
export async function smallDisks(folders, megabytes = 16) {
  const script = `for folder; do
      cd "$folder" && mount -t tmpfs -o size=${megabytes}m tmpfs "$folder" && cp -a . "$folder" || exit
    done; echo; read _`;
  const holder = spawn('unshare', ['-rm', 'sh', '-c', script, 'sh', ...folders], { stdio: ['pipe', 'pipe', 2] });
  const [ready] = await Promise.race([once(holder.stdout, 'data'), once(holder, 'exit')]);
  if (!Buffer.isBuffer(ready)) throw new Error('A small disk could not be mounted.');
  const outside = (path) => `/proc/${holder.pid}/root${path}`;
  /** The program and the arguments that run these words in `cwd`, with the mounts. */
  const enter = (cwd, ...words) => [
    'nsenter',
    ['-U', '-m', '--preserve-credentials', '-t', `${holder.pid}`, `--wd=${outside(cwd)}`, ...words],
  ];
  const filler = (folder) => outside(join(folder, 'filler'));
  return {
    outside,
    enter,
    sh: (cwd, command) => execFileSync(...enter(cwd, 'bash', '-ec', command), { stdio: 'pipe' }).toString(),
    /** Leaves this many bytes free, with a file named `filler` in the folder. */
    fill(folder, free = 0) {
      const { bavail, bsize } = statfsSync(outside(folder));
      try {
        writeFileSync(filler(folder), Buffer.alloc(Math.max(0, bavail * bsize - free)), { flag: 'a' });
      } catch (error) {
        if (error.code !== 'ENOSPC') throw error;
      }
    },
    free: (folder) => rmSync(filler(folder), { force: true }),
    close: () => holder.stdin.end(),
  };
}
