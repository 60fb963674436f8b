// Usage: npm run bench -- panel. Measures the chat in the real workbench, with 2,000 messages behind it.
import { appendFileSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { loadavg } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { packageExtension, projectRoot } from '../scripts/programs';
import { chatOf } from '../test/support/chat';
import { until } from '../test/support/scratch';
import { startModel } from '../test/support/scriptedModel';
import { openWorkbench } from '../test/support/workbench';
import { median } from './median';

const MESSAGES = 2000;
const OPENINGS = 5;
const STREAMS = 5;
const DELTAS_PER_SECOND = 200;
const STREAM_SECONDS = 15;

const answer = (number) =>
  `Answer ${number} is in \`src/a.ts:3\`, and **this** is why it matters.\n\n- one point\n- another point\n\n` +
  '| a | b |\n|---|---|\n| 1 | 2 |\n\n```ts\nexport const twice = (n: number) => n * 2;\n```\n\n';

/** Times the next click, and the first frame that shows the chat. code-server's webviews share the workbench's origin. */
const WATCH_OPENING = `{
  const look = () => {
    const page = document.querySelector('iframe.webview')?.contentDocument?.getElementById('active-frame')?.contentWindow;
    if (!page?.document.querySelector('.items > *')) return void requestAnimationFrame(look);
    setTimeout(() => { window.opening = [Date.now() - page.performance.timeOrigin, Date.now() - clickedAt]; });
  };
  let clickedAt;
  addEventListener('pointerdown', () => { clickedAt = Date.now(); look(); }, { capture: true, once: true });
}`;

function lengthen(bench) {
  const data = join(bench.profile, 'data');
  const file = join(
    data,
    readdirSync(data, { recursive: true }).find((name) => name.endsWith('events.jsonl')),
  );
  const records = readFileSync(file, 'utf8')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  const turn = records.filter(({ type }) => ['run_started', 'user', 'reply', 'run_ended'].includes(type));
  let { seq } = records.at(-1);
  const copies = Array.from({ length: MESSAGES / 2 - 1 }, () => turn).flat();
  appendFileSync(file, copies.map((record) => `${JSON.stringify({ ...record, seq: ++seq })}\n`).join(''));
}

async function openings(bench, label) {
  const times = [];
  for (let round = 0; round < OPENINGS; round++) {
    await bench.command('View: Show Explorer');
    await sleep(1000);
    await bench.reload();
    await sleep(6000);
    await bench.page.evaluate(WATCH_OPENING);
    await bench.page.locator('.activitybar [aria-label^="Tickmark"]').first().click();
    await sleep(2000);
    times.push(await until(() => bench.page.evaluate('window.opening'), 'the chat to show', 8000));
  }
  const [fromStart, fromClick] = [0, 1].map((column) => Math.round(median(times.map((time) => time[column]))));
  console.log(`First opening, ${label}: ${fromStart} ms from the page's start, ${fromClick} ms from the click`);
}

async function* deltas() {
  const pieces = Array.from({ length: 200 }, (_, number) => answer(number))
    .join('')
    .match(/.{1,5}/gs);
  const start = performance.now();
  for (let sent = 0; sent < DELTAS_PER_SECOND * STREAM_SECONDS; sent++) {
    await sleep(Math.max(0, start + (sent * 1000) / DELTAS_PER_SECOND - performance.now()));
    yield pieces[sent];
  }
}

async function streaming(bench, model, label) {
  const chat = chatOf(bench);
  const browser = bench.page.context().browser();
  const streamed = new Promise((resolve) => {
    async function* text() {
      await sleep(1000);
      await browser.startTracing(bench.page, { categories: ['toplevel', 'blink.user_timing', 'v8'] });
      await chat.box.evaluate(() => performance.mark('chat'));
      yield* deltas();
      resolve();
    }
    model.script({ text: text() });
  });
  await chat.send('Go on');
  await streamed;
  await sleep(1000);
  const { traceEvents } = JSON.parse(await browser.stopTracing());
  if (model.requests[0].messages.length < MESSAGES) throw new Error('The long conversation was not the open one.');
  const thread = traceEvents.find(({ name }) => name === 'chat').tid;
  const tasks = traceEvents.filter(({ name, tid, dur }) => name.endsWith('RunTask') && dur && tid === thread);
  const longest = tasks.reduce((most, task) => (task.dur > most.dur ? task : most));
  const collecting = traceEvents
    .filter(({ name, tid }) => /^(Major|Minor)GC$/.test(name) && tid === thread)
    .filter(({ ts }) => ts >= longest.ts && ts < longest.ts + longest.dur)
    .reduce((sum, { dur }) => sum + dur, 0);
  const ms = (microseconds) => Math.round(microseconds / 1000);
  const busiest = tasks.reduce((most, { tdur = 0 }) => Math.max(most, tdur), 0);
  const over = tasks.filter(({ dur }) => dur > 50_000).length;
  console.log(
    `Streaming, ${label}: of ${tasks.length} tasks ${over} took over 50 ms; the longest ${ms(longest.dur)} ms, with ${ms(collecting)} ms of garbage collection; at most ${ms(busiest)} ms of CPU`,
  );
}

async function inWindow(options, measure) {
  const model = await startModel({ contextWindow: 2_000_000 });
  const bench = await openWorkbench({ model, ...options });
  try {
    await chatOf(bench).open();
    model.script(answer(0));
    await chatOf(bench).ask('What does this function do?');
    await measure(bench, model);
  } catch (error) {
    await bench.screenshot('panel-failed');
    throw error;
  } finally {
    await bench.close();
    model.close();
  }
}

async function main() {
  packageExtension();
  const folder = join(projectRoot, 'dist', 'webview');
  const size = (names) => Math.round(names.reduce((sum, name) => sum + statSync(join(folder, name)).size, 0) / 1000);
  const scripts = readdirSync(folder).filter((name) => name.endsWith('.js'));
  console.log(`Script: ${size(['main.js', 'chunk.js'])} kB for the first frame, ${size(scripts)} kB in all`);

  await inWindow({ separateWebviews: true }, async (bench, model) => {
    lengthen(bench);
    await bench.reload();
    await chatOf(bench).open();
    await sleep(6000);
    for (let round = 0; round < STREAMS; round++) await streaming(bench, model, 'in a process of its own');
  });
  await inWindow({}, async (bench, model) => {
    await openings(bench, '2 messages');
    lengthen(bench);
    await openings(bench, `${MESSAGES} messages`);
    for (let round = 0; round < STREAMS; round++) await streaming(bench, model, "in the window's process");
  });
  console.log(`Load average: ${loadavg()[0].toFixed(1)}`);
}

void main();
