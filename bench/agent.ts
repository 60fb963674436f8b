// Usage: npm run bench [-- agent 60 300]. What the packaged extension adds around a model that answers at once.
import assert from 'node:assert/strict';
import { statSync } from 'node:fs';
import { loadavg } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { packageExtension } from '../scripts/programs';
import { runInHost } from '../test/support/inHost';
import { bash, edit } from '../test/support/plans';
import { extendsPrevious, tokensOf } from '../test/support/requests';
import { call, lastResults, startModel } from '../test/support/scriptedModel';
import { openWorkbench } from '../test/support/workbench';
import { cycles } from './loops';
import { median } from './median';

const vsix = packageExtension();
const rounded = (_, value) => (typeof value === 'number' ? Number(value.toFixed(2)) : value);
const report = (name, figures) => console.log(name, JSON.stringify({ ...figures, load: loadavg()[0] }, rounded));
const connection = (model) => ({ 'tickmark.baseUrl': model.url, 'tickmark.model': 'scripted' });

/** A `piped` command is more than bare words, so the gate needs its grammar. */
async function loop(steps, { warm = true, piped = false } = {}) {
  const model = await startModel();
  const script = cycles(steps).flatMap(({ file, value, command }) => [
    [call('view', { file_path: file }), `value = ${value};`],
    [edit(file, `export const value = ${value};`, `export const value = ${value + 1};`), `value = ${value + 1};`],
    [bash(piped ? `${command} | cat` : command), 'ok'],
  ]);
  if (warm)
    model.script(
      call('view', { file_path: 'open.js' }),
      edit('warm.js', 'value = 0', 'value = 1'),
      bash('echo ok'),
      'Ready.',
    );
  const gaps = [];
  const wrong = [];
  const breaks = { compactions: 0, otherPrefixBreaks: 0 };
  let [previous, step] = [undefined, 0];
  model.otherwise = (request) => {
    model.requests.length = 0;
    if (!request.tools) return 'Files were read and edited.';
    if (step > steps) return 'Hello.';
    if (step > 0) {
      gaps.push(model.gap);
      if (!extendsPrevious(request, previous)) {
        const shrank = JSON.stringify(request).length < JSON.stringify(previous).length;
        breaks[shrank ? 'compactions' : 'otherPrefixBreaks']++;
      }
      if (!lastResults(request)[0]?.includes(script[step - 1][1])) wrong.push(step);
    }
    previous = request;
    return script[step++]?.[0] ?? 'Done.';
  };
  const inHost = await runInHost(
    `import { measure } from './bench/agentInHost'; const main = () => measure(${steps}, ${warm});`,
    {
      vsix,
      settings: { ...connection(model), 'tickmark.approval': 'auto' },
    },
  );
  model.close();
  assert.deepEqual(wrong, [], 'steps with a wrong result');
  const [read, edited, shell] = [0, 1, 2].map((kind) => median(gaps.filter((_, index) => index % 3 === kind)));
  const ends = { first30: median(gaps.slice(0, 30)), last30: median(gaps.slice(-30)) };
  report(`${steps} steps, ${warm ? 'warm' : 'cold'}${piped ? ', piped' : ''}`, {
    read,
    edit: edited,
    shell,
    over100ms: gaps.filter((gap) => gap > 100).length,
    ...ends,
    ...breaks,
    ...inHost,
  });
}

async function firstRequest(name, contextWindow) {
  const model = await startModel({ contextWindow });
  const source = `import * as vscode from 'vscode';
    const main = async () => (await vscode.extensions.getExtension('tickmark.tickmark').activate()).run({ prompt: 'hi' });`;
  await runInHost(source, { vsix, settings: connection(model) });
  model.close();
  const [request] = model.requests;
  report(name, { tokens: tokensOf(request), tools: request.tools.length, requests: model.requests.length });
}

/** The editor's own figure, which covers loading the code and calling `activate`. */
async function activation(chatOnShow) {
  const workbench = await openWorkbench();
  const times = [];
  for (let round = 0; round < 5; round++) {
    if (!chatOnShow) await sleep(8_000);
    await workbench.command('Tickmark: Focus chat');
    await workbench.chat.locator('main, button, textarea').first().waitFor();
    await workbench.command('Developer: Show Running Extensions');
    const row = workbench.page.locator('.runtime-extensions-editor .monaco-list-row', { hasText: 'Tickmark' });
    times.push(Number(/(\d+)ms/.exec(await row.locator('.activation-time').innerText())[1]));
    if (!chatOnShow) await workbench.command('View: Show Explorer');
    await workbench.reload();
  }
  await workbench.close();
  report(chatOnShow ? 'activation with the chat on show' : 'activation after start-up', {
    activationMs: median(times),
    all: times,
    packageMB: Number((statSync(vsix).size / 1e6).toFixed(2)),
  });
}

async function main() {
  const lengths = process.argv.slice(2).map(Number);
  if (lengths.length === 0) {
    await firstRequest('full tool set', 200_000);
    await firstRequest('lean tool set', 8_000);
    await activation(false);
    await activation(true);
  }
  for (const steps of lengths.length > 0 ? lengths : [60, 300, 3_000]) {
    if (steps <= 60) await loop(steps, { warm: false });
    else if (steps <= 300) await loop(steps, { piped: true });
    await loop(steps);
  }
}

main();
