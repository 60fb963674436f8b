import { t } from '@vscode/l10n';
import { RefusedError } from '../../../agent/gatekeeper';
import type { Toolkit } from '../../../agent/toolkit';
import type { Disposable } from '../../../util/async';
import { messageOf } from '../../../util/errors';
import { oneLine } from '../../../util/text';
import { displayPath } from '../../../workspace/paths';
import { onceEach, type Places } from '../../userFiles';
import { Inventory } from '../inventory';
import { effectOf, findHooks, type Hook } from './config';
import { HookEvents, type SessionStart } from './events';
import { HookRunner } from './runner';

/** Claude Code's command hooks. They are read and approved as a run starts, so that the agent cannot add one to it. */
export function hooksToolkit(places: () => Places): Toolkit {
  const once = onceEach();
  const rejected = new Set<string>();
  const start: SessionStart = { source: 'startup', done: new Set() };
  let watching: Disposable | undefined;
  return {
    async offer({ run, listed, warn: tell }) {
      const { workspace, conversation, gate, signal } = run;
      const warn = once(tell);
      if (!watching && listed) start.source = 'resume';
      watching ??= conversation.onEvent(({ type, thread }) => {
        if (type === 'compacted' && !thread) Object.assign(start, { source: 'compact', done: new Set() });
      });
      const hooks: Hook[] = [];
      for (const hook of workspace.trusted ? await findHooks(places(), new Inventory(warn)) : []) {
        if (hook.folder && rejected.has(hook.command)) continue;
        const purpose = t('{0} runs this as a hook on {1}.', displayPath(workspace.roots, hook.path), hook.title);
        try {
          await gate.pass({ tool: 'hook', effects: [effectOf(hook, workspace.cwd)], readOnly: false, purpose });
          hooks.push(hook);
        } catch (error) {
          signal.throwIfAborted();
          if (error instanceof RefusedError) rejected.add(hook.command);
          const cause = error instanceof RefusedError ? t('It was not approved.') : messageOf(error);
          warn(t('The hook "{0}" is off. {1}', oneLine(hook.command, 80), cause));
        }
      }
      if (hooks.length === 0) return { tools: [] };
      const events = new HookEvents(run, hooks, new HookRunner(run, warn), start);
      return { tools: [], hooks: events, guard: events };
    },
    dispose: () => watching?.dispose(),
  };
}
