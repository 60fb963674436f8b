import { mkdir, readdir, stat, writeFile } from 'node:fs/promises';
import { delimiter, dirname, join, relative } from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import type { Copy } from '../copies/types';
import type { Environment } from '../shell/environment';
import { remove } from '../util/files';
import { clipMiddle } from '../util/text';
import { RUNNERS, readReports } from './reports';
import { type Run, type Test, withIds } from './results';
import { joined, quoted, type Setup } from './runners/runner';
import type { Overrides, ProveOptions } from './types';

const MAX_OUTPUT_CHARS = 2_000;
/** Stack frames inside Node itself, which would crowd out the lines that tell why a test fails. */
const NODE_FRAMES = /\n +at (?:[^\n(]* \()?node:[^\n]*/g;

/** Runs the suite on the new tree with these overrides. Runners that can will run just the tests of `only`. */
export type RunSuite = (overrides: Overrides, only?: readonly Test[]) => Promise<Run>;

async function writeHelpers(folder: string): Promise<void> {
  for (const [name, source] of RUNNERS.flatMap(({ helpers }) => Object.entries(helpers))) {
    await mkdir(dirname(join(folder, name)), { recursive: true });
    await writeFile(join(folder, name), source, { mode: 0o755 });
  }
}

/**
 * Every tree runs in one copy of the project, the new tree too. So the user's files stay as they are, and a test that
 * depends on its folder's path gives the same result in all trees.
 */
export async function openSuite(options: ProveOptions, copy: Copy): Promise<RunSuite> {
  const { trees, env, timeoutSeconds, signal } = options;
  const { root, folder, seenAt } = copy;
  const subfolder = relative(trees.root, trees.cwd ?? trees.root);
  const helpers = await copy.folderBeside('helpers', 'read');
  const reports = await copy.folderBeside('reports', 'write');
  const kept = await copy.folderBeside('kept', 'write');
  await writeHelpers(helpers);

  // The command may name the project's folder, or set PYTHONPATH and so drop the Python helpers.
  const suite = options.suite
    .replaceAll(`${trees.root}/`, () => `${seenAt}/`)
    .replaceAll(`cd ${trees.root} `, () => `cd ${quoted(seenAt)} `)
    .replace(/(?<=^|[\s;&(])PYTHONPATH=/g, () => `PYTHONPATH=${quoted(join(helpers, 'python') + delimiter)}`);
  const variables = (setup: Setup): Environment => ({
    ...Object.fromEntries(RUNNERS.flatMap((runner) => Object.entries(runner.env(setup)))),
    PATH: joined(delimiter, join(helpers, 'bin'), env.PATH),
    TICKMARK_REPORTS: reports,
    TICKMARK_ROOT: root,
    TICKMARK_COPY: seenAt,
    // The helpers set this once a runner has started, so that a runner which a test starts does not report.
    TICKMARK_INSIDE: '',
  });
  const plain = (text: string): string =>
    clipMiddle(
      stripVTControlCharacters(text).replace(NODE_FRAMES, '').replaceAll(folder, root).trim(),
      MAX_OUTPUT_CHARS,
    );

  let refusal: string | undefined;
  const run: RunSuite = async (overrides, only = []) => {
    signal.throwIfAborted();
    await Promise.all([copy.show(overrides), remove(reports)]);
    await mkdir(reports);
    const since = (await stat(reports)).mtimeMs;
    const extra = variables({ env, helpers, reports, kept, only, refusal });
    const { exitCode, output } = await copy.run(suite, { subfolder, env: extra, timeoutSeconds });
    if (refusal === undefined && RUNNERS.some((runner) => runner.needsRetry?.(output))) {
      refusal = output;
      return run(overrides, only);
    }
    const paths = new Set([...copy.files, ...overrides.keys()]);
    const files = [...paths].filter((path) => !overrides.has(path) || overrides.get(path)).sort();
    const results = await readReports({ reports, copy: folder, seenAt, files, since });
    if (results.length === 0 && exitCode) results.push({ file: '', name: '', status: 'fail', output });
    const tidied = results.map(({ output: text, ...result }) => ({
      ...result,
      name: result.name.replaceAll(folder, root),
      ...(result.status === 'fail' && { output: plain(text || output) }),
    }));
    const wasCutShort = (await readdir(reports)).some((name) => name.endsWith('.running'));
    return { tests: withIds(tidied), exitCode, output: plain(output), wasCutShort };
  };
  return run;
}
