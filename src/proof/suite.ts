import { lstat, mkdir, readdir, readFile, stat, writeFile } from 'node:fs/promises';
import { basename, delimiter, dirname, join, relative, resolve } from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import { t } from '@vscode/l10n';
import type { Content } from '../checkpoints/types';
import type { Copy } from '../copies/types';
import type { Environment } from '../shell/environment';
import { digest } from '../util/digest';
import { remove } from '../util/files';
import { slashed } from '../util/paths';
import { systemOf } from '../util/platform';
import { findProgram } from '../util/programs';
import { clipMiddle, quoted } from '../util/text';
import { inParts, scriptTable } from './instrument';
import { withoutPackages } from './packages';
import { follow, type Stage, untilFailure } from './progress';
import { FIRST_STEP, RUNNERS, readReports } from './reports';
import { barePartsOf, type Result, type Run, withIds } from './results';
import { joined, type Selection, type Setup, type Tree } from './runners/runner';
import { lastProgressIn, untilStalled } from './stalls';
import { treeWith } from './trees';
import type { Overrides, ProveOptions } from './types';

const MAX_OUTPUT_CHARS = 2_000;
const ROOM_BYTES = 2 ** 18;
/** Stack frames inside Node itself, which would crowd out the lines that tell why a test fails. */
const NODE_FRAMES = /\n +at (?:[^\n(]* \()?node:[^\n]*/g;
// biome-ignore lint/suspicious/noTemplateCurlyInString: It is bash, whose version 3 has no BASHPID.
const LOWER_PRIORITY = 'renice -n 19 -p "${BASHPID:-$$}" >/dev/null 2>&1; ';
/** A runner may quote the source around a failure. */
const PROBES = /(Object\(globalThis\)\.__tickmark\?\.|__import__\('sys'\)\S* \{\}\.get\))\(-?\d+\)([;,]| or) /g;
/** The build puts this folder beside the bundle, as it lies beside this file. */
export const INJECTED = join(__dirname, 'injected');

/** Files with probes in them, and the same files without. */
export interface Probing {
  probed: ReadonlyMap<string, Content>;
  plain: ReadonlyMap<string, Content>;
  /** Takes what the probes have written, and the way to turn a path in that into one from the root. */
  onHits(text: string, fromRoot: (path: string) => string): void;
}

export interface RunOptions {
  probing?: Probing;
  /** Ends the run once a test with such an id has failed. */
  stopsAt?(id: string): boolean;
  /** A shorter time than the usual one. */
  timeoutSeconds?: number;
  only?: Selection;
  stage?: Stage;
  /** The folders of packages whose tests need not run. */
  skipped?: readonly string[];
  /** Gives way to whatever else the machine does. */
  isLowPriority?: boolean;
  /** Ends the run before its timeout, if it has made no progress for so long and `hangs` says so of what it has given. */
  patience?: { seconds: number; hangs(run: Run): boolean };
}

/** Runs the suite on the new tree with these overrides. */
export type RunSuite = (overrides: Overrides, options?: RunOptions) => Promise<Run>;

/** Resolves to a digest of the files, since results depend on them. */
async function writeHelpers(folder: string, env: Environment): Promise<string> {
  const sources: string[] = [];
  for (const name of (await readdir(INJECTED, { recursive: true })).sort()) {
    if (name.includes('__pycache__') || !(await lstat(join(INJECTED, name))).isFile()) continue;
    // A stand-in for a program that is not installed would make a test believe that it is.
    if (dirname(name) === 'bin' && !findProgram(basename(name), [], env)) {
      await remove(join(folder, name));
      continue;
    }
    const source = await readFile(join(INJECTED, name), 'utf8');
    await mkdir(dirname(join(folder, name)), { recursive: true });
    await writeFile(join(folder, name), source, { mode: 0o755 });
    sources.push(source);
  }
  return digest(sources);
}

/** Both forms of each file, for the suite to switch between. Resolves to the variables that lead to them. */
async function writeProbing(probing: Probing, folder: string, hits: string): Promise<Environment> {
  await Promise.all([remove(folder), writeFile(hits, '')]);
  for (const form of ['plain', 'probed'] as const) {
    for (const [path, { bytes }] of probing[form]) {
      await mkdir(dirname(join(folder, form, path)), { recursive: true });
      await writeFile(join(folder, form, path), bytes);
    }
  }
  return { TICKMARK_PROBES: folder, TICKMARK_HITS: hits };
}

/**
 * Every tree runs in one copy of the project, the new tree too. So the user's files stay as they are, and a test that
 * depends on its folder's path gives the same result in all trees.
 */
export async function openSuite(
  options: ProveOptions,
  copy: Copy,
  versions: readonly Tree[],
): Promise<{ run: RunSuite; helpersDigest: string; variablesFor(overrides: Overrides): Environment }> {
  const { trees, env, signal, onProgress } = options;
  const { root, folder, seenAt } = copy;
  const subfolder = relative(trees.root, trees.cwd ?? trees.root);
  const helpers = await copy.folderBeside('helpers', 'read');
  const reports = await copy.folderBeside('reports', 'write');
  const kept = await copy.folderBeside('kept', 'write');
  const helpersDigest = await writeHelpers(helpers, env);
  const selectionFile = join(helpers, 'selection.json');
  const [probes, hits] = [join(helpers, 'probes'), join(reports, 'hits.log')];
  const fromRoot = (path: string): string => slashed(relative(seenAt, resolve(seenAt, path))) || '.';
  const functions = join(helpers, 'parts.sh');
  await writeFile(join(helpers, 'scripts.sh'), await scriptTable(versions, functions));

  // The command may name the project's folder, or set PYTHONPATH and so drop the Python helpers.
  const ownPath = quoted(join(helpers, 'python') + delimiter);
  const suite = options.suite
    .replaceAll(`${trees.root}/`, () => `${seenAt}/`)
    .replaceAll(`cd ${trees.root} `, () => `cd ${quoted(seenAt)} `)
    .replace(/(?<=^|[\s;&(])PYTHONPATH=/g, () => `PYTHONPATH=${ownPath}`);
  const script = await inParts(suite, functions);
  const variables = (setup: Setup): Environment => ({
    ...Object.fromEntries(RUNNERS.flatMap((runner) => Object.entries(runner.env(setup)))),
    PATH: joined(delimiter, join(helpers, 'bin'), env.PATH),
    TICKMARK_REPORT: join(reports, FIRST_STEP),
    // On Windows, a package manager cannot start a script as its shell.
    TICKMARK_SHELL: systemOf().isUnix ? join(helpers, 'script-shell') : '',
    TICKMARK_ONLY: setup.only ? selectionFile : '',
    TICKMARK_ROOT: root,
    TICKMARK_COPY: seenAt,
    // The helpers set this once a runner has started, so that a runner which a test starts does not report.
    TICKMARK_INSIDE: '',
  });
  const plain = (text: string): string =>
    clipMiddle(
      stripVTControlCharacters(text).replace(NODE_FRAMES, '').replace(PROBES, '').replaceAll(folder, root).trim(),
      MAX_OUTPUT_CHARS,
    );
  const asWritten = (text: string): string => text.replaceAll(ownPath, '').replaceAll(folder, root);

  const runOf = async (tree: Tree, since: number, exitCode: number | null, output: string): Promise<Run> => {
    const [end, progress] = [Date.now(), await lastProgressIn(reports)];
    const whole = { command: options.suite, folder: slashed(subfolder) || '.', exitCode, output };
    const read = await readReports({ reports, copy: folder, seenAt, tree, since, suite: whole, asWritten });
    const seconds = (end - since) / 1000;
    // In a suite that is merely slow, the test that the timeout meets is not to blame.
    const isStuck = exitCode !== null || end - progress > (end - since) / 10;
    const ending =
      exitCode === null
        ? t('It had not finished after {0} seconds.', Math.round(seconds))
        : t('Its process ended before it had finished.');
    const outputs = new Map(read.parts.map((part) => [part.id, part.output]));
    const tidied = ({ output: own, ...result }: Result): Result => {
      const text = joined('\n', result.isUnfinished && ending, own || outputs.get(result.part ?? ''));
      return { ...result, name: asWritten(result.name), ...(result.status === 'fail' && { output: plain(text) }) };
    };
    const tests = withIds(read.results.filter(({ isUnfinished }) => isStuck || !isUnfinished).map(tidied));
    const run = {
      tests,
      parts: read.parts,
      exitCode,
      output: plain(output),
      cutShort: read.cutShort,
      startedAt: since,
      seconds,
    };
    const bare = new Set(barePartsOf(run));
    run.parts = read.parts.map((part) => {
      const status = part.exitCode === null ? ending : t('It ended with status {0}.', part.exitCode);
      const hangs = exitCode === null && part.exitCode === null && bare.has(part);
      const shown = part.exitCode === 0 ? undefined : plain(joined('\n', part.output?.trim(), status));
      return { ...part, output: shown, ...(hangs && { isUnfinished: true }) };
    });
    return run;
  };

  const refusals: string[] = [];
  const run: RunSuite = async (overrides, how = {}) => {
    const { only, patience, stage, probing, stopsAt, skipped = [], timeoutSeconds = options.timeoutSeconds } = how;
    signal.throwIfAborted();
    await Promise.all([copy.show(new Map([...overrides, ...(probing?.probed ?? [])])), remove(reports)]);
    await mkdir(reports);
    if (only) {
      const [leftOut, names] = [only.leftOut.map((path) => join(seenAt, path)), only.tests?.map(({ name }) => name)];
      await writeFile(selectionFile, JSON.stringify({ leftOut, names }));
    }
    const since = (await stat(reports)).mtimeMs;
    const tree = treeWith(copy, overrides);
    const extra = variables({ env, helpers, reports, kept, tree, seenAt, only, refusals });
    extra.TICKMARK_SKIPPED = skipped.map((path) => `\n${join(seenAt, path)}\n`).join('');
    Object.assign(
      extra,
      probing ? await writeProbing(probing, probes, hits) : { TICKMARK_PROBES: '', TICKMARK_HITS: '' },
    );
    const [watching, stalled] = [new AbortController(), new AbortController()];
    const hangs = async (idleSeconds: number): Promise<boolean> =>
      patience !== undefined && idleSeconds >= patience.seconds && patience.hangs(await runOf(tree, since, null, ''));
    const following = { reports, tree, fromRoot, signal: watching.signal };
    const endings = [
      untilStalled(reports, hangs, watching.signal),
      ...(stopsAt ? [untilFailure(stopsAt, following)] : []),
    ];
    Promise.any(endings).then(
      () => stalled.abort(),
      () => {},
    );
    if (stage && onProgress) follow(stage, onProgress, following).catch(() => {});
    const { exitCode, output } = await copy
      .run(how.isLowPriority ? LOWER_PRIORITY + script : script, {
        subfolder,
        env: extra,
        timeoutSeconds,
        signal: stalled.signal,
      })
      .catch((error: unknown) => {
        if (signal.aborted || !stalled.signal.aborted) throw error;
        return { exitCode: null, output: '' };
      })
      .finally(() => watching.abort());
    probing?.onHits(await readFile(hits, 'utf8').catch(() => ''), fromRoot);
    await remove(probes);
    // On a full disk, tests fail and reports are lost whatever the tree. This write then rejects.
    await writeFile(join(helpers, 'room'), Buffer.alloc(ROOM_BYTES)).finally(() => remove(join(helpers, 'room')));
    // Not every package manager lets a script be left out, so only what was left out counts as that.
    const marks = await readFile(join(reports, 'skipped.txt'), 'utf8').catch(() => '');
    const leftOut = skipped.filter((path) => marks.split('\n').includes(join(seenAt, path)));
    const result = withoutPackages(await runOf(tree, since, exitCode, output), leftOut);
    const printed = [output, ...result.parts.map((part) => part.output)].join('\n');
    const refusal = RUNNERS.map((runner) => runner.refusal?.exec(printed)?.[0]).find(Boolean);
    if (!refusal || refusals.includes(refusal) || result.parts.every((part) => part.exitCode === 0)) return result;
    refusals.push(refusal);
    return run(overrides, how);
  };
  // A command that is no part of the suite needs the copy's code too, but reports nothing.
  const variablesFor = (overrides: Overrides): Environment => {
    const all = variables({ env, helpers, reports, kept, tree: treeWith(copy, overrides), seenAt, refusals });
    return {
      ...all,
      NODE_OPTIONS: env.NODE_OPTIONS ?? '',
      PYTEST_ADDOPTS: env.PYTEST_ADDOPTS ?? '',
      TICKMARK_INSIDE: '1',
    };
  };
  return { run, helpersDigest, variablesFor };
}
