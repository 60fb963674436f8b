import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { edit, together } from '../support/plans';
import { tryAgain } from '../support/workbench';
import { useWindow } from './shared';

describe('undo and git in the workbench', () => {
  it('says what git still holds, after Revert file and after Undo', async () => {
    const files = { 'staged.txt': 'old\n', 'committed.txt': 'old\n' };
    const { bench, model } = await useWindow({ files, settings: { 'tickmark.approval': 'auto' } });
    const { page, chat, root } = bench;
    const git = (...args) =>
      execFileSync('git', ['-c', 'user.name=a', '-c', 'user.email=a@example.com', ...args], { cwd: root });
    for (const args of [
      ['init', '-q'],
      ['add', '-A'],
      ['commit', '-qm', 'one'],
    ])
      git(...args);
    model.script(together(...Object.keys(files).map((name) => edit(name, 'old', 'new'))), 'Both are new.');
    await page.locator('.activitybar [aria-label^="Tickmark"]').first().click();
    await chat.getByRole('textbox', { name: 'Message', exact: true }).fill('Renew them.');
    await chat.getByRole('button', { name: 'Send', exact: true }).click();
    await chat.getByText('2 files changed').waitFor();
    git('commit', '-qm', 'two', 'committed.txt');
    git('add', 'staged.txt');

    const toast = (text) => page.locator('.notifications-toasts').getByText(text).first();
    await chat.getByRole('button', { name: 'Review', exact: true }).click();
    const revert = page.locator('.review-widget').getByRole('button', { name: 'Revert file', exact: true });
    await tryAgain((briefly) => revert.first().click(briefly), 'the first bar');
    // Either file's bar may be the first to be drawn.
    await toast(/The change to (staged|committed).txt is still \1 in git/).waitFor();
    await chat.getByRole('button', { name: 'Undo', exact: true }).click();
    await chat.getByText('The change to staged.txt is still staged in git').waitFor();
    await chat.getByText('The change to committed.txt is still committed in git').waitFor();
    await bench.screenshot('undo-git');
    assert.deepEqual(Object.keys(files).map(bench.read), ['old\n', 'old\n']);
  });
});
