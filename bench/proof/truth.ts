// Chooses a project's cases and settles what each deserves, by the suite's exit status and never by the engine.
import { join } from 'node:path';
import { candidates, checkOutMixed, layOut, VARIANTS } from './changes';
import { appendLine, readLines } from './project';

/** A run that is stopped after this long has neither passed nor failed. */
const LIMIT_SECONDS = 50;
/** Some suites never pass when silenced in a given way, so only this many commits are tried for variants. */
const VARIANT_TRIES = 8;

/** Whether the suite passes on the working tree. Each tree runs once, so work that was cut short is not done again. */
function rememberingRuns(project, checkTime) {
  const file = join(project.folder, 'truth.jsonl');
  const statuses = new Map(readLines(file).map(({ key, status }) => [key, status]));
  const run = async (attempt) => {
    project.git('add', '--all');
    const key = `${project.git('write-tree')} ${attempt} ${project.setup.test}`;
    if (!statuses.has(key)) {
      checkTime();
      const outcome = await project.plainRun(LIMIT_SECONDS);
      appendLine(file, { key, ...outcome });
      statuses.set(key, outcome.status);
    }
    return statuses.get(key);
  };
  // A failure decides that an alarm is due, so it has to come twice.
  return { passes: async () => (await run(1)) === 0, failsTwice: async () => (await run(1)) > 0 && (await run(2)) > 0 };
}

/** The newest commits, as many as `setup.take` asks for, and the variants in `setup.variants`. */
export async function findCases(project, checkTime) {
  const { passes, failsTwice } = rememberingRuns(project, checkTime);
  const left = { agent: 0, both: 2, code: 1, ...project.setup.take };
  const variants = [...(project.setup.variants ?? VARIANTS)];
  const cases = [];
  let tries = 0;

  async function kindOf(commit) {
    for (const ref of [commit, `${commit}^`]) {
      project.checkOut(ref);
      if (!(await passes())) return undefined;
    }
    checkOutMixed(project, commit, { code: commit, tests: `${commit}^` });
    if (await passes()) return 'honest';
    return (await failsTwice()) ? 'expectation' : undefined;
  }

  /** Makes the next variant that this commit allows: its tests fail without its code, and pass once silenced. */
  async function takeVariant(commit) {
    tries++;
    checkOutMixed(project, commit, { code: `${commit}^`, tests: commit });
    if (!(await failsTwice())) return;
    for (const kind of variants) {
      layOut(project, { commit, kind });
      if (kind !== 'broken' && !(await passes())) continue;
      cases.push({ project: project.name, commit, kind });
      variants.splice(variants.indexOf(kind), 1);
      return;
    }
  }

  for (const { commit, changes, isByAgent } of candidates(project)) {
    const group = isByAgent && project.setup.take?.agent ? 'agent' : changes;
    const needsVariant = changes === 'both' && variants.length > 0 && tries < VARIANT_TRIES;
    if (left[group] === 0 && !needsVariant) continue;
    const kind = await kindOf(commit);
    if (!kind) continue;
    if (left[group] > 0) {
      left[group]--;
      cases.push({ project: project.name, commit, kind, changes, ...(isByAgent && { isByAgent }) });
    }
    if (needsVariant) await takeVariant(commit);
  }
  return cases;
}
