import assert from 'node:assert/strict';
import { unreachedPackages } from '../../../src/proof/packages';
import { testFilesReachedBy } from '../../../src/proof/testReach';

const treeOf = (files) => ({ files: Object.keys(files), read: (path) => files[path] ?? '' });

describe('the files of tests that a change to the tests reaches', () => {
  const files = {
    'pyproject.toml': '[tool.pytest.ini_options]\naddopts = "-p tests.plugin"',
    'tests/plugin.py': '',
    'tests/unnamed.py': '',
    'tests/factories.py': 'from tests import names',
    'tests/names.py': '',
    'tests/test_a.py': 'from tests.factories import user',
    'tests/test_b.py': 'open("golden/b.txt")',
    'tests/test_c.py': 'Path(here).glob("**/*.txt")',
    'tests/test_d.py': 'from tests.test_b import expected',
    'tests/golden/b.txt': '',
    'tests/db/conftest.py': '@pytest.fixture\ndef db(): ...',
    'tests/db/test_e.py': '',
    'tests/web/conftest.py': 'def pytest_collection_modifyitems(items): ...',
    'tests/web/test_f.py': '',
    '__tests__/g.test.js': '',
    '__tests__/__snapshots__/g.test.js.snap': '',
    '__mocks__/fs.js': '',
    '__tests__/l.test.js': 'g.test(1)',
    '__tests__/m.test.js': "import './l.test'",
    'testutil/fake.go': '',
    'app/app.go': 'import "m/testutil"',
    'app/h_test.go': '',
    'lone/i_test.go': 'func TestI(t *T) {}\nfunc shared() {}',
    'lone/j_test.go': 'func TestJ(t *T) { shared() }',
    'src/test/n_test.java': 'class N {}\nrecord Row() {}',
    'src/test/o_test.java': 'class O { Row row; }',
    'src/test/p_test.java': 'class P {}',
    'lone/k_test.go': 'func TestK(t *T) {}',
  };
  const testFiles = new Set(Object.keys(files).filter((path) => /test_|[._]test\.(js|go|java)$/.test(path)));
  for (const [changed, expected] of [
    ['tests/test_a.py', 'a'],
    ['tests/test_b.py', 'bd'],
    ['tests/names.py', 'a'],
    ['tests/golden/b.txt', 'bcd'],
    ['tests/db/conftest.py', 'e'],
    ['__tests__/__snapshots__/g.test.js.snap', 'g'],
    ['testutil/fake.go', 'h'],
    ['lone/i_test.go', 'ij'],
    ['src/test/n_test.java', 'no'],
    ['__tests__/l.test.js', 'lm'],
    // Only a file that lists a folder could load it.
    ['tests/slow/test_not_run.py', 'c'],
    ['tests/web/conftest.py'],
    ['tests/plugin.py'],
    ['tests/unnamed.py'],
    ['__mocks__/fs.js'],
    ['pyproject.toml'],
  ]) {
    it(`are ${expected ?? 'all'} for ${changed}`, () => {
      const reached = testFilesReachedBy([changed], testFiles, [treeOf(files)]);
      const letters = reached && [...reached].map((path) => /([a-z])([._]test)?\.\w+$/.exec(path)[1]);
      assert.equal(letters?.sort().join(''), expected);
    });
  }
});

describe('the packages that a change cannot reach', () => {
  const manifest = (name, more) => JSON.stringify({ name, scripts: { test: 'jest' }, ...more });
  const files = {
    'package.json': JSON.stringify({ workspaces: ['packages/*'] }),
    'packages/core/package.json': manifest('@x/core'),
    'packages/mid/package.json': manifest('@x/mid', { dependencies: { '@x/core': '*' } }),
    'packages/app/package.json': manifest('app', { dependencies: { '@x/mid': '*' } }),
    'packages/lone/package.json': manifest('lone'),
  };
  for (const [title, changed, more, expected] of [
    ['are those that do not depend on it', 'packages/mid/a.js', {}, ['core', 'lone']],
    ['leave out those that depend on it through another', 'packages/core/a.js', {}, ['lone']],
    [
      'leave out one that imports it by a path',
      'packages/app/a.js',
      { 'packages/lone/a.js': "'../app/a'" },
      ['core', 'mid'],
    ],
    [
      'leave out one that imports it by an alias',
      'packages/app/a.ts',
      { 'tsconfig.json': '{"paths": {"~ui/*": [\n"packages/app/src/*"]}}', 'packages/lone/a.ts': "import '~ui/a'" },
      ['core', 'mid'],
    ],
    [
      'leave out one whose test script builds',
      'packages/mid/a.js',
      { 'packages/core/package.json': manifest('@x/core', { scripts: { test: 'tsc -b && jest' } }) },
      ['lone'],
    ],
    ['are none for a file at the top', 'babel.config.js', {}, []],
    ['are none if code at the top names it', 'packages/app/a.js', { 'jest.setup.js': "require('app')" }, []],
  ]) {
    it(title, () => {
      const found = unreachedPackages([{ path: changed }], treeOf({ ...files, ...more }));
      assert.deepEqual(
        found,
        expected.map((name) => `packages/${name}`),
      );
    });
  }
});
