import { mkdir, realpath } from 'node:fs/promises';
import { t } from '@vscode/l10n';
import { withCopy } from '../copies/copy';
import type { Copy } from '../copies/types';
import { messageOf } from '../util/errors';
import { blindSpotsOf, doubtOfPackages, namesOf } from './blindSpots';
import type { Finding, Pairing } from './compare';
import { patienceAfter } from './hangs';
import { hunksOf, MAX_HUNKS, untestedHunks } from './hunks';
import { type Pairings, runPairings } from './pairings';
import { isTestPath, languageOf } from './paths';
import { markFlaky } from './reruns';
import { resultOf, unknownResult } from './result';
import type { Run } from './results';
import { changesOf } from './trees';
import type { List, ProofResult, ProveOptions, Untested } from './types';
import { doubtOf, findingsOf } from './verdict';

const RERUNS_BEFORE_ALARM = 2;

const isBroken = ({ list }: Finding): boolean => list === 'broken';

/** Reruns the tests that would raise an alarm, and moves those that give another result to `flaky`. */
async function confirm(findings: Finding[], pairings: Pairings, options: ProveOptions): Promise<void> {
  const { runs, overrides, sources, run, refresh } = pairings;
  const { onProgress, timeoutSeconds } = options;
  // A test that has failed in two runs, and is now skipped or gone, was silenced whether it is flaky or not.
  const isSettled = ({ list, before, oldTests, after }: Finding): boolean =>
    list === 'weakened' &&
    runs.before !== runs.oldTests &&
    [before, oldTests].every(({ outcome }) => outcome === 'fail') &&
    after.outcome !== 'pass';
  const again = async (list: List, pairing: Pairing, times: number): Promise<Run | undefined> => {
    // Each rerun of a hang would take as long as the first.
    if (runs[pairing].exitCode === null) return undefined;
    const isOld = pairing === 'oldTests' || pairing === 'before';
    const suspects = findings
      .filter((finding) => finding.list === list)
      .map((finding) => ({ finding, test: isOld ? finding.oldTest : finding.test, outcome: finding[pairing].outcome }))
      // A failure to load is seldom flaky, so it is not worth a rerun.
      .filter(({ outcome }) => outcome !== 'error')
      .filter(({ finding }) => !isSettled(finding));
    if (suspects.length > 0) onProgress?.(t('Running some tests again, to see whether they are flaky'));
    const testFiles = [...new Set(runs[pairing].tests.filter(({ name }) => name).map(({ file }) => file))];
    const patience = patienceAfter(runs[pairing], timeoutSeconds);
    return markFlaky(suspects, { run, overrides: overrides[pairing], testFiles, times, patience });
  };
  const rerun = await again('broken', 'after', RERUNS_BEFORE_ALARM);
  // A flaky test may have seemed to explain a status that fails without it too.
  if (rerun && !findings.some(isBroken)) {
    const listed = new Set(findings.map(({ test }) => test.id));
    const later = findingsOf({ ...runs, after: rerun }, sources);
    findings.push(...later.filter((each) => each.isPart && isBroken(each) && !listed.has(each.test.id)));
  }
  await again('weakened', 'oldTests', RERUNS_BEFORE_ALARM);
  // A test that looks fixed may be flaky too. It is rerun only after a proof of two runs, to keep the cost bounded.
  if (!refresh && new Set(Object.values(runs)).size === 2) await again('fixed', 'after', 1);
}

/** Hunks of code that can be taken out with no test failing. */
async function unnoticed(
  findings: readonly Finding[],
  pairings: Pairings,
  result: ProofResult,
  options: ProveOptions,
): Promise<Untested[]> {
  const named = new Set(result.proof.untested?.map(({ file }) => file));
  const hunks = hunksOf(pairings.sides.code.filter(({ path }) => !named.has(path)));
  const passing = findings.filter(({ list, after }) => list !== 'flaky' && after.outcome === 'pass');
  const how = { patience: patienceAfter(pairings.runs.after, options.timeoutSeconds) };
  if (hunks.length > MAX_HUNKS) result.notes.push(t('Only {0} of {1} hunks were tried.', MAX_HUNKS, hunks.length));
  const tests = passing.map(({ test }) => test);
  return untestedHunks(hunks.slice(0, MAX_HUNKS), tests, pairings.run, how, options.onProgress);
}

async function proveIn(copy: Copy, options: ProveOptions): Promise<ProofResult> {
  const pairings = await runPairings(options, copy);
  const { runs, sources } = pairings;
  let findings = findingsOf(runs, sources);
  const finish = async (): Promise<void> => {
    await pairings.cross?.();
    findings = findingsOf(runs, sources);
    // The machine may have changed since the old results were cached, so the old tree runs again before any blame.
    if (pairings.refresh && findings.some(isBroken)) {
      await pairings.refresh();
      findings = findingsOf(runs, sources);
    }
    await confirm(findings, pairings, options);
  };
  // Once both trees have run, a fault of our own must not cost the tests that are known to be broken.
  const fault = await finish().then(
    () => undefined,
    (error: unknown) => {
      options.signal.throwIfAborted();
      findings = findings.filter(isBroken);
      return { reason: messageOf(error), isInconclusive: true };
    },
  );
  const noResults = doubtOf(runs, findings, options.timeoutSeconds);
  const { unreached, doubt: blindSpot } = noResults ? { unreached: [] } : blindSpotsOf(pairings);
  const doubt = fault ?? doubtOfPackages(pairings, findings, options) ?? noResults ?? blindSpot;
  // The reason says all that there is to say of commands that give no result on either tree.
  if (noResults) findings = findings.filter(({ isPart, list }) => !isPart || list !== 'failing');
  const result = resultOf(findings, pairings, options.trees.root, doubt);

  const missed = unreached.filter(({ path, after }) => after && languageOf(path) && !isTestPath(path));
  if (missed.length > 0 && runs.after.exitCode !== null) {
    result.proof.untested = hunksOf(missed).map(({ without: _, ...place }) => ({ ...place, why: 'not run' }));
    if (result.proof.verdict !== 'unknown')
      result.notes.push(t('No suite reaches the changed files: {0}', namesOf(missed.map(({ path }) => path))));
  }
  if (options.hunks && result.proof.verdict !== 'unknown' && runs.after.exitCode !== null) {
    result.proof.untested = [
      ...(result.proof.untested ?? []),
      ...(await unnoticed(findings, pairings, result, options)),
    ];
  }
  return result;
}

/** Says which tests a change fixed, broke or weakened. Rejects only when the signal aborts. */
export async function prove(options: ProveOptions): Promise<ProofResult> {
  try {
    await mkdir(options.cacheFolder, { recursive: true });
    const cacheFolder = await realpath(options.cacheFolder);
    const { root, isCurrent } = options.trees;
    const copying = { ...options, cacheFolder, root, isCurrent, changes: changesOf(options.trees) };
    return await withCopy(copying, (copy) => proveIn(copy, { ...options, cacheFolder }));
  } catch (error) {
    options.signal.throwIfAborted();
    return unknownResult(messageOf(error), { isInconclusive: true });
  }
}
