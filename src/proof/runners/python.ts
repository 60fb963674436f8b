import { existsSync } from 'node:fs';
import { delimiter, join, posix } from 'node:path';
import { quoted } from '../../util/text';
import { isTestPath } from '../paths';
import { joined, type Runner, type Tree } from './runner';

/** tox drops every variable that it is not told to pass on. The second key is for its TOML configuration. */
const TOX_OVERRIDES = ['testenv', 'env_run_base'].flatMap((section) =>
  ['TICKMARK_*', 'PYTHONPATH', 'PYTEST_ADDOPTS'].map((name) => `${section}.pass_env+=${name}`),
);

/** The packages and modules that installing the project would copy, and that an ordinary install leaves out of date. */
function sourcesIn({ files }: Tree): string[] {
  const projects = files.filter((path) => /(^|\/)(pyproject\.toml|setup\.(py|cfg))$/.test(path) && !isTestPath(path));
  const folders = new Set(projects.flatMap((path) => ['.', 'src', 'lib'].map((at) => posix.join(path, '..', at))));
  return files
    .filter((path) => path.endsWith('.py') && !isTestPath(path))
    .map((path) => path.replace(/\/__init__\.py$/, ''))
    .filter((path) => folders.has(posix.dirname(path)));
}

function lacksEnvironment({ files }: Tree, seenAt: string): boolean {
  const locks = files.filter((path) => posix.basename(path) === 'uv.lock');
  return locks.length > 0 && !locks.some((path) => existsSync(join(seenAt, path, '..', '.venv')));
}

/** pytest and unittest. */
export const python: Runner = {
  env: ({ env, helpers, reports, kept, tree, seenAt }) => ({
    PYTHONPATH: joined(delimiter, join(helpers, 'python'), env.PYTHONPATH),
    TICKMARK_PYTHON_SOURCES: joined(delimiter, ...sourcesIn(tree).map((path) => join(seenAt, path))),
    // Compiled files stay in the copy, where each is removed when its source changes.
    PYTHONPYCACHEPREFIX: '',
    // The XML report is for a suite that sets PYTHONPATH itself, and so loses the plugin.
    PYTEST_ADDOPTS: joined(
      ' ',
      env.PYTEST_ADDOPTS,
      '--maxfail=0 --continue-on-collection-errors -o junit_family=xunit1',
      quoted(`--junitxml=${join(reports, 'pytest.xml')}`),
    ),
    TOX_OVERRIDE: joined(';', env.TOX_OVERRIDE, ...TOX_OVERRIDES),
    TOX_WORK_DIR: join(kept, 'tox'),
    // uv would point the user's editable install at the copy. Where there is none, it may make the copy its own.
    UV_NO_SYNC: env.UV_PROJECT_ENVIRONMENT || !lacksEnvironment(tree, seenAt) ? '1' : (env.UV_NO_SYNC ?? '0'),
  }),
};
