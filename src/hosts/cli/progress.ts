import { t } from '@vscode/l10n';
import { progressFigures } from '../../transcript/proofWords';
import type { Progress } from '../../transcript/protocol';
import { oneLine } from '../../util/text';
import type { Screen } from './screen';

/** In a log, where no line can be rewritten, the figures are printed this often. */
const LOG_EVERY_MS = 15_000;
const LABEL_CHARS = 200;

/** Shows a proof as it goes: each stage and each failure on a line that stays, and the figures on one that is rewritten. */
export function progressPrinter(screen: Screen, firstHint = ''): (progress: Progress | undefined) => void {
  let [hint, stage, shownFailures, loggedAt] = [firstHint, '', 0, 0];
  return (progress) => {
    if (!progress) {
      stage = '';
      return screen.status('');
    }
    const { text, failures = [] } = progress;
    if (text !== stage) {
      screen.line([`  ${text}${hint && `  ${hint}`}`, 'dim']);
      [hint, stage, shownFailures, loggedAt] = ['', text, 0, Date.now()];
    }
    for (const label of failures.slice(shownFailures))
      screen.line([`    ${t('Fails: {0}', oneLine(label, LABEL_CHARS))}`, 'red']);
    shownFailures = failures.length;
    const figures = progressFigures(progress);
    if (screen.isTerminal) screen.status(figures && `    ${figures}`);
    else if (Date.now() - loggedAt >= LOG_EVERY_MS) {
      screen.indented(figures);
      loggedAt = Date.now();
    }
  };
}
