import { posix } from 'node:path';
import type { Tree } from './runners/runner';
import { mixerFor } from './sharedFiles';
import type { Change } from './types';

const SOURCE = /\.([cm]?[jt]sx?|py|go|rs|java|kt|rb|php|cs|c|cc|cpp|h|vue|svelte|sh)$/;
const DATA = /\.(jsonl?|ya?ml|[ct]sv|txt|xml|toml|ini|dat|bin|out|expected)$/;
const SUPPORT_NAME = /(^|[/_.-])(fixtures?|expected|expectations|want(ed)?|golden|snapshots?|mocks?|cases)[/_.-]/i;
const PRODUCT_FOLDER = /^(src|lib|app)\//;
const FUNCTION = /=>|\b(function|def|lambda|class)\b|\)\s*\{/;
const IMPORT = /\b(import|require|from)\b/;
const COMPARING_ASSERTION = /\bassert\.?\w*[eE]qual|\bassert\b.*==|\bexpect\(/g;
/** Options that make a runner load a file before the tests. */
const PRELOAD_OPTION = String.raw`(?:\s-[rp]|--(?:require|import|file)|\b(?:require|file|setupFiles\w*|globalSetup|pytest_plugins)(?=["']? *[:=]))["']?[\s:=]+(?:\[[^\]]*\]|\S+)`;
const STARTS_TESTS = /test|jest|mocha|tox/;

/** The texts of the old tree, by what they are for. Each is read when it is first needed. */
export interface Readers {
  /** The suite's command and the runner's configuration. */
  configuration(): string[];
  tests(): string[];
  /** By path, with each package.json less its part for tests. */
  code(): Map<string, string>;
}

function once<T>(make: () => T): () => T {
  let value: T | undefined;
  return () => (value ??= make());
}

export function readersOf(tree: Tree, suite: string, kindOf: (path: string) => keyof Readers): Readers {
  const paths = (kind: keyof Readers): string[] => tree.files.filter((path) => kindOf(path) === kind);
  const manifests = tree.files.filter((path) => /(^|\/)(package\.json|pyproject\.toml|setup\.cfg)$/.test(path));
  const mix = (path: string, code: string, tests: string): string => mixerFor(path)?.(code, tests) ?? '';
  return {
    configuration: once(() => [
      suite,
      ...[...paths('configuration'), ...tree.files.filter((path) => path.endsWith('conftest.py'))].map(tree.read),
      ...manifests.map((path) => mix(path, '', tree.read(path))),
    ]),
    tests: once(() => paths('tests').flatMap((path) => (SOURCE.test(path) ? tree.read(path) : []))),
    code: once(
      () =>
        new Map([
          ...paths('code').flatMap((path): [string, string][] => (SOURCE.test(path) ? [[path, tree.read(path)]] : [])),
          ...manifests.map((path): [string, string] => [path, mix(path, tree.read(path), '')]),
        ]),
    ),
  };
}

/** Whether the text has the word as a step of a path, as a string of its own, or in an import. */
export function mentions(text: string, word: string): boolean {
  const forms = [`/${word}`, `${word}/`, `'${word}'`, `"${word}"`, `import ${word}`, `${word} import`, `, ${word}\n`];
  return word !== '' && forms.some((form) => text.includes(form));
}

/** Whether the file holds data or checks results, and so does no work that a test could be about. */
function looksLikeSupport(path: string, text: string): boolean {
  if (SUPPORT_NAME.test(path) || DATA.test(path)) return true;
  if (!/\.([cm]?[jt]s|py)$/.test(path) || PRODUCT_FOLDER.test(path) || !text.trim()) return false;
  if (!FUNCTION.test(text)) return !IMPORT.test(text);
  const assertions = text.match(COMPARING_ASSERTION)?.length ?? 0;
  // Product code has the odd assertion too, so a helper needs either its name or one assertion in every ten lines.
  return /helper|support/i.test(path) ? /\b(assert|expect)/.test(text) : assertions * 10 >= text.split('\n').length;
}

/**
 * Whether a file outside the tests' folders is a fixture, a helper or a part of the runner's set-up. No code may refer
 * to it, and the tests or their configuration must.
 */
export function supportsTests({ path, before, after }: Change, readers: Readers): boolean {
  const { name, base, dir } = posix.parse(path);
  const text = (before ?? after)?.bytes.toString() ?? '';
  const isSupport = looksLikeSupport(path, text);
  if (!isSupport && !SOURCE.test(path)) return false;
  // A file's path may be put together from its folder and a variable.
  const folder = SOURCE.test(path) && !SUPPORT_NAME.test(`${dir}/`) ? '' : posix.basename(dir);
  const isNamedIn = (other: string): boolean =>
    other.includes(base) || mentions(other, name) || (!PRODUCT_FOLDER.test(`${folder}/`) && mentions(other, folder));
  const otherCode = (): [string, string][] => [...readers.code()].filter(([other]) => other !== path);
  const isUnusedByCode = (): boolean => !otherCode().some(([, other]) => isNamedIn(other));

  const configuration = readers.configuration().join('\n');
  const isPreloaded = configuration.match(new RegExp(PRELOAD_OPTION, 'g'))?.some(isNamedIn);
  const runsTests = path.endsWith('.sh') && STARTS_TESTS.test(text);
  if (isPreloaded || ((runsTests || DATA.test(path)) && configuration.includes(base))) return isUnusedByCode();
  if (!isSupport) return false;

  const users = readers.tests().filter(isNamedIn);
  if (users.length === 0 || !isUnusedByCode()) return false;
  // If its tests use no code, the file itself is what they are about, as with a schema or a list of translations.
  const modules = otherCode().flatMap(([other]) => (SOURCE.test(other) ? other.replace(/\.\w+$/, '').split('/') : []));
  const usesCode = (user: string): boolean =>
    /^package |['"]\.\.?\/?['"]/m.test(user) || [...new Set(modules)].some((module) => mentions(user, module));
  return SUPPORT_NAME.test(path) || users.some(usesCode);
}
