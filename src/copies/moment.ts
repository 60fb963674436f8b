// A working tree at one moment: its commit, and the files that differ from that. It is quick, and writes nothing to git.
import { createHash } from 'node:crypto';
import { existsSync, lstatSync, mkdirSync, readFileSync, readlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod/mini';
import { git } from '../util/git';
import { generatedIn } from '../util/installed';
import { namesInList, systemPath } from '../util/names';
import { statIfVisible } from '../util/paths';

/** A larger file is known by its size and time alone, and is the same in both trees of a proof. */
const MAX_KEPT_BYTES = 20 * 2 ** 20;

/** `blob` names the content, and is missing for a file that is too large. With no `mode` there is no file. */
const fileSchema = z.object({
  path: z.string(),
  mode: z.optional(z.string()),
  blob: z.optional(z.string()),
  stamp: z.string(),
});
export const momentSchema = z.object({ commit: z.optional(z.string()), files: z.array(fileSchema) });
export type Moment = z.infer<typeof momentSchema>;

/** How many fields come before the path, in each kind of line of `git status`. */
const FIELDS: Record<string, number> = { '1': 8, u: 10, '?': 1 };

async function statusOf(top: string): Promise<{ commit?: string; paths: string[] }> {
  const flags = ['--porcelain=v2', '-z', '--branch', '--no-ahead-behind', '--untracked-files=all', '--no-renames'];
  const lines = namesInList(await git(top, ['status', ...flags, '--ignore-submodules=none']));
  const generated = new Map<string, boolean>();
  const isGenerated = (path: string): boolean =>
    [...path.matchAll(/\//g)].some(({ index }) => {
      const folder = path.slice(0, index);
      if (!generated.has(folder)) generated.set(folder, generatedIn(join(top, folder)) !== undefined);
      return generated.get(folder);
    });
  const paths: string[] = [];
  for (const line of lines) {
    const fields = FIELDS[line.charAt(0)];
    const path = line.split(' ').slice(fields).join(' ').replace(/\/$/, '');
    if (!fields || (fields === 1 && isGenerated(path))) continue;
    if (!existsSync(join(top, path, '.git'))) paths.push(path);
    else for (const inner of (await statusOf(join(top, path))).paths) paths.push(`${path}/${inner}`);
  }
  return { commit: lines.map((line) => /^# branch\.oid (\w+)$/.exec(line)?.[1]).find(Boolean), paths };
}

/** Contents go into the folder `store`, if one is given. Files that look as they did `earlier` are not read again. */
export async function momentOf(top: string, earlier: Moment | undefined, store?: string): Promise<Moment> {
  const { commit, paths } = await statusOf(top);
  const known = new Map(earlier?.files.map((file) => [file.path, file]));
  const files = [...new Set(paths)].sort().map((path): Moment['files'][number] => {
    const stats = statIfVisible(join(top, path), lstatSync);
    if (!stats?.isFile() && !stats?.isSymbolicLink()) return { path, stamp: '' };
    const mode = stats.isSymbolicLink() ? '120000' : stats.mode & 0o100 ? '100755' : '100644';
    const [stamp, old] = [[stats.ino, stats.size, stats.mtimeMs, stats.ctimeMs].join(), known.get(path)];
    if (old?.stamp === stamp) return old;
    if (stats.size > MAX_KEPT_BYTES) return { path, mode, stamp };
    const place = systemPath(join(top, path));
    const bytes = stats.isFile() ? readFileSync(place) : readlinkSync(place, 'buffer');
    const blob = createHash('sha256').update(bytes).digest('hex');
    if (store) {
      mkdirSync(store, { recursive: true, mode: 0o700 });
      writeFileSync(join(store, blob), bytes);
    }
    return { path, mode, blob, stamp };
  });
  return { commit, files };
}

/** The same for two moments at which the files were the same. */
export const essenceOf = ({ commit, files }: Moment): unknown => [
  commit,
  files.map(({ path, mode, blob, stamp }) => [path, mode, blob ?? stamp]),
];
