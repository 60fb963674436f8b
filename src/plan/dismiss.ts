import { t } from '@vscode/l10n';
import type { Conversation } from '../conversation/conversation';
import { answersForAlarm } from '../conversation/outcome';

/** The user's word that they want no more of an unfinished task, or of any. They keep its changes as they are. */
export function dismiss(conversation: Conversation, taskId?: number): void {
  const hold = conversation.hold();
  try {
    const { plan, state } = conversation;
    const tasks = plan.unfinished.filter(({ id }) => taskId === undefined || id === taskId);
    if (tasks.length === 0) throw new Error(t('There is no unfinished task to dismiss.'));
    // An alarm that stayed would be held against the next task. In mid-run it may be that task's own.
    const isAccepted = !state.run && tasks.some((task) => answersForAlarm(plan, task));
    for (const { id } of tasks) conversation.append({ type: 'dismissed', task: id });
    if (isAccepted) conversation.append({ type: 'settled' });
    const titles = tasks.map(({ title }) => `"${title}"`).join(', ');
    if (!state.run)
      conversation.append({ type: 'note', text: `The user dismissed ${titles}. Do no more of it.`, queued: true });
  } finally {
    hold.dispose();
  }
}
