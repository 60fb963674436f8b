import { t } from '@vscode/l10n';
import { selectionOf } from '../narrowing';
import { type Run, sightingsIn } from '../results';
import type { RunSuite } from '../suite';

/**
 * Whether the probes may be why this run looks worse than the old tree's, as they are for a test that reads the source or
 * weighs the bundle. The suite must then run again without them, since they must never decide a verdict.
 */
export async function mayBeDisturbed(
  probed: Run,
  before: Run,
  run: RunSuite,
  timeoutSeconds: number,
): Promise<boolean> {
  // Probes slow code a little, and make nothing hang.
  if (probed.exitCode === null) return probed.seconds >= timeoutSeconds - 1 && before.seconds > timeoutSeconds / 3;
  const old = sightingsIn(before);
  const failing = probed.tests.filter((test) => test.status === 'fail' && old(test).outcome !== 'fail');
  if (failing.length === 0) return probed.parts.some((part) => part.exitCode !== 0 && old(part).outcome !== 'fail');
  if (failing.some(({ name }) => !name)) return true;
  const stage = { text: t('Running some tests again, to see whether they are flaky') };
  const seen = sightingsIn(await run(new Map(), { only: selectionOf(failing, probed), stage }));
  return failing.some((test) => seen(test).outcome !== 'fail');
}
