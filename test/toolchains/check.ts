import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { installerVariables } from '../../scripts/install';
import { getBubblewrap } from '../../scripts/runners';
import { findSuite } from '../../src/proof/findSuite';
import { gitTrees } from '../../src/proof/gitTrees';
import { assertProof, proofOf } from '../integration/proof/support';
import { scratchFolder, writeFiles } from '../support/scratch';

/**
 * A layout places two units, each with functions that return a number, and tests that expect 1 of them. The test that
 * always fails comes first, where it would hide the others from a runner that stops.
 */
function unitsOf({ a = 0, b = 1, e = 1, isSilenced = false, more = [] } = {}) {
  return [
    {
      name: 'one',
      code: { a, c: 0, counted: 1 },
      tests: [
        ['always', 'c'],
        ['mended', 'a'],
        ['same', 'counted'],
      ],
    },
    { name: 'two', code: { b, e }, tests: [['harmed', 'b'], ['silenced', 'e', isSilenced], ...more] },
  ];
}

const CHANGES = [
  [{ a: 1, more: [['useless', 'b']] }, 'proven', { fixed: ['mended'], idle: ['useless'], failing: ['always'] }, 3],
  [
    { b: 2, e: 2, isSilenced: true },
    'broken',
    { broken: ['harmed'], weakened: ['silenced'], failing: ['always', 'mended'] },
    1,
  ],
];

// An activated environment would be taken for each project's, and Poetry would install into it.
for (const name of ['VIRTUAL_ENV', 'CONDA_PREFIX', 'CONDA_DEFAULT_ENV'])
  for (const variables of [process.env, installerVariables]) delete variables[name];

/** The new tree, the old one, and a crossed one that confirms an alarm. The other runs are narrowed. */
const MOST_WHOLE_RUNS = 3;

/**
 * Commits the layout, lets `install` prepare it as its user would, and proves a fix and then a break with a silenced
 * test. `warm` runs the suite in the project before each proof, which fills the tool's caches and build folders.
 */
export async function check({ suite, tools = [], modules, files, variables, install, warm, narrows = true }) {
  const [home, cacheFolder] = [scratchFolder(), join(scratchFolder(), "the user's cache")];
  const path = [...tools, ...(process.env.BUBBLEWRAP ? [getBubblewrap] : [])].map((get) => get());
  const own = { ...installerVariables, RUNS: join(home, 'runs'), ...variables?.(home) };
  const env = { ...own, PATH: [...path, process.env.PATH].join(delimiter) };
  const old = files(...unitsOf());
  const root = scratchFolder(old);
  const sh = (script) => spawnSync('bash', ['-ec', script], { cwd: root, env, encoding: 'utf8', timeout: 300_000 });
  if (modules) symlinkSync(modules(), join(root, 'node_modules'));
  const commit = 'git add -A; git -c user.name=Test -c user.email=test@example.com commit -qm Start';
  const prepared = sh(`git init -q; ${install ?? ':'}; ${commit}`);
  assert.equal(prepared.status, 0, prepared.stdout + prepared.stderr);

  let written = old;
  for (const [change, verdict, lists, unchanged] of CHANGES) {
    const now = files(...unitsOf(change));
    writeFiles(root, Object.fromEntries(Object.entries(now).filter(([name, text]) => text !== written[name])));
    const gone = Object.keys(written).filter((name) => !(name in now));
    sh(`rm -f ${gone.join(' ')}`);
    written = now;
    assert.equal(await findSuite(await gitTrees(root, 'HEAD'), env), suite);
    if (warm) sh(suite);
    writeFileSync(own.RUNS, '');
    const options = { suite, path, variables: own, cacheFolder, timeoutSeconds: 300 };
    const result = await proofOf(await gitTrees(root, 'HEAD'), options);
    assertProof(result, verdict, lists);
    assert.equal(result.unchanged, unchanged);
    const runs = readFileSync(own.RUNS, 'utf8').length;
    if (narrows && verdict === 'broken')
      assert.ok(runs > 0 && runs <= MOST_WHOLE_RUNS, `A test that nothing reaches ran ${runs} times: ${result.steps}`);
    for (const name of [...(lists.broken ?? []), ...(lists.fixed ?? [])]) {
      const test = result.tests.find((each) => each.label.includes(name));
      assert.ok(existsSync(test.file), JSON.stringify(test));
      assert.match(`${test.file} ${readFileSync(test.file, 'utf8').split('\n')[test.line - 1]}`, new RegExp(name));
      if (lists.broken) assert.match(test.after.output, /2/);
    }
  }
}
