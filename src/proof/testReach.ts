// Which files of tests a change to the tests can reach. In doubt, it reaches all of them.
import { posix } from 'node:path';
import { isRunnerConfiguration, isTestPath, languageOf, liesIn } from './paths';
import type { Tree } from './runners/runner';

/** Code that lists a folder can read a fixture without naming it. */
const LISTS_FILES = /\b(i?r?glob\w*|readdir\w*|listdir|iterdir|scandir|walk\w*|embed|list_?Files)\b/i;
/** A runner loads these by itself, for every test. */
const LOADED_FOR_ALL = /(^|\/)(__mocks__\/|[^/]*(setup|teardown|environment|settings|bootstrap)[^/]*$)/i;
/** pytest calls the hooks of any conftest.py for all tests. Only its fixtures keep to its folder. */
const PYTEST_HOOK = /^(def )?pytest_\w+/m;

const wordPattern = (words: readonly string[]): RegExp =>
  new RegExp(String.raw`(?<![\w-])(${words.map((word) => word.replace(/\W/g, '\\$&')).join('|')})(?![\w-])`);

/** How other files would name this one. A fixture may also be found through its folders. */
function wordsFor(path: string): string[] {
  const { name, dir } = posix.parse(path);
  if (languageOf(path) && !/fixtures?|data/i.test(dir))
    return [/^(index|__init__)$/.test(name) ? posix.basename(dir) : name];
  return [name, ...dir.split('/').filter((folder) => !/^(tests?|__tests__|src|)$/.test(folder))];
}

/** Of `testFiles`, those that these changed files reach. Undefined if they may reach any. */
export function testFilesReachedBy(
  changed: readonly string[],
  testFiles: ReadonlySet<string>,
  trees: readonly Tree[],
): Set<string> | undefined {
  const reached = new Set(changed.map((path) => path.replace(/__snapshots__\/([^/]+)\.snap$/, '$1')));
  const sources = [...new Set(trees.flatMap(({ files }) => files))].filter(
    (path) => isRunnerConfiguration(path) || (languageOf(path) && (testFiles.has(path) || isTestPath(path))),
  );
  const settings = ['package.json', 'pyproject.toml', 'setup.cfg'];
  const textOf = (path: string): string => trees.map(({ read }) => read(path)).join('\n');
  const texts = new Map([...sources, ...settings].map((path) => [path, textOf(path)]));

  for (const path of reached) {
    const { dir, base } = posix.parse(path);
    const isTests = testFiles.has(path);
    const isForAll = !isTestPath(path) || isRunnerConfiguration(path) || LOADED_FOR_ALL.test(path);
    if (path.endsWith('.rs') || (!isTests && isForAll)) return undefined;
    if (base === 'conftest.py' && PYTEST_HOOK.test(textOf(path))) return undefined;
    const mention = wordPattern(wordsFor(path));
    const isFixture = !isTests && (!languageOf(path) || /fixtures?|data/i.test(dir));
    const usesUnnamed = (other: string): boolean =>
      // The files of a Go or Java package see each other without an import.
      (/\.(go|java|kt)$/.test(path) && posix.dirname(other) === (dir || '.')) ||
      (/^(conftest|__init__)\.py$/.test(base) && liesIn(dir, other));
    const users = [...texts].filter(([other, text]) => {
      // Settings may well list a file of tests, but any other file that they name is loaded for all.
      if (!testFiles.has(other) && !isTestPath(other)) return !isTests && text.includes(base.replace(/\.\w+$/, ''));
      return other !== path && (usesUnnamed(other) || mention.test(text) || (isFixture && LISTS_FILES.test(text)));
    });
    // Something that is not known loads a helper that nothing names.
    if (!isTests && users.length === 0) return undefined;
    for (const [other] of users) reached.add(other);
  }
  return new Set([...reached].filter((path) => testFiles.has(path)));
}
