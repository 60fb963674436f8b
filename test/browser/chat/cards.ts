import assert from 'node:assert/strict';
import { existsSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { until, writeFiles } from '../../support/scratch';
import { call, lastResults } from '../../support/scriptedModel';
import { storedConversations } from '../../support/workbench';
import { closeEditors } from '../shared';
import { lastSent } from './writing';

const create = (file_path) => call('create', { file_path, content: 'new\n' });
const results = ({ requests }, index) => lastResults(requests[index]).join('\n');

export function cards(world) {
  it('approves a plan as it was edited by keyboard, allows its edits, and shows stale evidence', async () => {
    const { bench, chat, frame, model } = world;
    const todos = ['Alpha', 'Beta', 'Gamma'].map((content, at) => ({ id: `${at + 1}`, content }));
    const tick = call('todo_write', { merge: true, todos: [{ id: '3', status: 'completed' }] });
    model.script(call('propose_plan', { summary: 'Three things.', todos }), create('gamma.txt'), tick);
    await chat.send('/plan Do three things');
    await chat.card('Plan').getByRole('button', { name: 'Edit' }).press('Enter');
    await chat.button('Remove step 2').press('Enter');
    await frame.getByLabel('Check of step 2').fill('test -e gamma.txt');
    await chat.button('Move step 2 up').press('Enter');
    await chat.button('Add a step').press('Enter');
    await bench.page.keyboard.type('Delta');
    await frame.getByRole('checkbox', { name: 'Allow this run’s edits' }).press('Space');
    await chat.button('Approve').press('Enter');
    await chat.card('Check passed').getByText('red before').waitFor();
    assert.match(results(model, 1), /Gamma.*test -e gamma\.txt.*Alpha.*Delta/s);
    assert.doesNotMatch(results(model, 1), /Todo list:.*Beta/s);
    await chat.card('Report').getByText('1 verified · 2 open').waitFor();
    await chat.button('Resume').waitFor();
    writeFiles(bench.root, { 'gamma.txt': 'mine\n' });
    await chat.send('/plan');
    await frame.locator('.dock').getByText('stale: files changed since').waitFor();
  });

  it('spells out what would hide part of a check or a command, and follows the theme', async () => {
    const { bench, chat, frame, model } = world;
    // A button under the pointer has another colour.
    await bench.page.mouse.move(900, 400);
    const command = 'touch a\u202e b';
    model.script(
      call('bash', { command }),
      call('propose_plan', { summary: 'Do it.', todos: [{ id: '1', content: 'One', check: command }] }),
    );
    await chat.send('Task');
    for (const card of ['Run this command?', 'Plan']) {
      await chat.card(card).getByText('touch a<U+202E> b').waitFor();
      const [drawn, themed] = await frame.locator('vscode-button[appearance=primary]').evaluate((button) => {
        button.style.color = 'var(--vscode-button-background)';
        const { backgroundColor, color } = getComputedStyle(button);
        return [backgroundColor, color];
      });
      assert.equal(drawn, themed);
      await chat.button('Reject').press('Enter');
    }
  });

  it('takes a message as feedback on a plan, and as the answer to a question', async () => {
    const { chat, model } = world;
    const plan = call('propose_plan', { summary: 'Do it.', todos: [{ id: '1', content: 'One' }] });
    model.script(plan, call('ask_user', { question: 'How small?' }), plan);
    await chat.send('/plan Task');
    await chat.card('Plan').waitFor();
    await chat.send('Smaller, please');
    await chat.card('Question').waitFor();
    await chat.send('Tiny');
    await chat.card('Plan, version 2').getByRole('button', { name: 'Reject' }).click();
    await chat.idle();
    assert.match(results(model, 1) + results(model, 2), /Smaller, please.*Tiny/s);
  });

  it('opens a waiting edit in the diff editor, passes on a note with either answer, and keeps the diff', async () => {
    const { bench, chat, frame, model } = world;
    const edit = (replacement) => call('str_replace', { file_path: 'notes.txt', target: 'third', replacement });
    model.script(edit('3rd'), edit('THIRD'));
    await chat.send('Edit');
    await chat.button('Open in the diff editor').click();
    await bench.page.locator('.editor.modified .view-line', { hasText: '3rd' }).waitFor();
    await frame.getByLabel('Note to the model').fill('Use capitals');
    await chat.button('Reject').click();
    await chat.card('Make this edit?').getByText(/THIRD/).waitFor();
    await frame.getByLabel('Note to the model').fill('Then rest');
    await chat.button('Approve').click();
    await chat.idle();
    assert.match(results(model, 1), /Use capitals/);
    assert.equal(lastSent(model), 'Then rest');
    assert.equal(bench.read('notes.txt'), 'first\nsecond\nTHIRD\n');
    await chat.row('+1 −1').click();
    assert.deepEqual(await frame.locator('.fold :is(.removed, .added)').allTextContents(), ['- third', '+ THIRD']);
    await closeEditors();
  });

  it('names the subagent that asks, and asks no more after “Always allow”', async () => {
    const { bench, chat, model } = world;
    const task = call('task', { description: 'Folders', prompt: 'Make them.', subagent_type: 'general' });
    model.script(task, call('bash', { command: 'mkdir one' }), call('bash', { command: 'mkdir two' }));
    await chat.send('Delegate');
    await chat.card('Run this command?').getByText('subagent “general”').waitFor();
    await chat.button('Always allow').click();
    await chat.idle();
    assert.ok(existsSync(join(bench.root, 'two')));
  });

  it('picks the approval mode, undoes a run, takes that back, and rewinds', async () => {
    const { bench, chat, frame, model } = world;
    const exists = () => existsSync(join(bench.root, 'made.txt'));
    await chat.button('Ask first').click();
    await chat.pick('Auto edits');
    await chat.button('Auto edits').waitFor();
    model.script(create('made.txt'));
    await chat.ask('Make a file');
    await chat.button('Review').click();
    await bench.page.getByRole('tab', { name: 'Tickmark: changes' }).waitFor();
    await chat.button('Undo').click();
    await chat.card('1 file changed').getByText('undone').waitFor();
    assert.ok(!exists());
    await chat.button('Take back').click();
    await chat.button('Undo').waitFor();
    assert.ok(exists());
    await chat.button('Rewind to here').click();
    await chat.pick('Files and conversation');
    await until(async () => (await chat.box.inputValue()) === 'Make a file');
    assert.deepEqual([exists(), await frame.locator('.user').count()], [false, 0]);
    await chat.button('Auto edits').click();
    await chat.pick('Ask first');
    await bench.command('Notifications: Clear All Notifications');
    await closeEditors();
  });

  it('offers the fix for an error, and goes on after Retry', async () => {
    const { bench, chat, frame, model } = world;
    model.script({ status: 401, error: 'Bad key.' }, 'Here I am.');
    await chat.ask('Hello');
    await chat.button('Set the API key').click();
    await bench.page.getByPlaceholder('API key').press('Escape');
    await chat.button('Retry').click();
    await frame.getByText('Here I am.').waitFor();
    assert.equal(await chat.button('Retry').count(), 0);
  });

  it('says so while the conversation cannot be saved', async () => {
    const { bench, chat, frame } = world;
    await chat.ask('Saved');
    await chat.startNew();
    // Other folders have been open in this editor, each with its own conversations.
    const { file } = storedConversations(bench.profile).find(({ events }) =>
      events.some(({ text }) => text === 'Saved'),
    );
    const folder = dirname(dirname(file));
    renameSync(folder, `${folder}-away`);
    writeFileSync(folder, '');
    try {
      await chat.ask('Not saved');
      await frame.getByRole('alert').getByText('not being saved').waitFor();
      assert.deepEqual(await chat.audit(), []);
      await bench.screenshot('chat-unsaved', chat.sidebar);
    } finally {
      rmSync(folder);
      renameSync(`${folder}-away`, folder);
    }
    await chat.ask('Saved again');
    await frame.getByRole('alert').waitFor({ state: 'hidden' });
  });
}
