import { mkdir, realpath } from 'node:fs/promises';
import { t } from '@vscode/l10n';
import { withCopy } from '../copies/copy';
import type { Copy } from '../copies/types';
import { messageOf } from '../util/errors';
import { compare, type Finding, type Pairing } from './compare';
import { hunksOf, MAX_HUNKS, untestedHunks } from './hunks';
import { changesOf, type Pairings, runPairings } from './pairings';
import { markFlaky } from './reruns';
import { resultOf, unknownResult } from './result';
import { ranTests } from './results';
import type { List, ProofResult, ProveOptions } from './types';

const RERUNS_BEFORE_ALARM = 2;

const isAlarm = ({ list }: Finding): boolean => list === 'broken' || list === 'weakened';

/** Reruns the tests that would raise an alarm, and moves those that give another result to `flaky`. */
async function confirm(findings: Finding[], pairings: Pairings, { onProgress }: ProveOptions): Promise<void> {
  const { runs, overrides, run, refresh } = pairings;
  // A test that has failed in two runs, and is now skipped or gone, was silenced whether it is flaky or not.
  const isSettled = ({ list, before, oldTests, after }: Finding): boolean =>
    list === 'weakened' &&
    runs.before !== runs.oldTests &&
    [before, oldTests].every(({ outcome }) => outcome === 'fail') &&
    after.outcome !== 'pass';
  const again = async (list: List, pairing: Pairing, times: number): Promise<void> => {
    const isOld = pairing === 'oldTests' || pairing === 'before';
    const suspects = findings
      .filter((finding) => finding.list === list)
      .map((finding) => ({ finding, test: isOld ? finding.oldTest : finding.test, outcome: finding[pairing].outcome }))
      // A failure to load is seldom flaky, so it is not worth a rerun.
      .filter(({ outcome }) => outcome !== 'error')
      .filter(({ finding }) => !isSettled(finding));
    if (suspects.length > 0) onProgress?.(t('Running some tests again, to see whether they are flaky'));
    const testFiles = [...new Set(runs[pairing].tests.filter(({ name }) => name).map(({ file }) => file))];
    await markFlaky(suspects, { run, overrides: overrides[pairing], testFiles, times });
  };
  await again('broken', 'after', RERUNS_BEFORE_ALARM);
  await again('weakened', 'oldTests', RERUNS_BEFORE_ALARM);
  // A test that looks fixed may be flaky too. It is rerun only after a proof of two runs, to keep the cost bounded.
  if (!refresh && new Set(Object.values(runs)).size === 2) await again('fixed', 'after', 1);
}

/** Why the findings make no verdict, if they do not. */
function reasonOf({ runs }: Pairings, findings: Finding[], { timeoutSeconds }: ProveOptions): string | undefined {
  const { before, after, oldTests } = runs;
  if (oldTests.exitCode === null) return t('The old tests did not finish within {0} seconds.', timeoutSeconds);
  const isUnexplained = (finding: Finding): boolean =>
    finding.list === 'failing' && finding.before.outcome === 'absent';
  if (before.exitCode === null && findings.some(isUnexplained)) {
    return t('The old tests did not finish within {0} seconds.', timeoutSeconds);
  }
  if (ranTests(after) || ((ranTests(before) || ranTests(oldTests)) && findings.some(isAlarm))) return undefined;
  const output = after.tests.find((test) => test.output)?.output ?? after.output;
  const reason = after.exitCode
    ? t('The suite ended with status {0}, and gave no result for any test.', after.exitCode)
    : t('The suite ran no tests, or none whose results can be read.');
  return `${reason}\n${output}`.trim();
}

async function proveIn(copy: Copy, options: ProveOptions): Promise<ProofResult> {
  const pairings = await runPairings(options, copy);
  const { runs, sources, sides, run } = pairings;
  let findings = compare(runs, sources);
  await confirm(findings, pairings, options);
  // The machine may have changed since the old results were cached, so the old tree runs again before any blame.
  if (pairings.refresh && findings.some(({ list }) => list === 'broken')) {
    const flaky = new Set(findings.filter(({ list }) => list === 'flaky').map(({ test }) => test.id));
    await pairings.refresh();
    findings = compare(runs, sources).map((each) => (flaky.has(each.test.id) ? { ...each, list: 'flaky' } : each));
  }
  const result = resultOf(findings, pairings, options.trees.root, reasonOf(pairings, findings, options));
  if (options.hunks && result.proof.verdict !== 'unknown') {
    const hunks = hunksOf(sides.code);
    const passing = findings.filter(({ list, after }) => list !== 'flaky' && after.outcome === 'pass');
    const tests = passing.map(({ test }) => test);
    result.proof.untested = await untestedHunks(hunks.slice(0, MAX_HUNKS), tests, run, options.onProgress);
    if (hunks.length > MAX_HUNKS) result.notes.push(t('Only {0} of {1} hunks were tried.', MAX_HUNKS, hunks.length));
  }
  return result;
}

/** Says which tests a change fixed, broke or weakened. Rejects only when the signal aborts. */
export async function prove(options: ProveOptions): Promise<ProofResult> {
  try {
    await mkdir(options.cacheFolder, { recursive: true });
    const cacheFolder = await realpath(options.cacheFolder);
    const copying = { ...options, cacheFolder, root: options.trees.root, changes: changesOf(options.trees) };
    return await withCopy(copying, (copy) => proveIn(copy, { ...options, cacheFolder }));
  } catch (error) {
    options.signal.throwIfAborted();
    return unknownResult(messageOf(error));
  }
}
