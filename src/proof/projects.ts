// The projects in a tree, and the commands that run each one's tests.
import { posix } from 'node:path';
import * as z from 'zod';
import { parseJson } from '../util/json';
import { systemOf } from '../util/platform';
import { testCommandsIn } from './buildFiles';
import { isTestPath, languageOf, liesIn } from './paths';
import type { Tree } from './runners/runner';
import { doesNothing, filesRunBy, roleOf, scriptsCalledBy, scriptsIn } from './scripts';

export interface Suite {
  folder: string;
  command: string;
}

/** Whether a path from the root exists on disk, which a tree does not say of installed files. */
type Exists = (path: string) => boolean;

const PYTHON_MANIFEST =
  /(^|\/)(pyproject\.toml|setup\.(py|cfg)|requirements[\w-]*\.txt|pytest\.ini|tox\.ini|manage\.py)$/;
const MANIFEST =
  /(^|\/)(package\.json|go\.mod|Cargo\.toml|pom\.xml|(build|settings)\.gradle(\.kts)?|Gemfile|composer\.json)$/;
const MAKEFILES = ['GNUmakefile', 'makefile', 'Makefile'];
const ENVIRONMENTS = ['.venv', 'venv'].flatMap((name) => [`${name}/bin/python`, `${name}/Scripts/python.exe`]);
const managerSchema = z.object({
  devEngines: z.object({ packageManager: z.object({ name: z.enum(['pnpm', 'yarn', 'bun']) }) }),
});

const isPythonTest = (path: string): boolean => /(^|\/)(test_[^/]*|[^/]*_test|tests)\.py$/.test(path);
const inside = (folder: string, { files, read }: Tree): Tree => ({
  files: files.flatMap((path) => (folder === '.' ? path : liesIn(folder, path) ? path.slice(folder.length + 1) : [])),
  read: (path) => read(posix.join(folder, path)),
});

/**
 * The folder of each project, with a file that shows it. A project is the root, a folder with a manifest, or a folder
 * at the top that has tests of its own.
 */
export function projectsIn({ files, read }: Tree): Map<string, string> {
  const projects = new Map<string, string>();
  for (const path of files) {
    const isMakefile = MAKEFILES.includes(posix.basename(path)) && testCommandsIn(read(path)).length > 0;
    const isManifest = MANIFEST.test(path) || PYTHON_MANIFEST.test(path) || isMakefile;
    if (isManifest && !isTestPath(path) && !projects.has(posix.dirname(path))) projects.set(posix.dirname(path), path);
  }
  const declared = [...projects.keys()];
  for (const path of files.filter((each) => each.includes('/') && isTestPath(each))) {
    const [top = ''] = path.split('/');
    if (/^(src|lib|app)$/.test(top) || isTestPath(`${top}/`) || declared.some((folder) => liesIn(top, folder)))
      continue;
    const isPackage = (): boolean =>
      files.includes(`${top}/__init__.py`) ||
      new RegExp(`^(from|import) ${top.replace(/\W/g, '_')}\\b`, 'm').test(read(path));
    if (isPythonTest(path) ? !isPackage() : languageOf(path) === 'javascript' && read(path).includes('node:test'))
      projects.set(top, top);
  }
  return projects.set('.', '.');
}

/** npm runs any project's scripts, unless the project forbids it or has no `node_modules`. */
export function managerOf(folder: string, { files, read }: Tree): string {
  if (files.includes('.pnp.cjs')) return 'yarn';
  const named = [folder, '.'].map(
    (at) => managerSchema.safeParse(parseJson(read(posix.join(at, 'package.json')))).data,
  );
  return named.find(Boolean)?.devEngines.packageManager.name ?? 'npm';
}

function makeSuite({ read }: Tree): string | undefined {
  const makefile = MAKEFILES.map((name) => read(name)).find(Boolean) ?? '';
  const target = ['test', 'tests'].find((name) => new RegExp(`^${name} *:(?!=)`, 'm').test(makefile));
  return target && `make ${target}`;
}

function pythonSuite({ files, read }: Tree, python: string): string | undefined {
  const tests = files.filter(isPythonTest);
  if (tests.length === 0) return undefined;
  const usesPytest =
    files.some((path) => /(^|\/)(conftest\.py|\.?pytest\.(ini|toml))$/.test(path)) ||
    ['pyproject.toml', 'setup.cfg', 'tox.ini'].some((name) => read(name).includes('pytest')) ||
    tests.some((path) => /^((async )?def test|(import|from) pytest|class Test\w*:)/m.test(read(path)));
  if (usesPytest) return `${python} -m pytest`;
  if (files.includes('manage.py')) return `${python} manage.py test`;
  if (!tests.some((path) => /unittest|TestCase/.test(read(path)))) return undefined;
  // Discovery enters only folders that are packages.
  const start = ['tests', 'test'].find((name) => tests.some((path) => posix.dirname(path) === name));
  return `${python} -m unittest${start && !files.includes(`${start}/__init__.py`) ? ` discover -s ${start}` : ''}`;
}

export function suitesOf(folder: string, whole: Tree, projects: ReadonlyMap<string, string>, exists: Exists): Suite[] {
  const tree = inside(folder, whole);
  const { files, read } = tree;
  const has = (path: RegExp, text?: RegExp, among = files): boolean =>
    among.some((at) => path.test(at) && (!text || text.test(read(at))));
  const inner = [...projects.keys()].filter((other) => other !== folder && liesIn(folder, other));
  const ownFiles = files.filter((path) => !inner.some((other) => liesIn(other, posix.join(folder, path))));
  const npm = doesNothing(scriptsIn(read('package.json')).test ?? '')
    ? undefined
    : `${managerOf(folder, whole).replace('bun', 'bun run')} test`;
  const environment = [folder, '.'].flatMap((at) => ENVIRONMENTS.map((path) => posix.join(at, path))).find(exists);
  const python = environment ? posix.relative(folder, environment) : systemOf().python;
  // Without tests or settings of its own, a folder leaves Python to the projects inside it.
  const hasPython =
    ownFiles.some((path) => isPythonTest(path) || path === 'manage.py' || path === 'conftest.py') ||
    ['pyproject.toml', 'pytest.ini', 'setup.cfg', 'tox.ini'].some((name) => /^\[(tool[.:])?pytest/m.test(read(name)));
  const wrapper = (script: string, program: string): string => (files.includes(script) ? `./${script}` : program);
  const commands = [
    npm ?? (has(/(^|\/)test\/.*\.[cm]?js$|(^|[/._-])test\.[cm]?js$/, /['"]node:test['"]/, ownFiles) && 'node --test'),
    hasPython && pythonSuite(tree, python),
    has(/^go\.mod$/) && has(/_test\.go$/) && 'go test ./...',
    has(/^Cargo\.toml$/) && has(/\.rs$/, /#\[(\w+::)?test\b|\/\/[/!] ```/) && 'cargo test --workspace',
    // With these flags, a module's failing tests do not keep those of the others from running.
    has(/^pom\.xml$/) &&
      has(/(^|\/)src\/test\//) &&
      `${wrapper('mvnw', 'mvn')} -B test${has(/^pom\.xml$/, /<module>/) ? ' -Dmaven.test.failure.ignore' : ''}`,
    has(/^(build|settings)\.gradle(\.kts)?$/) &&
      has(/src\/test\//) &&
      `${wrapper('gradlew', 'gradle')} test --continue --no-daemon`,
  ];
  const make = npm ? undefined : makeSuite(tree);
  return (make ? [make] : commands).flatMap((command) => (command ? { folder, command } : []));
}

/** The suite's command, and those of the scripts and recipes that it starts. */
export function definitionOf({ folder, command }: Suite, tree: Tree): string[] {
  const { read } = inside(folder, tree);
  const scripts = scriptsIn(read('package.json'));
  const commands = [command, ...scriptsCalledBy([command], scripts).map((name) => scripts[name] ?? '')];
  const recipes = commands.some((text) => /\bmake\b/.test(text))
    ? MAKEFILES.flatMap((name) => testCommandsIn(read(name)))
    : [];
  const all = [...commands, ...recipes.map((line) => line.replace(/^\S+: /, ''))];
  return [...all, ...all.flatMap(filesRunBy).flatMap((path) => (path.endsWith('.sh') ? read(path).split('\n') : []))];
}

/** Runners that search their whole folder when they are given no path, and the settings that narrow the search. */
const SEARCHING_RUNNERS: [runner: string, settings: RegExp, narrowing: RegExp][] = [
  ['node --test', /^$/, /^$/],
  [
    'jest',
    /^(jest\.config\..*|package\.json)$/,
    /\b(roots|rootDir|projects|testMatch|testRegex|testPathIgnorePatterns)['"]?:[^\]}]*/g,
  ],
  [
    'vitest( run)?',
    /^vite(st)?\.(config|workspace)\./,
    /\b(include|exclude|projects|workspace|dir|root)['"]?:[^\]}]*|defineWorkspace[^\]]*/g,
  ],
  [
    'pytest',
    /^(pyproject\.toml|pytest\.ini|setup\.cfg|tox\.ini)$/,
    /\b(testpaths *=|norecursedirs *=|--ignore).*(\n\s+\S.*)*/g,
  ],
];

/** Whether one suite surely runs the tests of another. In doubt both run, which costs only time. */
export function covers(outer: Suite, inner: Suite, tree: Tree, exists: Exists): boolean {
  if (outer.folder === inner.folder || !liesIn(outer.folder, inner.folder)) return false;
  const { files, read } = inside(outer.folder, tree);
  const path = posix.relative(outer.folder, inner.folder);
  const [top = ''] = path.split('/');
  const [definition, innerDefinition] = [definitionOf(outer, tree).join('\n'), definitionOf(inner, tree).join('\n')];
  const name = /"name":\s*"([^"]+)"/.exec(read(`${path}/package.json`))?.[1];
  const names = (text: string): boolean =>
    (text.match(/[\w@./*-]+/g) ?? []).some(
      (word) =>
        word === name ||
        liesIn(path, word.replace(/^\.\//, '')) ||
        new RegExp(`^(\\./|/)?${top.replace(/\W/g, '.')}(/\\*.*|/)?$`).test(word),
    );
  const steps = definition.split(/\s*(?:&&|[;\n])\s*/).filter((step) => roleOf(step) === 'test');
  if (steps.some(names)) return true;

  if (
    /^(npm|pnpm|yarn|bun) /.test(inner.command) &&
    /--workspaces|\s-ws\b|pnpm.* (-r|--recursive)\b|workspaces (foreach|run)|\b(turbo|nx|lerna) /.test(definition)
  ) {
    const members = `${/"workspaces":[^\]]*/.exec(read('package.json'))?.[0]} ${read('pnpm-workspace.yaml')}`;
    return names(members) && !/--(filter|scope|projects)|\baffected\b/.test(definition);
  }
  if (inner.command.startsWith('cargo '))
    return (
      /cargo test.* --(workspace|all)\b/.test(definition) &&
      names(/^members *=[^\]]*/m.exec(read('Cargo.toml'))?.[0] ?? '')
    );
  if (/^(\.\/)?mvnw? /.test(inner.command))
    return /\bmvnw? /.test(definition) && read('pom.xml').includes(`<module>${top}`);
  if (/^(\.\/)?gradlew? /.test(inner.command))
    return /\bgradlew? /.test(definition) && !files.some((at) => at.startsWith(`${path}/settings.gradle`));
  if (ENVIRONMENTS.some((python) => exists(posix.join(inner.folder, python)))) return false;
  return SEARCHING_RUNNERS.some(([runner, settings, narrowing]) => {
    if (
      !new RegExp(`\\b${runner}( +-\\S+)* *($|[&;])`, 'm').test(definition) ||
      !new RegExp(`\\b${runner}\\b`).test(innerDefinition)
    )
      return false;
    const limits = files.filter((at) => settings.test(at)).flatMap((at) => read(at).match(narrowing) ?? []);
    return limits.length === 0 || limits.some((text) => !/gnore|exclude|norecurse/.test(text) && names(text));
  });
}
