import { resolve } from 'node:path';
import { t } from '@vscode/l10n';
import { oneLine } from '../util/text';
import { namesOf } from './blindSpots';
import type { Finding } from './compare';
import { replacingPackages } from './dependencies';
import type { Pairings } from './pairings';
import { WHOLE_SUITE } from './results';
import { lineOf } from './sources';
import { LISTS, type List, type ProofResult, type Sighting, type TestDetails, verdictOf } from './types';
import type { Doubt } from './verdict';

/** A result is stored with its conversation, so only the first tests of each list keep their details. */
const MAX_LISTED = 300;
const MAX_WITH_OUTPUT = 30;
const MAX_FILES = 10;
const MAX_LABEL_CHARS = 300;

const emptyLists = (): Record<List, string[]> => ({
  fixed: [],
  broken: [],
  weakened: [],
  removed: [],
  idle: [],
  failing: [],
  flaky: [],
});

export function unknownResult(reason: string, { isInconclusive = false } = {}): ProofResult {
  const proof = { verdict: 'unknown', reason, ...emptyLists() } as const;
  return { proof, unchanged: 0, notes: [], tests: [], ...(isInconclusive && { isInconclusive }) };
}

function notesOn(findings: readonly Finding[], { runs, sides, changes }: Pairings): string[] {
  const notes: string[] = [];
  const count = (matches: (finding: Finding) => boolean, words: (count: number) => string): void => {
    const { length } = findings.filter(matches);
    if (length > 0) notes.push(words(length));
  };
  if (sides.entangled.length > 0) {
    const names = namesOf(sides.entangled);
    notes.push(t('Tests could not be told from code in these files, so an edited test may count as fixed: {0}', names));
  }
  count(
    ({ list }) => list === 'unjudged',
    (n) => t('Tests that pass now, but whose old form could not be loaded on the new code: {0}', n),
  );
  count(
    ({ list, oldCode }) => list === 'fixed' && oldCode.outcome === 'error',
    (n) => t('Tests that count as fixed because they do not load on the old code: {0}', n),
  );
  count(
    ({ list, before }) => list === 'failing' && before.outcome === 'absent',
    (n) => t('Failing tests that the suite did not reach before the change: {0}', n),
  );
  if (runs.after.exitCode === null) notes.push(t('The suite did not finish, so some tests had no turn.'));
  else if ([runs.before, runs.oldCode].some(({ exitCode }) => exitCode === null)) {
    notes.push(t('The tests did not finish on the old code, so some that were fixed may be missing.'));
  }
  if (replacingPackages(changes).length > 0) {
    notes.push(t('The old code ran with the packages that are installed now.'));
  }
  return notes;
}

function labelOf({ test, isPart }: Finding): string {
  const named = isPart && test.id === WHOLE_SUITE ? test.name : test.id;
  const unnamed = test.isUnfinished
    ? test.file
    : t('{0} (does not load)', test.file.replace(/^\.$/, './') || t('The suite'));
  return oneLine(test.name ? named : unnamed, MAX_LABEL_CHARS);
}

function detailsOf(finding: Finding, list: List, index: number, pairings: Pairings, root: string): TestDetails {
  const { test, oldTest } = finding;
  const shown = (sighting: Sighting): Sighting => (index < MAX_WITH_OUTPUT ? sighting : { outcome: sighting.outcome });
  const changed = pairings.sides.tests.map(({ path }) => path);
  const isOwn = (path: string): number => Number(path === test.file || path === oldTest.file);
  const changedFiles = (changed.length > 0 ? changed : [test.file])
    .sort((a, b) => isOwn(b) - isOwn(a))
    .slice(0, index < MAX_WITH_OUTPUT ? MAX_FILES : 1);
  const { parts, output } = pairings.runs.after;
  // The output of its command is all that there is to show for a test that has stopped running.
  const hasStopped = list === 'broken' && finding.after.outcome === 'absent';
  return {
    list,
    label: labelOf(finding),
    file: test.file ? resolve(root, test.file) : undefined,
    line: finding.isPart ? undefined : lineOf(test, pairings.newTree.read(test.file)),
    before: shown(
      list === 'idle' || (list === 'fixed' && finding.before.outcome !== 'fail') ? finding.oldCode : finding.before,
    ),
    after: shown(
      hasStopped
        ? { outcome: 'absent', output: parts.find(({ id }) => id === test.part)?.output ?? output }
        : finding.after,
    ),
    ...(list === 'weakened' && {
      oldForm: shown(finding.oldTests),
      changedFiles: changedFiles.map((path) => resolve(root, path)),
    }),
  };
}

export function resultOf(findings: readonly Finding[], pairings: Pairings, root: string, doubt?: Doubt): ProofResult {
  const lists = emptyLists();
  const detailed = LISTS.flatMap((list) => {
    // A failed command or a hang comes first, since it is often why the others are listed.
    const rank = ({ isPart, test }: Finding): number => Number(!isPart && !test.isUnfinished);
    const own = findings
      .filter((finding) => finding.list === list)
      .sort((a, b) => rank(a) - rank(b) || a.test.file.localeCompare(b.test.file));
    lists[list] = own.map(labelOf);
    return own.slice(0, MAX_LISTED).map((finding) => ({ finding, list }));
  });
  const tests = detailed.map(({ finding, list }, index) => detailsOf(finding, list, index, pairings, root));
  const verdict = verdictOf({ ...lists, reason: doubt?.reason });
  return {
    proof: { verdict, ...(verdict === 'unknown' && { reason: doubt?.reason }), ...lists },
    ...(verdict === 'unknown' && doubt?.isInconclusive && { isInconclusive: true }),
    unchanged: findings.filter(({ list }) => list === 'unchanged' || list === 'unjudged').length,
    notes: notesOn(findings, pairings),
    tests,
  };
}
