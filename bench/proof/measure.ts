// Proves a project's cases through the built command line, as a user would, and times them against plain runs.
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { projectRoot } from '../../scripts/programs';
import { layOut } from './changes';
import { timedRun } from './project';

const LISTS = ['fixed', 'broken', 'weakened', 'removed', 'idle', 'failing', 'flaky'];
/** A proof that takes longer than this is stopped, and counts as `unknown`. */
const LIMIT_SECONDS = 300;

/** Empties every `proof/results` below this folder, without walking through the copies of the project beside it. */
function forgetResults(folder) {
  for (const entry of readdirSync(folder, { withFileTypes: true }).filter((each) => each.isDirectory())) {
    const path = join(folder, entry.name);
    if (entry.name === 'proof') rmSync(join(path, 'results'), { recursive: true, force: true });
    else forgetResults(path);
  }
}

function parsed(line) {
  try {
    return [JSON.parse(line)];
  } catch {
    return [];
  }
}

async function prove({ root, env, setup }, base, { home, log }) {
  const suite = setup.needsSuite ? ['--suite', setup.test] : [];
  const command = [
    process.execPath,
    join(projectRoot, 'bin/tickmark.js'),
    'prove',
    '--base',
    base,
    '--json',
    '--details',
    ...suite,
  ];
  const run = await timedRun(command, { cwd: root, env: { ...env, TICKMARK_HOME: home }, log, limit: LIMIT_SECONDS });
  const output = readFileSync(log, 'utf8');
  const values = output.split('\n').flatMap(parsed);
  const proof = values.findLast((value) => value?.verdict);
  const { seconds, testsRun, testCount, strength } = values.findLast((value) => value?.type === 'proved') ?? {};
  if (!proof) return { ...run, verdict: 'unknown', reason: `The command gave no verdict. ${output.slice(-300)}` };
  return {
    ...run,
    verdict: proof.verdict,
    reason: proof.reason,
    lists: Object.fromEntries(LISTS.map((list) => [list, proof[list].length])),
    untested: proof.untested,
    proofSeconds: seconds,
    testsRun,
    testCount,
    strength,
  };
}

/**
 * Returns a function that measures one case. A plain run is timed before the first case of a sitting, and before
 * each case that is proved twice.
 */
export function measurer(project, { folder, strength }) {
  const home = join(folder, project.name.replace('/', '+'));
  let plain;
  return async (each, { isRepeated }) => {
    const isFirst = !existsSync(home);
    mkdirSync(home, { recursive: true });
    writeFileSync(join(home, 'settings.json'), JSON.stringify({ 'tickmark.proof.strength': strength }));
    if (!plain || isRepeated) {
      // The untimed run fills the compiler's cache, if the work folder is new.
      project.checkOut(each.commit);
      if (!existsSync(join(project.folder, 'plain.log'))) await project.plainRun();
      plain = await project.plainRun();
      if (plain.status !== 0) throw new Error(`The suite fails on ${each.commit}. See ${project.folder}/plain.log.`);
    }
    const base = layOut(project, each);
    const logOf = (state) => `${home}.${each.commit}.${each.kind}.${state}.log`;
    forgetResults(home);
    const fresh = await prove(project, base, { home, log: logOf('fresh') });
    const known = isRepeated ? await prove(project, base, { home, log: logOf('known') }) : undefined;
    const suite = project.setup.needsSuite ? project.setup.test : undefined;
    return { ...each, suite, strength, isFirst, plainSeconds: plain.seconds, fresh, known };
  };
}
