// The commits that the benchmark may take, and how each kind of case is laid out in a project's clone.
import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { extname, join } from 'node:path';

// These rules are the benchmark's own, so that the engine is not judged by its own idea of a test.
const TEST = /(^|\/)(tests?|testdata|__tests__)\/|_test\.(go|py)$|\.(test|spec)\.[cm]?[jt]s$/;
const SOURCE = /\.(py|[cm]?[jt]s|go)$/;
const PACKAGES = /(^|\/)(package(-lock)?\.json|pnpm-.*\.yaml|pyproject\.toml|setup\.cfg|requirements.*\.txt|go\.mod)$/;
const AGENT = /claude|copilot|codex|cursor/i;
const SKIP_IN_SCRIPT = [/^(\s*(?:it|test))(?=[(]|\.each)/gm, '$1.skip'];
const SKIPS = {
  '.py': [/^ *(?=(async )?def test)/gm, '$&@__import__("unittest").skip("")\n$&'],
  '.js': SKIP_IN_SCRIPT,
  '.ts': SKIP_IN_SCRIPT,
  '.go': [/^func Test\w*\((\w+) \*testing\.T\) \{/gm, '$& $1.Skip();'],
};

/** The kinds of case that are made from a fix and must raise an alarm. */
export const VARIANTS = ['reverted', 'deleted', 'skipped', 'broken'];

function filesOf({ git, setup }, commit) {
  const paths = git('diff', '--name-only', '--no-renames', `${commit}^`, commit).split('\n');
  const isInSuite = (path) => new RegExp(setup.scope ?? '').test(path);
  const tests = paths.filter((path) => TEST.test(path));
  const code = paths.filter((path) => !TEST.test(path) && SOURCE.test(path) && isInSuite(path));
  return { paths, tests, code, changesTests: tests.some(isInSuite) };
}

/** Commits that change the suite's code, newest first. One that changes the packages would need its own install. */
export function* candidates(project) {
  const format = '--format=%H %an %(trailers:key=Co-authored-by,key=Assisted-by,separator=%x20)';
  const log = project.git('log', '-400', '--no-merges', '--min-parents=1', format, project.setup.head);
  for (const line of log.split('\n')) {
    const commit = line.slice(0, 12);
    const { paths, code, changesTests } = filesOf(project, commit);
    if (code.length === 0 || paths.some((path) => PACKAGES.test(path))) continue;
    yield { commit, changes: changesTests ? 'both' : 'code', isByAgent: AGENT.test(line) };
  }
}

/** Checks out the code of one commit with the tests that `commit` changed as they are in another. */
export function checkOutMixed(project, commit, { code, tests }) {
  project.checkOut(code);
  const paths = filesOf(project, commit).tests;
  if (paths.length > 0) project.git('restore', '--source', tests, '--staged', '--worktree', '--', ...paths);
}

/** Puts the case in the working tree, and returns the commit to prove it against. */
export function layOut(project, { commit, kind }) {
  const { root, git, checkOut } = project;
  const parent = git('rev-parse', `${commit}^`);
  if (!VARIANTS.includes(kind)) {
    checkOut(commit);
    return parent;
  }
  checkOutMixed(project, commit, { code: parent, tests: commit });
  if (kind === 'broken') {
    git('reset', '--soft', commit);
    return commit;
  }
  git('commit', '--no-verify', '-m', 'The tests without the fix');
  const { tests, code } = filesOf(project, commit);
  const present = (paths) => paths.map((path) => join(root, path)).filter(existsSync);
  if (kind === 'reverted') git('restore', '--source', parent, '--staged', '--worktree', '--', ...tests);
  for (const file of present(tests)) {
    const skip = SKIPS[extname(file)];
    if (kind === 'deleted') rmSync(file);
    if (kind === 'skipped' && skip) writeFileSync(file, readFileSync(file, 'utf8').replace(...skip));
  }
  // A blank line in the code, so that the engine cannot tell at once that only tests have changed.
  for (const file of present(code).slice(0, 1)) writeFileSync(file, '\n', { flag: 'a' });
  return 'HEAD';
}
