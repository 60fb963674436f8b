import assert from 'node:assert/strict';
import { chatOf } from '../support/chat';
import { create } from '../support/plans';
import { commitAll } from '../support/repository';
import { call } from '../support/scriptedModel';
import { useWindow } from './shared';

describe('a scheduled task', () => {
  it('is added, managed in its list, and calls the user when it waits', async () => {
    const { bench, model } = await useWindow({ files: { 'a.txt': '' } });
    const { page } = bench;
    const chat = chatOf(bench);
    commitAll(bench.root);
    const prompt = 'Run the tests, and write what fails to report.md.';
    model.script(call('schedule', { action: 'add', prompt, cron: '0 9 1 7 *' }), 'It is scheduled.');
    await chat.open();
    await chat.send('Test it every first of July.');
    await chat
      .card('Allow this?')
      .getByText(/Jul 1, \d+, 9:00\sAM/)
      .waitFor();
    await bench.screenshot('schedule-ask');
    await chat.button('Approve').click();
    await chat.idle();

    const row = page.locator('.quick-input-list .monaco-list-row', { hasText: prompt });
    const press = (name) => row.hover().then(() => row.getByRole('button', { name }).click());
    await bench.command('Tickmark: Show scheduled tasks');
    await press('Pause');
    await row.getByText('paused').waitFor();
    await press('Run in a worktree');
    await row.getByText('in a worktree').waitFor();
    model.script(create('report.md', 'Nothing fails.\n'));
    await press('Run now');
    await row.getByText('waiting for you').waitFor();
    const toast = page.locator('.notification-toast', { hasText: /Scheduled task “.+”: Tickmark is waiting for you/ });
    await toast.waitFor();
    assert.ok(await bench.chat.getByText('It is scheduled.').first().isVisible());
    await bench.screenshot('schedule-list');
    await toast.getByRole('button', { name: 'Show' }).click();
    await chat.button('Approve').click();
    await chat.button('Review the worktree').waitFor();

    await bench.command('Tickmark: Show scheduled tasks');
    await row.getByText('last run finished').waitFor();
    await bench.screenshot('schedule-run');
    await press('Delete');
    await page.getByRole('dialog').getByRole('button', { name: 'Delete' }).click();
    await page.getByPlaceholder('No scheduled tasks').waitFor();
    await page.keyboard.press('Escape');
  });
});
