import assert from 'node:assert/strict';
import { chatOf } from '../support/chat';
import { bash, complete, create, propose } from '../support/plans';
import { assertValidRequest } from '../support/requests';
import { planThenExecute, todoRow } from '../support/sample';
import { tryAgain } from '../support/workbench';
import { restartEditor, useWindow } from './shared';

describe('an editor that is restarted at the same address', () => {
  it('still has the plan that waited, and then the plan that was half done', async function () {
    this.timeout(500_000);
    const settings = { 'tickmark.approval': 'auto', 'tickmark.review.enabled': false };
    const { bench, model } = await useWindow({ settings, fresh: true });
    const chat = chatOf(bench);
    const restart = () => restartEditor().then(chat.open);
    model.script(propose(['Write a', 'test -f a'], ['Write b', 'test -f b']));
    await planThenExecute(bench, 'Write a and b.');
    await chat.button('Approve').waitFor();
    await restart();

    model.script(create('a'), complete(1), bash('sleep 600'));
    await chat.button('Approve').click();
    await chat.row('sleep 600').waitFor();
    // The first plan has unfolded the Todo view, which the Explorer starts folded. Until that is over, the chat comes back.
    await tryAgain(async (briefly) => {
      await bench.page
        .locator('.activitybar')
        .getByRole('tab', { name: /^Explorer/ })
        .click();
      await todoRow(bench, 'Write a, verified').waitFor(briefly);
    }, 'the unfolded Todo view');
    await restart();

    await bench.chat.getByText('Steps 1/2').waitFor();
    model.script(create('b'), complete(2));
    await chat.button('Resume').click();
    await chat.card('Report').getByText('2 verified').waitFor();
    assertValidRequest(model.requests[0].messages);
    assert.equal(bench.read('b'), 'made\n');
    await bench.screenshot('restart');
  });
});
