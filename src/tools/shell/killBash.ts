import { t } from '@vscode/l10n';
import * as z from 'zod';
import { defineTool, type Tool } from '../../agent/tool';
import { report } from './report';
import type { Shells } from './shells';

export function killBashTool(shells: Shells): Tool {
  return defineTool({
    name: 'kill_bash',
    kind: 'job',
    label: t('End job'),
    description: 'End a job and all its processes.',
    schema: z.object({ id: z.string() }),
    prepare({ id }) {
      const job = shells.job(id);
      return {
        subject: job.text,
        outputOf: job.text,
        // Planning may end what planning started.
        effects: job.isThrowaway ? [] : [{ kind: 'kill', job: job.text }],
        async run() {
          const note = job.isRunning ? 'The job was ended.' : 'The job had already ended.';
          await job.kill('agent');
          return { text: report(job, note).text, outcome: t('ended') };
        },
      };
    },
  });
}
