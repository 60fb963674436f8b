import { join } from 'node:path';
import type { Input } from '../../../agent/aliases';
import { NotAllowedError } from '../../../agent/gatekeeper';
import type { Run } from '../../../agent/run';
import { type CommandRequest, runCommand } from '../../../agent/runCommand';
import { LOG_NAME } from '../../../conversation/log';
import type { Launcher } from '../../../shell/environment';
import { messageOf } from '../../../util/errors';
import type { Warn } from '../../userFiles';
import { answerOf, type HookAnswer } from './answers';
import { effectOf, type Hook } from './config';
import { runHookProcess } from './process';

const PERMISSION_MODES = { ask: 'default', edits: 'acceptEdits', sandbox: 'acceptEdits', auto: 'bypassPermissions' };

export interface Fired {
  /** Of the hooks that ran. */
  answers: Map<Hook, HookAnswer>;
  /** The files that they changed. */
  changed: string[];
}

/** Runs hooks side by side, each as any other command. */
export class HookRunner {
  constructor(
    private readonly run: Run,
    readonly warn: Warn,
  ) {}

  async fire(hooks: readonly Hook[], fields: Input, readOnly: boolean): Promise<Fired> {
    const changed: string[] = [];
    const distinct = hooks.filter((hook) => hooks.find(({ command }) => command === hook.command) === hook);
    const answers = await Promise.all(distinct.map((hook) => this.fireOne(hook, fields, readOnly, changed)));
    this.run.signal.throwIfAborted();
    return { answers: new Map(answers.flat()), changed };
  }

  /** Gives nothing for a hook that the gate holds back, as it does while planning. */
  private async fireOne(
    hook: Hook,
    fields: Input,
    readOnly: boolean,
    changed: string[],
  ): Promise<[Hook, HookAnswer][]> {
    const { run } = this;
    const { command, cwd, isPersonal, guards } = effectOf(hook, run.workspace.cwd);
    const request: CommandRequest = {
      ...{ tool: 'hook', command, cwd, readOnly, hook: { isPersonal, guards } },
      // The user was asked as the run started.
      approved: true,
      author: { by: 'agent' },
      onChanged: (files) => changed.push(...files.map(({ path }) => path)),
    };
    try {
      const answer = await runCommand(run, request, async ({ launch }) => {
        const answering = this.answerFrom(hook, fields, launch);
        return hook.isAsync ? {} : answering;
      });
      return [[hook, answer]];
    } catch (error) {
      if (error instanceof NotAllowedError) return [];
      throw error;
    }
  }

  /** Never rejects. A hook that cannot run is reported, and blocks nothing. */
  private async answerFrom(hook: Hook, fields: Input, launch: Launcher): Promise<HookAnswer> {
    const { run } = this;
    const { conversation, signal, workspace, options } = run;
    const cwd = hook.folder ?? workspace.cwd;
    const input = JSON.stringify({
      session_id: conversation.id,
      transcript_path: join(conversation.folder, LOG_NAME),
      cwd,
      permission_mode: conversation.plan.planning ? 'plan' : PERMISSION_MODES[options.rules.current().mode],
      hook_event_name: hook.event,
      ...fields,
    });
    try {
      const answer = answerOf(hook, await runHookProcess(await launch(), { ...hook, cwd, input, signal }));
      if (answer.fault) this.warn(answer.fault);
      if (answer.message) conversation.append({ type: 'notice', level: 'info', text: answer.message });
      return answer;
    } catch (error) {
      if (!signal.aborted) this.warn(`${hook.title}: ${messageOf(error)}`);
      return { fault: messageOf(error) };
    }
  }
}
