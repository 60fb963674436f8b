import { posix } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { isRecord, parseJson } from '../util/json';
import { lineHunks } from '../workspace/hunks';
import { buildFileMixer } from './buildFiles';
import { roleOf, scriptsCalledBy, scriptsIn } from './scripts';

/** Makes one file from the code of one version and the tests of another. Undefined if that cannot be done. */
type Mixer = (code: string, tests: string) => string | undefined;

const TEST_KEYS = ['config', 'jest', 'mocha', 'vitest', 'ava', 'c8', 'nyc'];
/** Matches the name or the command of a script that has to do with tests. The others build the product. */
const TEST_SCRIPT = /test|spec|jest|mocha|\b(ava|tap)\b/;

const mixPackageJson: Mixer = (code, tests) => {
  const [base, other] = [parseJson(code || '{}'), parseJson(tests || '{}')];
  if (!isRecord(base) || !isRecord(other)) return undefined;
  const [own, wanted] = [isRecord(base.scripts) ? base.scripts : {}, isRecord(other.scripts) ? other.scripts : {}];
  const called = [code, tests].flatMap((text) => scriptsCalledBy(['npm test'], scriptsIn(text)));
  const isForTests = (name: string): boolean =>
    TEST_SCRIPT.test(`${name} ${own[name]} ${wanted[name]}`) ||
    (called.includes(name) && roleOf(`npm run ${name}`) === 'test');
  const scripts = Object.keys({ ...own, ...wanted })
    .map((name) => [name, (isForTests(name) ? wanted : own)[name]])
    .filter(([, command]) => command !== undefined);
  const mixed = {
    ...base,
    ...Object.fromEntries(TEST_KEYS.map((key) => [key, other[key]])),
    scripts: scripts.length > 0 ? Object.fromEntries(scripts) : undefined,
  };
  const text = `${JSON.stringify(mixed, null, 2)}\n`;
  const sameAs = (version: unknown): boolean => isDeepStrictEqual(parseJson(text), version);
  return sameAs(base) ? code : sameAs(other) ? tests : text;
};

/** For a format in which `part` matches each stretch that belongs to the tests, and their place does not matter. */
const mixParts =
  (part: RegExp): Mixer =>
  (code, tests) => {
    const [own, wanted] = [code.match(part) ?? [], tests.match(part) ?? []];
    if (own.join('') === wanted.join('')) return code;
    const rest = code.replace(part, '');
    return rest.trim() === tests.replace(part, '').trim() ? tests : [rest, ...wanted].join('\n');
  };

/** Sections of a TOML or INI file, each from its heading to the next. */
const sections = (names: string): RegExp =>
  new RegExp(String.raw`^\[+(${names})\b.*\r?\n?(?:(?!\[).*\r?\n|(?!\[).+)*`, 'gm');

/** A formatted Rust module ends at the first brace in the first column. */
const RUST_TEST_MODULE = /^#\[cfg\(test\)\]\s*(?:#\[.*\]\s*)*(?:pub )?mod \w+(?:;| \{(?:.*\}$|[\s\S]*?^\}))\r?\n?/gm;

const MIXERS: Record<string, Mixer> = {
  'package.json': mixPackageJson,
  'pyproject.toml': mixParts(sections(String.raw`tool\.(pytest|tox|coverage|hatch\.envs|poe)`)),
  'setup.cfg': mixParts(sections('tool:pytest|tox|testenv|coverage')),
  'Cargo.toml': mixParts(sections(String.raw`test|profile\.test`)),
  '.rs': mixParts(RUST_TEST_MODULE),
};

/** Undefined for a kind of file that is wholly code or wholly tests. */
export const mixerFor = (path: string): Mixer | undefined =>
  MIXERS[posix.basename(path)] ?? MIXERS[posix.extname(path)] ?? buildFileMixer(path);

/** Whether the file's tests all lie where its mixer can tell them from the code. */
export const isSeparable = (path: string, text: string): boolean =>
  path.endsWith('.rs') && !/#\[(\w+::)?test\]|^\s*\/\/[/!] ```/m.test(text.replace(RUST_TEST_MODULE, ''));

/** A Rust example between its fences, or a Python one from its prompt to the end of its output. */
const EXAMPLE = /^[ \t]*\/\/[/!] ?```[\s\S]*?```|^[ \t]*>>>.*(?:\r?\n(?![ \t]*(?:"""|'''|$)).+)*/gm;

/** Whether two versions of a file have the same tests, where those are examples or lie in a Rust test module. */
export function haveSameTests(a: string, b: string): boolean {
  const hasLooseTests = /#\[(\w+::)?test\]/.test(`${a}\n${b}`.replace(RUST_TEST_MODULE, ''));
  return !hasLooseTests && isDeepStrictEqual([...(a.match(EXAMPLE) ?? [])], [...(b.match(EXAMPLE) ?? [])]);
}

/** Mixes the examples in doc comments, whose place matters. A hunk that also changes code stays with the code. */
export function mixExamples(code: string, tests: string): string {
  const inExamples = new Set(
    [code, tests].flatMap((text) => text.match(EXAMPLE) ?? []).flatMap((example) => example.split(/\s*\n\s*|^\s+/)),
  );
  const isExample = (line: string): boolean => line.trim() !== '' && inExamples.has(line.trim());
  const isComment = (line: string): boolean => isExample(line) || /^\s*(\/\/|$)/.test(line);
  const [lines, others] = [code.split(/(?<=\n)/), tests.split(/(?<=\n)/)];
  for (const { start, end, lines: wanted } of lineHunks(lines, others).reverse()) {
    const touched = [...lines.slice(start, end), ...wanted];
    if (touched.some(isExample) && touched.every(isComment)) lines.splice(start, end - start, ...wanted);
  }
  return lines.join('');
}
