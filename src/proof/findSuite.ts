import { existsSync } from 'node:fs';
import { join, posix } from 'node:path';
import * as z from 'zod';
import { filesIn, listTree } from '../copies/listing';
import { parseJson } from '../util/json';
import { systemOf } from '../util/platform';
import { changesOf, putBack, treeWith } from './pairings';
import { textOf } from './reports';
import type { Tree } from './runners/runner';
import type { Trees } from './types';

const packageSchema = z.object({ scripts: z.object({ test: z.string() }) });
/** Tests lie nearer the top than this, if not all of them. It keeps the search of a large folder short. */
const MAX_DEPTH = 5;

function npmSuite({ files, read }: Tree): string | undefined {
  const script = packageSchema.safeParse(parseJson(read('package.json'))).data?.scripts.test.trim();
  // npm's placeholder, and scripts like it, only print something and exit.
  if (!script || /^((echo ("[^"]*"|'[^']*'|[^&;|]*)|exit \d+|true)\s*(&&|;|$)\s*)+$/.test(script)) return undefined;
  return files.includes('.pnp.cjs') ? 'yarn test' : 'npm test';
}

function makeSuite({ read }: Tree): string | undefined {
  const makefile = ['GNUmakefile', 'makefile', 'Makefile'].map(read).find(Boolean) ?? '';
  const target = ['test', 'tests'].find((name) => new RegExp(`^${name} *:(?!=)`, 'm').test(makefile));
  return target && `make ${target}`;
}

function pythonSuite({ files, read }: Tree, folder: string): string | undefined {
  const tests = files.filter((path) => /(^|\/)(test_[^/]*|[^/]*_test|tests)\.py$/.test(path));
  const [first] = tests;
  if (!first) return undefined;
  const local = ['.venv', 'venv'].flatMap((name) => [`${name}/bin/python`, `${name}/Scripts/python.exe`]);
  const python = local.find((path) => existsSync(join(folder, path))) ?? systemOf().python;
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

function suiteOf(tree: Tree, folder: string): string | undefined {
  const { files, read } = tree;
  const has = (path: RegExp, text?: RegExp): boolean =>
    files.some((at) => path.test(at) && (!text || text.test(read(at))));
  const npm = npmSuite(tree);
  const make = npm ? undefined : makeSuite(tree);
  const suites = [
    npm ?? (has(/(^|\/)test\/.*\.[cm]?js$|[._-]test\.[cm]?js$/, /['"]node:test['"]/) && 'node --test'),
    pythonSuite(tree, folder),
    has(/^go\.mod$/) && has(/_test\.go$/) && 'go test ./...',
    has(/^Cargo\.toml$/) && has(/\.rs$/, /#\[(\w+::)?test\b|\/\/[/!] ```/) && 'cargo test --workspace',
    has(/^pom\.xml$/) && has(/^([^/]+\/)?src\/test\//) && `${has(/^mvnw$/) ? './mvnw' : 'mvn'} -B test`,
    has(/^build\.gradle(\.kts)?$/) && has(/src\/test\//) && `${has(/^gradlew$/) ? './gradlew' : 'gradle'} test`,
  ];
  return make ?? (suites.filter(Boolean).join('; ') || undefined);
}

/**
 * The command that runs all tests, as the old tree defines it. Only a project that had no tests takes it from the new
 * tree: there is then nothing that a new definition could hide.
 */
export async function findSuite(trees: Trees): Promise<string | undefined> {
  const folder = trees.cwd ?? trees.root;
  const isFar = (path: string): boolean =>
    !/(^|\/)src\/test\//.test(path) &&
    (path.split('/').length > MAX_DEPTH || /(^|\/)(\.[^/]+|node_modules)\//.test(path));
  const files = filesIn(await listTree(folder, isFar).catch(() => listTree(folder, (path) => path.includes('/'))));
  const view = { files, read: (path: string) => textOf(join(folder, path)) };
  const changes = changesOf({ ...trees, root: folder });
  return suiteOf(treeWith(view, putBack(changes)), folder) ?? suiteOf(treeWith(view, new Map()), folder);
}
