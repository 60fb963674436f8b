import { join, posix } from 'node:path';
import * as z from 'zod';
import { parseJson } from '../../util/json';
import type { Result } from '../results';
import type { Runner, Tree } from './runner';

/** More names might not fit in one argument. */
const MAX_NAMES = 1_000;

const eventSchema = z.object({
  Action: z.string(),
  Package: z.string().optional(),
  Test: z.string().optional(),
  Output: z.string().optional(),
  Elapsed: z.number().optional(),
});

/** The folder of a package, by the module whose name is the longest start of its import path. */
function folderOf(importPath: string, tree: Tree): string {
  const [module] = tree.files
    .filter((path) => posix.basename(path) === 'go.mod')
    .map((path) => ({ path, name: /^module\s+"?([^\s"]+)/m.exec(tree.read(path))?.[1] ?? '' }))
    .filter(({ name }) => `${importPath}/`.startsWith(`${name}/`))
    .sort((a, b) => b.name.length - a.name.length);
  return module ? posix.join(posix.dirname(module.path), importPath.slice(module.name.length)) : importPath;
}

/** Go names no files, so each test function is looked up in its package. */
function filesOfFunctions(folder: string, tree: Tree): Map<string | undefined, string> {
  const files = tree.files.filter((path) => path.endsWith('_test.go') && posix.dirname(path) === folder);
  return new Map(files.flatMap((path) => [...tree.read(path).matchAll(/^func (\w+)\(/gm)].map(([, at]) => [at, path])));
}

function parse(report: string, tree: Tree): Result[] {
  const packages = new Map<string, Map<string, Result>>();
  let buildOutput = '';
  for (const line of report.split('\n')) {
    const event = eventSchema.safeParse(parseJson(line)).data;
    if (!event?.Package) {
      buildOutput += event?.Output ?? (event ? '' : `${line}\n`);
      continue;
    }
    const { Action, Package, Test: name = '', Output = '' } = event;
    const tests = packages.get(Package) ?? new Map<string, Result>();
    // A test that starts and never ends has crashed, or hangs.
    const test = tests.get(name) ?? { file: '', name, status: 'fail', output: '', isUnfinished: true };
    packages.set(Package, tests.set(name, test));
    test.output += Output;
    if (Action === 'pass' || Action === 'fail' || Action === 'skip') {
      test.status = Action;
      test.seconds = event.Elapsed;
      delete test.isUnfinished;
    }
    // A parallel test waits for its turn, and starts again with its next event.
    if (Action === 'pause') tests.delete(name);
  }
  return [...packages].flatMap(([importPath, tests]) => {
    const folder = folderOf(importPath, tree);
    const files = filesOfFunctions(folder, tree);
    const named = [...tests.values()].filter(({ name }) => name);
    const results = named.map((test) => ({ ...test, file: files.get(test.name.split('/')[0]) ?? folder }));
    const whole = tests.get('');
    if (whole?.status !== 'fail' || named.some(({ status }) => status === 'fail')) return results;
    return [...results, { ...whole, file: folder, output: buildOutput + whole.output }];
  });
}

export const go: Runner = {
  env: ({ only, tree, seenAt }) => {
    if (!only) return { TICKMARK_GO_RUN: '', TICKMARK_GO_FOLDERS: '' };
    const leftOut = new Set(only.leftOut);
    const files = tree.files.filter((path) => path.endsWith('_test.go') && !leftOut.has(path));
    const inFiles = (): string[] =>
      files.flatMap((path) => tree.read(path).match(/(?<=^func )(Test|Example|Fuzz)\w*/gm) ?? []);
    const names = new Set(only.tests?.map(({ name }) => /^\w*/.exec(name)?.[0]) ?? inFiles());
    const wanted = only.tests?.map(({ file }) => file).filter((path) => path.endsWith('.go')) ?? files;
    const folders = new Set(wanted.map((path) => join(seenAt, path, '..')));
    return {
      TICKMARK_GO_RUN: names.size > MAX_NAMES ? '' : `^(${[...names].join('|')})$`,
      TICKMARK_GO_FOLDERS: folders.size > MAX_NAMES ? '' : [...folders].join('\n') || '-',
    };
  },
  report: { extension: '.go', parse },
};
