import type { ProofRecord } from '../conversation/steps';
import type { TestResult } from '../proof/types';
import { proofHeadline, tellingOutput } from './proofWords';

/** XML has no way to write most control characters. */
const escaped = (text: string): string =>
  text
    .replace(/(?![\t\n\r])[\p{Cc}\p{Cs}\ufffe\uffff]/gu, '\ufffd')
    .replace(/[&<>"]/g, (sign) => `&#${sign.charCodeAt(0)};`);

const attributes = (values: Record<string, string | number | undefined>): string =>
  Object.entries(values)
    .flatMap(([name, value]) => (value === undefined ? [] : ` ${name}="${escaped(String(value))}"`))
    .join('');

interface Case extends Partial<Pick<TestResult, 'file' | 'line' | 'seconds'>> {
  name: string;
  problem?: { tag: 'failure' | 'error' | 'skipped'; message: string; text?: string };
}

/**
 * The proof as JUnit XML. Only what fails the proof is a failure, so a test that failed before is shown as skipped.
 * `fromRoot` shortens a path, and with `isStrict` each untested place is a failure too.
 */
export function junitOf(
  record: ProofRecord,
  results: readonly TestResult[],
  { fromRoot, isStrict }: { fromRoot(path: string): string; isStrict?: boolean },
): string {
  const { verdict, reason, untested = [] } = record.proof;
  const alarms = record.tests.filter(
    ({ list }) => list === 'broken' || (list === 'weakened' && verdict !== 'proven' && verdict !== 'intact'),
  );
  const listed = new Set(alarms.map(({ label }) => label));
  const cases: Case[] = [
    ...alarms.map(
      (test): Case => ({
        ...test,
        name: test.label,
        problem: { tag: 'failure', message: test.list, text: tellingOutput(test) },
      }),
    ),
    ...(isStrict ? untested : []).map(
      ({ file, line, why, change }): Case => ({
        name: `${file}:${line}`,
        line,
        problem: { tag: 'failure', message: why ?? '', text: change },
      }),
    ),
    ...(verdict === 'unknown'
      ? [{ name: 'The proof', problem: { tag: 'error', message: 'unknown', text: reason } } as const]
      : []),
    ...results
      .filter(({ id }) => !listed.has(id))
      .map(({ id, status, ...place }): Case => {
        const message = status === 'fail' ? 'It fails, and the change is not the cause.' : 'It is skipped.';
        return { ...place, name: id, problem: status === 'pass' ? undefined : { tag: 'skipped', message } };
      }),
  ];
  const count = (tag: string): number => cases.filter(({ problem }) => problem?.tag === tag).length;
  const totals = attributes({
    tests: cases.length,
    failures: count('failure'),
    errors: count('error'),
    skipped: count('skipped'),
    time: record.seconds,
  });
  const lines = cases.map(({ name, line, seconds: time, problem, file: path }) => {
    const file = path && fromRoot(path);
    const head = `<testcase${attributes({ name, classname: file ?? 'tickmark', file, line, time })}`;
    if (!problem) return `    ${head}/>`;
    const { tag, message, text = '' } = problem;
    return `    ${head}><${tag}${attributes({ message })}>${escaped(text)}</${tag}></testcase>`;
  });
  const suite = `  <testsuite${attributes({ name: proofHeadline(record) })}${totals}>`;
  return [
    '<?xml version="1.0" encoding="UTF-8"?>',
    `<testsuites name="tickmark"${totals}>`,
    suite,
    ...lines,
    '  </testsuite>',
    '</testsuites>',
    '',
  ].join('\n');
}
