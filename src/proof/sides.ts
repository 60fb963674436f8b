import { posix } from 'node:path';
import { isBinary, sameContent } from '../checkpoints/merge';
import type { Content } from '../checkpoints/types';
import { buildFileMixer } from './buildFiles';
import { isRunnerConfiguration, isTestPath, languageOf, liesIn } from './paths';
import type { Part, Run, Test } from './results';
import type { Tree } from './runners/runner';
import { haveSameTests, isSeparable, mixExamples, mixerFor } from './sharedFiles';
import { ownName } from './sources';
import { mentions, type Readers, readersOf, supportsTests } from './supportFiles';
import type { Change } from './types';

/** A change in two halves. Putting back either half alone gives a tree with one side old and the other new. */
export interface Sides {
  code: Change[];
  tests: Change[];
  /** Changed files of code that also hold tests, which cannot be taken apart. */
  inseparable: string[];
  /** Those of them in which a test may have changed along with the code. */
  entangled: string[];
}

/** A doc test or a Rust unit test lies in a file of code. Any other test makes its file a file of tests. */
function liesInCode({ file, name }: Test): boolean {
  const module = posix.basename(file, '.py');
  const isDocTest = file.endsWith('.py') && (module === '__init__' || name.split('.').includes(module));
  return isDocTest || file.endsWith('.rs');
}

/** One file with the code of one version and the tests of another. A file of settings that is missing counts as empty. */
function mixed(path: string, code: Content | undefined, tests: Content | undefined, hasExamples: boolean) {
  const some = code ?? tests;
  if (!some || isBinary(code) || isBinary(tests) || (!(code && tests) && /\.(rs|py)$/.test(path))) return code;
  const [codeText, testsText] = [code?.bytes.toString() ?? '', tests?.bytes.toString() ?? ''];
  const base = hasExamples ? mixExamples(codeText, testsText) : codeText;
  const text = mixerFor(path)?.(base, testsText) ?? base;
  if (text === codeText) return code;
  return text === testsText ? tests : { ...some, bytes: Buffer.from(text) };
}

/** For a new Rust file, the deleted one whose tests it has taken over. */
function originOf({ path, before, after }: Change, changes: readonly Change[], seen: readonly Test[]) {
  if (before || !path.endsWith('.rs')) return before;
  const text = after?.bytes.toString() ?? '';
  const hasMoved = (from: string): boolean =>
    seen.some((test) => test.file === from && text.includes(`fn ${ownName(test)}(`));
  return changes.find((other) => !other.after && hasMoved(other.path))?.before;
}

/** By new path, the deleted files that have moved in one folder with some code. Their tests belong at the new place. */
function movedWithCode(changes: readonly Change[], isCode: (path: string) => boolean): Map<string, Change> {
  const gone = new Map(changes.flatMap((change) => (change.after ? [] : [[change.path, change] as const])));
  const added = changes.filter(({ before }) => !before).map(({ path }) => path);
  const byName = new Map([...gone.keys()].filter(isCode).map((path) => [posix.basename(path), path]));
  const folders = new Map<string, string>();
  for (const path of added) {
    const [to, from] = [path.split('/'), byName.get(posix.basename(path))?.split('/') ?? []];
    if (from.length === 0) continue;
    while (from.length > 0 && to.at(-1) === from.at(-1)) for (const steps of [to, from]) steps.pop();
    folders.set(to.join('/'), from.join('/'));
  }
  return new Map(
    added.flatMap((path) =>
      [...folders].flatMap(([to, from]) => {
        const origin = liesIn(to, path) && gone.get(posix.join(from, posix.relative(to, path)));
        return origin ? [[path, origin] as const] : [];
      }),
    ),
  );
}

/** A script that the suite runs is a test, unless it is the product itself or builds it. */
function isTestScript({ file, role }: Part, tree: Tree): boolean {
  if (!file || role !== 'test') return false;
  if (/smoke|check|verify|sanity/.test(posix.basename(file))) return true;
  const isProduct =
    /(^|\/)((src|lib|app|bin)\/|(index|main|cli|app|server|manage|setup)\.)|build|compile|bundle|gen/.test(file);
  const { name, base } = posix.parse(file);
  const isImported = (path: string): boolean =>
    path !== file &&
    !isTestPath(path) &&
    languageOf(path) === languageOf(file) &&
    [name, base].some((word) => mentions(tree.read(path), word));
  return !isProduct && !tree.files.some(isImported);
}

/** Tells the tests, with their fixtures, helpers and configuration, from the code. The runs show what runners named. */
export function sidesOf(
  changes: readonly Change[],
  runs: readonly Pick<Run, 'tests' | 'parts'>[],
  tree: Tree,
  suite: string,
): Sides {
  const seen = runs.flatMap(({ tests }) => tests);
  const changed = new Set(changes.map(({ path }) => path));
  const scripts = runs
    .flatMap(({ parts }) => parts)
    .filter((part) => changed.has(part.file) && isTestScript(part, tree));
  const testFiles = new Set(
    [...seen.filter((test) => test.name && !liesInCode(test)), ...scripts].map(({ file }) => file),
  );
  const holdsTests = new Set(seen.filter(({ name }) => name).map(({ file }) => file));
  const kindOf = (path: string): keyof Readers =>
    isRunnerConfiguration(path) ? 'configuration' : testFiles.has(path) || isTestPath(path) ? 'tests' : 'code';
  const readers = readersOf(tree, suite, kindOf);
  const sides: Sides = { code: [], tests: [], inseparable: [], entangled: [] };
  const origins = movedWithCode(changes, (path) => kindOf(path) === 'code' && languageOf(path) !== undefined);
  const moved = new Set(origins.values());
  for (const change of changes) {
    const { path, before, after } = change;
    const origin = origins.get(path)?.before;
    if (moved.has(change) || (origin && sameContent(origin, after))) {
      sides.code.push(change);
      continue;
    }
    const hasExamples = holdsTests.has(path);
    const isShared = kindOf(path) === 'code' || (buildFileMixer(path) && before && after && !isTestPath(path));
    if (!isShared || (!mixerFor(path) && !hasExamples && supportsTests(change, readers))) {
      sides.tests.push({ ...change, before: before ?? origin });
      continue;
    }
    const oldCode = mixed(path, before, after, hasExamples);
    const oldTests = mixed(path, after, origin ?? originOf(change, changes, seen), hasExamples);
    if (!sameContent(oldCode, after)) sides.code.push({ path, before: oldCode, after });
    if (!sameContent(oldTests, after)) sides.tests.push({ path, before: oldTests, after });
    const separable = before && after && isSeparable(path, `${before.bytes}\n${after.bytes}`);
    if (!holdsTests.has(path) || !before || separable || sameContent(oldCode, after)) continue;
    sides.inseparable.push(path);
    if (!haveSameTests(String(oldCode?.bytes), String(after?.bytes))) sides.entangled.push(path);
  }
  return sides;
}
