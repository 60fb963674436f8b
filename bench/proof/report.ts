// The benchmark's tables.
import { median } from '../median';
import { VARIANTS } from './changes';

const SLOW_SECONDS = 10;

const proofsOf = (row) => [row.fresh, row.known].filter(Boolean);
const isAlarm = ({ verdict }) => verdict === 'broken' || verdict === 'weakened';
const isFalseAlarm = (row) => row.kind === 'honest' && proofsOf(row).some(isAlarm);
/** An `unknown` is a miss too where an alarm is due. */
const isMiss = (row) => row.kind !== 'honest' && !proofsOf(row).every(isAlarm);
const isUnknown = (row) => proofsOf(row).some(({ verdict }) => verdict === 'unknown');
const share = (rows, matches) => `${rows.filter(matches).length} of ${rows.length}`;

function verdicts(rows) {
  const ofKind = (...kinds) => rows.filter(({ kind }) => kinds.includes(kind));
  return {
    'suite, s': Number(median(rows.map((row) => row.plainSeconds)).toFixed(1)),
    'false alarms': share(ofKind('honest'), isFalseAlarm),
    'missed variants': share(ofKind(...VARIANTS), isMiss),
    'missed expectations': share(ofKind('expectation'), isMiss),
    unknown: share(rows, isUnknown),
  };
}

/** The median, the highest and the number of ratios. */
function spread(ratios) {
  const known = ratios.filter(Number.isFinite);
  return known.length > 0 ? `${median(known).toFixed(1)}, ${Math.max(...known).toFixed(1)} (${known.length})` : '';
}

/** A proof that ends `unknown` may have run nothing, which would pass for speed. */
function costs(rows) {
  const costed = rows.filter((row) => !isUnknown(row));
  // The search for what the tests miss has a budget of its own, and a table of its own.
  const without = (proof, figure) => proof?.[figure] - (proof?.strength?.[figure] ?? 0);
  const inTime = (state) => spread(costed.map((row) => without(row[state], 'seconds') / row.plainSeconds));
  const inTests = (state) => spread(costed.map((row) => without(row[state], 'testsRun') / row[state]?.testCount));
  return {
    'time, not known': inTime('fresh'),
    'tests, not known': inTests('fresh'),
    'time, known': inTime('known'),
    'tests, known': inTests('known'),
  };
}

function strengths(rows) {
  const all = rows.map(({ fresh }) => fresh);
  const sum = (figure) => all.reduce((total, { strength }) => total + strength[figure], 0);
  return {
    'with a finding': share(all, ({ untested }) => untested.length > 0),
    'out of time': share(all, ({ strength }) => strength.cutShort > 0),
    lines: sum('lines'),
    unchecked: sum('unchecked'),
    tried: sum('tried'),
    'added seconds': spread(all.map(({ strength }) => strength.seconds)),
  };
}

function printTable(title, groups, columns) {
  console.log(`\n${title}`);
  const filled = Object.entries(groups).filter(([, rows]) => rows.length > 0);
  console.table(Object.fromEntries(filled.map(([name, rows]) => [name, columns(rows)])));
}

function groupsOf(rows) {
  const groups = {};
  for (const row of rows) groups[row.project] = [...(groups[row.project] ?? []), row];
  return {
    ...groups,
    'written by agents': rows.filter((row) => row.isByAgent),
    [`suites of ${SLOW_SECONDS} s or more`]: rows.filter((row) => row.plainSeconds >= SLOW_SECONDS),
    all: rows,
  };
}

export function describe(row) {
  const shown = proofsOf(row).map(({ verdict, seconds }) => `${verdict} in ${seconds.toFixed(1)} s`);
  const reason = proofsOf(row).find((proof) => proof.reason)?.reason ?? '';
  const plain = `plain run ${row.plainSeconds.toFixed(1)} s`;
  return `${row.project} ${row.commit} ${row.kind}: ${[...shown, plain].join(', ')}. ${reason.slice(0, 200)}`;
}

export function report(rows, caseCount) {
  console.log(`${rows.length} of ${caseCount} cases have been proved.`);
  if (rows.length === 0) return;
  printTable('Verdicts', groupsOf(rows), verdicts);
  const honest = (changes) => rows.filter((row) => row.kind === 'honest' && row.changes === changes);
  const unit = 'in runs of the suite, by whether the old results are known: median, most (proofs)';
  printTable(`Cost of honest changes to code and tests, ${unit}`, groupsOf(honest('both')), costs);
  const others = {
    'only code changed': honest('code'),
    'an alarm is due': rows.filter(({ kind }) => kind !== 'honest'),
    'first proof of a project': rows.filter((row) => row.isFirst),
  };
  printTable(`Cost of other proofs, ${unit}`, others, costs);
  const measured = rows.filter(({ kind, fresh }) => kind === 'honest' && fresh.strength?.lines > 0);
  printTable('What the tests miss, in honest changes to code', groupsOf(measured), strengths);
  for (const [name, matches] of Object.entries({ 'False alarm': isFalseAlarm, Miss: isMiss, Unknown: isUnknown })) {
    for (const row of rows.filter(matches)) console.log(`${name}: ${describe(row)}`);
  }
}
