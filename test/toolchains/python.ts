import { join } from 'node:path';
import { getNodeRunners } from '../../scripts/runners';
import { getDjango, getPoetry, getTox, getUv, getXdist } from './tools';
import { commonJs, djangoApp, each, inFolder, json, pytest, pythonCode } from './units';

const IGNORED = { '.gitignore': '.venv\n.tox\n__pycache__\n*.egg-info\nnode_modules\n' };
const pyproject = (name, more = '') =>
  `[project]\nname = "${name}"\nversion = "1.0"\ndescription = "Sums"\nrequires-python = ">=3.10"\n${more}\n[build-system]\nrequires = ["flit_core"]\nbuild-backend = "flit_core.buildapi"\n`;
const WITH_PYTEST = '\n[dependency-groups]\ndev = ["pytest"]\n';

/** The package lies in `src`, so tests find it only where it is installed. */
const sources = (units, name = 'calc') => ({
  ...IGNORED,
  [`src/${name}/__init__.py`]: '',
  ...each(units, (unit) => ({
    [`src/${name}/${unit.name}.py`]: pythonCode(unit),
    [`tests/test_${unit.name}.py`]: pytest(unit, name),
  })),
});
const project =
  (more) =>
  (...units) => ({ 'pyproject.toml': pyproject('calc', WITH_PYTEST), ...sources(units), ...more });

const django =
  (more) =>
  (...units) => ({
    ...IGNORED,
    'manage.py':
      "import os, sys\nfrom django.core.management import execute_from_command_line\nif __name__ == '__main__':\n os.environ['DJANGO_SETTINGS_MODULE'] = 'settings'\n execute_from_command_line(sys.argv)\n",
    'settings.py':
      "SECRET_KEY = 'x'\nINSTALLED_APPS = ['one', 'two']\nDATABASES = {'default': {'ENGINE': 'django.db.backends.sqlite3', 'NAME': ':memory:'}}\n",
    ...each(units, djangoApp),
    ...more,
  });

const poetry = {
  tools: [getPoetry],
  install: 'poetry install',
  variables: (home) => ({ POETRY_VIRTUALENVS_PATH: join(home, 'environments'), POETRY_KEYRING_ENABLED: 'false' }),
};

export const PYTHON = {
  uv: { suite: '.venv/bin/python -m pytest', tools: [getUv], install: 'uv sync', files: project() },
  'uv before its first sync': {
    suite: 'uv run python -m pytest',
    tools: [getUv],
    install: 'uv lock',
    files: project(),
  },
  'uv behind make': {
    suite: 'make test',
    tools: [getUv],
    install: 'uv sync',
    files: project({ Makefile: 'test:\n\tuv run pytest -x\n' }),
  },
  'a workspace of uv': {
    suite:
      '(cd packages/one && ../../.venv/bin/python -m pytest); (cd packages/two && ../../.venv/bin/python -m pytest)',
    tools: [getUv],
    install: 'uv sync --all-packages',
    files: (...units) => ({
      ...IGNORED,
      'pyproject.toml': `[tool.uv.workspace]\nmembers = ["packages/*"]\n${WITH_PYTEST}`,
      ...each(units, (unit) =>
        inFolder(`packages/${unit.name}`, {
          'pyproject.toml': pyproject(`calc_${unit.name}`),
          ...sources([unit], `calc_${unit.name}`),
        }),
      ),
    }),
  },
  'Poetry with its environment outside the project': {
    ...poetry,
    suite: 'poetry run python -m pytest',
    files: project(),
  },
  'Poetry behind make': {
    ...poetry,
    suite: 'make test',
    files: project({ Makefile: 'test:\n\tpoetry install\n\tpoetry run pytest\n' }),
  },
  tox: {
    suite: 'tox -e py',
    tools: [getTox],
    install: 'tox -e py --notest',
    files: project({
      'tox.ini':
        '[testenv]\npackage = wheel\nwheel_build_env = .pkg\npass_env = RUNS\ndeps = pytest\ncommands = pytest\n',
    }),
  },
  Django: { suite: 'python3 manage.py test', tools: [getDjango], files: django() },
  'Django with --parallel': {
    suite: 'make test',
    tools: [getDjango],
    files: django({ Makefile: 'test:\n\tpython3 manage.py test --parallel 2 --failfast\n' }),
  },
  'pytest-xdist': {
    suite: 'python3 -m pytest',
    tools: [getXdist],
    files: project({ 'pytest.ini': '[pytest]\naddopts = -n 2 -x\npythonpath = src\n' }),
  },
  'api/ in Python and web/ in JavaScript': {
    suite: '(cd api && .venv/bin/python -m pytest); (cd web && npm test)',
    tools: [getUv],
    modules: getNodeRunners,
    install: 'mv node_modules web; (cd api; uv sync)',
    files: (one, two) => ({
      ...IGNORED,
      ...inFolder('api', project()(one)),
      ...inFolder('web', { 'package.json': json({ scripts: { test: 'jest' } }), ...commonJs(two) }),
    }),
  },
};
