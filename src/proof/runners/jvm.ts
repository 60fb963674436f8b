// Maven and Gradle write JUnit XML by themselves. They are told here only what to run.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Environment } from '../../shell/environment';
import { joined, type Runner, type Selection, type Setup, type Tree } from './runner';

/** The class that a file of tests is named after, as a path below its source folder. */
const classOf = (file: string): string | undefined =>
  /(?:^|\/)src\/\w+\/(?:java|kotlin|groovy|scala)\/([\w/]+)\.\w+$/.exec(file)?.[1];

/** The classes that need not run. Another module may have a class of the same name that does. */
function classesLeftOut({ leftOut }: Selection, { files }: Tree): string[] {
  const unwanted = new Set(leftOut);
  const needed = new Set(files.filter((path) => !unwanted.has(path)).map(classOf));
  return leftOut.flatMap((path) => classOf(path) ?? []).filter((name) => !needed.has(name));
}

/** The class and the method of each wanted test. None, if any is not plainly a method of its file's own class. */
function methodsOf({ tests = [] }: Selection, { read }: Tree): [owner: string, method: string][] {
  const own = tests.filter(({ file }) => /\.(java|kt|groovy|scala)$/.test(file));
  const methods = own.flatMap(({ file, name }): [string, string][] => {
    const [owner, method] = [classOf(file), /^(\w+)(\(\))?$/.exec(name)?.[1]];
    return owner && method && read(file).includes(` ${method}(`) ? [[owner, method]] : [];
  });
  return methods.length === own.length ? methods : [];
}

function mavenVariables({ env, only, tree, helpers }: Setup): Environment {
  const poms = tree.files.filter((path) => /(^|\/)pom\.xml$/.test(path));
  if (poms.length === 0) return {};
  const always = joined(' ', env.MAVEN_OPTS, '-Dsurefire.skipAfterFailureCount=0 -Dmaven.build.cache.enabled=false');
  if (!only) return { MAVEN_OPTS: always };
  const narrowed = `${always} -DfailIfNoTests=false -Dsurefire.failIfNoSpecifiedTests=false`;
  const methods = methodsOf(only, tree).map(([owner, method]) => `${owner}#${method}`);
  if (methods.length > 0) return { MAVEN_OPTS: `${narrowed} -Dtest=${methods.join(',')}` };
  // Any list of our own replaces Surefire's usual one, which leaves out inner classes.
  const usual = poms.some((path) => tree.read(path).includes('<excludes>')) ? [] : ['**/*$*'];
  const file = join(helpers, 'excludes.txt');
  writeFileSync(file, [...usual, ...classesLeftOut(only, tree).map((name) => `${name}.class`)].join('\n'));
  // Maven splits the variable at each space, so it is given such a path by the name of another.
  const path = /\s/.test(file) ? `\${env.TICKMARK_EXCLUDES}` : file;
  return { MAVEN_OPTS: `${narrowed} -Dsurefire.excludesFile=${path}`, TICKMARK_EXCLUDES: file };
}

function gradleVariables({ env, only, tree, helpers }: Setup): Environment {
  if (!tree.files.some((path) => /\.gradle(\.kts)?$/.test(path))) return {};
  const filters = only && [
    ...methodsOf(only, tree).map(([owner, method]) => `+${owner}.${method}`),
    ...classesLeftOut(only, tree).map((name) => `-${name}`),
  ];
  writeFileSync(join(helpers, 'jvm', 'filters.txt'), filters?.join('\n').replaceAll('/', '.') ?? '');
  return {
    // A daemon would outlive the run, and a task whose result is in the cache would not run.
    GRADLE_OPTS: joined(' ', env.GRADLE_OPTS, '-Dorg.gradle.daemon=false -Dorg.gradle.caching=false'),
    // No variable gives Gradle a script, and `./gradlew` is not looked up on PATH.
    BASH_ENV: join(helpers, 'jvm', 'gradle.sh'),
  };
}

export const jvm: Runner = { env: (setup) => ({ ...mavenVariables(setup), ...gradleVariables(setup) }) };
