// What lets the reviewer try things: the old and the new tree as copies, and a shell in each.
import { t } from '@vscode/l10n';
import * as z from 'zod';
import type { Run } from '../agent/run';
import { type Means, runCommand } from '../agent/runCommand';
import { screenOutput } from '../agent/screening';
import { defineTool, type Tool } from '../agent/tool';
import type { Reproduction } from '../conversation/steps';
import type { Playground, Side } from '../proof/experiments';
import type { Trees } from '../proof/types';
import { borrow, type Loan } from '../util/async';
import type { Prover } from './prover';

const DEFAULT_SECONDS = 120;
const MAX_SECONDS = 600;

type Ended = Reproduction['after'];

export const renderEnded = ({ exitCode, output }: Ended): string =>
  `${output.trim()}\n[${exitCode === null ? 'timed out' : `exit code ${exitCode}`}]`.trim();

export class Experiments {
  private readonly loans = new Map<string, Loan<Playground>>();
  /** The commands that have passed the gate, so that a reproduction is not asked about twice. */
  private readonly allowed = new Set<string>();
  private launch: Means['launch'] | undefined;

  constructor(
    private readonly run: Run,
    private readonly prover: Prover,
    private readonly trees: () => Promise<Trees>,
    private readonly thread: string,
  ) {}

  /** Takes the place of the agent's own `bash`. */
  get tool(): Tool {
    const description =
      'Run a bash command in a throwaway copy of the project, from its root. tree is "new" (default) or "old", the project before the change. Files that you write there stay for later commands on that tree; variables do not. Build first if the code needs that.';
    return defineTool({
      name: 'bash',
      kind: 'command',
      description,
      lean: description,
      schema: z.object({
        command: z.string(),
        tree: z.enum(['new', 'old']).default('new'),
        timeout: z.number().min(0).optional(),
      }),
      prepare: ({ command, tree, timeout }) => ({
        subject: tree === 'old' ? t('{0} (on the old code)', command) : command,
        effects: [],
        run: async () => {
          const seconds = Math.min(timeout || DEFAULT_SECONDS, MAX_SECONDS);
          const ended = await this.gated(command, async (open) => (await open(tree)).run(command, seconds));
          const outcome = ended.exitCode === null ? t('timed out') : t('exit {0}', ended.exitCode);
          return { text: renderEnded(ended), outcome };
        },
      }),
    });
  }

  /** Runs the command on both trees as they really are, whatever the reviewer has written to them. */
  async reproduce(command: string): Promise<Reproduction> {
    const [before, after] = await this.gated(command, async (open) => {
      const on = async (side: Side): Promise<Ended> => {
        const playground = await open(side);
        await playground.reset();
        return playground.run(command, DEFAULT_SECONDS);
      };
      return [await on('old'), await on('new')] as const;
    });
    const screened = async (ended: Ended): Promise<Ended> => ({
      ...ended,
      output: await screenOutput(this.run, command, ended.output),
    });
    return { command, before: await screened(before), after: await screened(after) };
  }

  async close(): Promise<void> {
    await Promise.all([...this.loans.values()].map((loan) => loan.giveBack()));
  }

  /** The checkpoint around it catches a command that finds its way out of the copy. */
  private gated<T>(command: string, work: (open: (side: Side) => Promise<Playground>) => Promise<T>): Promise<T> {
    const purpose = t('The reviewer tries this in a copy of the project.');
    const request = {
      tool: 'bash',
      command,
      purpose,
      thread: this.thread,
      agent: 'reviewer',
      approved: this.allowed.has(command),
    };
    return runCommand(this.run, { ...request, author: { by: 'agent' } }, (means) => {
      this.allowed.add(command);
      this.launch = means.launch;
      return work((side) => this.playground(side, means));
    });
  }

  private playground(side: Side, { confined, readOnly, launch: first }: Means): Promise<Playground> {
    const launch: Means['launch'] = (places) => (this.launch ?? first)(places, { isOffline: true });
    const lend = async (work: (playground: Playground) => Promise<void>): Promise<void> => {
      const [{ withPlayground }, trees] = await Promise.all([import('../proof/experiments'), this.trees()]);
      const options = await this.prover.engineOptions({ confined, readOnly, launch });
      await withPlayground({ ...options, trees, suite: '', signal: this.run.signal }, side, work);
    };
    const key = `${side} ${confined}`;
    const loan = this.loans.get(key) ?? borrow(lend);
    this.loans.set(key, loan);
    return loan.value;
  }
}
