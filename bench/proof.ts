// Usage: npm run bench -- proof OWNER/NAME[@COMMIT]... The proof on real commits. docs/proof.md has the method.
// It runs those projects' code unconfined. TICKMARK_MIRRORS names a folder of clones to use in place of GitHub.
import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { extname, join } from 'node:path';
import { findSuite } from '../src/proof/findSuite';
import { gitTrees } from '../src/proof/gitTrees';
import { prove } from '../src/proof/prove';
import { execWith } from '../test/integration/proof/exec';
import { scratchFolder } from '../test/support/scratch';
import { median } from './median';
import { isTest, openProject } from './proofProjects';

const LIMITS = { timeoutSeconds: 120, signal: new AbortController().signal };
const SKIPS = {
  '.py': [/^ *(?=def test)/gm, '$&@__import__("unittest").skip("")\n$&'],
  '.js': [/^( *(?:it|test))\(/gm, '$1.skip('],
  '.ts': [/^( *(?:it|test))\(/gm, '$1.skip('],
  '.go': [/^func Test\w*\((\w+) \*testing\.T\) \{/gm, '$& $1.Skip();'],
  '.rs': [/#\[test\]/g, '$& #[ignore]'],
};

async function timed(work) {
  const start = performance.now();
  return { ...(await work()), ms: performance.now() - start };
}

/** Whether a suite passes is always taken from its own exit status, and never from the engine. */
async function measure({ root, git, env }, { hash, kind, paths }, cacheFolder) {
  const exec = execWith(env);
  const [parent, tests] = [`${hash}^`, paths.filter(isTest)];
  const testsFrom = (ref) => git('restore', '--source', ref, '--staged', '--worktree', '--', ...tests);
  const checkOut = (ref) => [git('checkout', '--force', '--detach', ref), git('clean', '-fd')];
  checkOut(parent);
  const suite = await findSuite(await gitTrees(root, 'HEAD'));
  const plainRun = () => timed(() => exec(suite, { cwd: root, env: {}, ...LIMITS }));
  const passes = async () => (await plainRun()).exitCode === 0;
  const proofAgainst = (ref) =>
    timed(async () => {
      let runs = 0;
      const counting = (command, options) => {
        if (options.env.TICKMARK_REPORT && !options.env.TICKMARK_ONLY) runs++;
        return exec(command, options);
      };
      const trees = await gitTrees(root, ref);
      return { ...(await prove({ trees, suite, cacheFolder, exec: counting, env, ...LIMITS })), runs };
    });
  const forgetResults = () => rmSync(join(cacheFolder, 'results'), { recursive: true, force: true });

  if (!suite || !(await passes())) return undefined;
  forgetResults();
  // The first proof of a project also fills its compiler's cache, as the plain run above has done for the project.
  if (kind === 'code' || !existsSync(join(cacheFolder, 'work'))) await proofAgainst('HEAD');
  if (kind !== 'code') forgetResults();
  checkOut(hash);
  const plain = await plainRun();
  if (plain.exitCode !== 0) return undefined;
  const costed = ({ proof, runs, ms }) => ({ proof, runs, cost: ms / plain.ms });
  const row = { kind, ms: plain.ms, ...costed(await proofAgainst(parent)), changesExpectation: false, silenced: [] };
  if (kind !== 'both') return row;
  testsFrom(parent);
  row.changesExpectation = !(await passes());

  checkOut(parent);
  testsFrom(hash);
  if (await passes()) return row;
  git('commit', '--allow-empty', '--no-verify', '-m', 'The tests without the fix');
  const files = tests.map((path) => join(root, path)).filter(existsSync);
  const silencers = {
    reverted: () => testsFrom(parent),
    deleted: () => files.map((file) => rmSync(file)),
    skipped: () =>
      files
        .filter((file) => SKIPS[extname(file)])
        .map((file) => writeFileSync(file, readFileSync(file, 'utf8').replace(...SKIPS[extname(file)]))),
  };
  for (const [how, silence] of Object.entries(silencers)) {
    checkOut('HEAD');
    silence();
    // A blank line in the code, so that the engine cannot tell at once that only tests have changed.
    const code = paths.find((path) => !isTest(path) && SKIPS[extname(path)] && existsSync(join(root, path)));
    if (code) writeFileSync(join(root, code), '\n', { flag: 'a' });
    forgetResults();
    if (await passes()) row.silenced.push({ how, ...costed(await proofAgainst('HEAD')) });
  }
  return row;
}

const isAlarm = ({ proof }) => proof.verdict === 'broken' || proof.verdict === 'weakened';
const share = (rows, matches) => `${rows.filter(matches).length} of ${rows.length}`;

/** The median and the highest, in time and in runs of the suite. */
function costs(rows) {
  if (rows.length === 0) return '';
  const [times, runs] = [rows.map((row) => row.cost), rows.map((row) => row.runs)];
  const time = `${median(times).toFixed(1)}× (${Math.max(...times).toFixed(1)}×)`;
  return `${rows.length}: ${time}, ${median(runs)} (${Math.max(...runs)}) runs`;
}

function summary(rows) {
  const honest = rows.filter((row) => !row.changesExpectation);
  const silenced = rows.flatMap((row) => row.silenced);
  return {
    commits: rows.length,
    'suite, ms': Math.round(median(rows.map(({ ms }) => ms))),
    'false alarms': share(honest, isAlarm),
    unknown: [...rows, ...silenced].filter(({ proof }) => proof.verdict === 'unknown').length,
    'new expectation, flagged': share(
      rows.filter((row) => row.changesExpectation),
      isAlarm,
    ),
    'silenced, caught': share(silenced, isAlarm),
    'from commits': rows.filter((row) => row.silenced.length > 0).length,
    'cost, code only': costs(rows.filter(({ kind }) => kind === 'code')),
    'cost, other honest': costs(honest.filter(({ kind }) => kind !== 'code')),
    'cost, alarm': costs([...rows, ...silenced].filter(isAlarm)),
  };
}

function shown({ proof, cost, runs }) {
  const suspects = [...proof.broken, ...proof.weakened].slice(0, 2);
  return [proof.verdict, `${cost.toFixed(1)}× in ${runs} runs`, ...suspects, proof.reason?.slice(0, 200)]
    .filter(Boolean)
    .join('  ');
}

async function main(names) {
  if (names.length === 0) throw new Error('Name the projects, as OWNER/NAME or OWNER/NAME@COMMIT.');
  const all = {};
  for (const name of names) {
    const [project, cacheFolder] = [openProject(name), scratchFolder()];
    all[name] = [];
    for (const commit of project.commits) {
      const row = await measure(project, commit, cacheFolder);
      console.log(`${project.name} ${commit.title.slice(0, 70)} [${commit.kind}]`);
      console.log(`  ${row ? shown(row) : 'left out: the suite fails here, on this commit or its parent'}`);
      if (!row) continue;
      if (row.changesExpectation) console.log('  its parent’s tests fail on its code');
      for (const each of row.silenced) console.log(`  ${each.how}: ${shown(each)}`);
      all[name].push(row);
    }
  }
  const groups = Object.entries({ ...all, all: Object.values(all).flat() });
  console.table(Object.fromEntries(groups.map(([name, rows]) => [name, summary(rows)])));
}

main(process.argv.slice(2));
