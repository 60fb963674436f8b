// Usage: npm run bench -- panel. Measures the chat in the real workbench, with 2,000 messages behind it.
import { appendFileSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { loadavg } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { packageExtension, projectRoot } from '../scripts/programs';
import { chatOf } from '../test/support/chat';
import { scratchFolder } from '../test/support/scratch';
import { startModel } from '../test/support/scriptedModel';
import { openWorkbench } from '../test/support/workbench';
import { median } from './median';

const MESSAGES = 2000;
const QUESTION = 'What does this function do?';
const OPENINGS = 9;
const STREAMS = 5;
const DELTAS_PER_SECOND = 200;
const STREAM_SECONDS = 15;

const answer = (number) =>
  `Answer ${number} is in \`src/a.ts:3\`, and **this** is why it matters.\n\n- one point\n- another point\n\n` +
  '| a | b |\n|---|---|\n| 1 | 2 |\n\n```ts\nexport const twice = (n: number) => n * 2;\n```\n\n';

/** A control: the least that an extension can do to show a webview view. */
const BARE_VIEW = {
  'extensions/bare/package.json': JSON.stringify({
    name: 'bare',
    publisher: 'tickmark',
    version: '0.0.0',
    engines: { vscode: '^1.100.0' },
    main: 'main.js',
    activationEvents: [],
    contributes: {
      viewsContainers: { activitybar: [{ id: 'bare', title: 'Bare', icon: '$(circle)' }] },
      views: { bare: [{ id: 'bare.view', name: 'Bare', type: 'webview' }] },
    },
  }),
  'extensions/bare/main.js': `exports.activate = () => require('vscode').window.registerWebviewViewProvider('bare.view', {
    resolveWebviewView({ webview }) { webview.html = '<p>Hello</p>'; },
  });`,
};

const BARE = { name: 'a bare webview', view: 'Bare' };
const INACTIVE = { name: 'not yet active', view: 'Tickmark' };
const ACTIVE = { name: 'already active', view: 'Tickmark', activate: true };

const NOTE_CLICK = `addEventListener('pointerdown', () => { window.clickedAt = Date.now(); }, { capture: true, once: true })`;

/** The page is blank until it has the conversation, so its first contentful paint is the chat. */
const firstPaint = () => ({
  origin: performance.timeOrigin,
  paint: performance.getEntriesByName('first-contentful-paint')[0].startTime,
});

function notePaint() {
  const observer = new MutationObserver(() => {
    if (!document.querySelector('.user')) return;
    observer.disconnect();
    requestAnimationFrame(() => setTimeout(() => Object.assign(window, { paintedAt: Date.now() })));
  });
  observer.observe(document.body, { childList: true, subtree: true });
}

function watchLongTasks() {
  window.longTasks = [];
  window.watcher = new PerformanceObserver((list) => window.longTasks.push(...list.getEntries()));
  window.watcher.observe({ type: 'longtask' });
}

/** The last duration is a control, which shows that the watcher works. */
async function endWithLongTask() {
  await new Promise((resolve) => setTimeout(resolve));
  for (const start = performance.now(); performance.now() - start < 210; );
  await new Promise((resolve) => setTimeout(resolve, 40));
  const tasks = [...window.longTasks, ...window.watcher.takeRecords()];
  window.watcher.disconnect();
  return tasks.map(({ duration }) => duration);
}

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

function spread(times) {
  const values = times.map(Math.round);
  return `${median(values)} ms (${Math.min(...values)} to ${Math.max(...values)})`;
}

async function firstOpening(bench, { view, activate }) {
  await bench.command('View: Show Explorer');
  await sleep(1000);
  await bench.reload();
  if (activate) {
    // A command that needs neither the view nor the conversation.
    await bench.command('Tickmark: Show log');
    await bench.command('View: Hide Panel');
  }
  await sleep(6000);
  await bench.page.evaluate(NOTE_CLICK);
  await bench.page.locator(`.activitybar [aria-label^="${view}"]`).first().click();
  // Looking any sooner would take processor time from the opening.
  await sleep(4000);
  const { origin, paint } = await bench.chat.locator('body').evaluate(firstPaint);
  return { fromStart: paint, fromClick: origin + paint - (await bench.page.evaluate('window.clickedAt')) };
}

/** The views take turns, so that they meet the same load. */
async function firstOpenings(bench, label, views) {
  const seen = views.map(() => []);
  for (let round = 0; round < OPENINGS; round++) {
    for (const [index, view] of views.entries()) seen[index].push(await firstOpening(bench, view));
  }
  for (const [index, { name }] of views.entries()) {
    const [fromStart, fromClick] = ['fromStart', 'fromClick'].map((key) => spread(seen[index].map((one) => one[key])));
    console.log(`First opening, ${label}, ${name}: ${fromStart} from the page's start, ${fromClick} from the click`);
  }
}

/** Each opening reads the log again, since a conversation is closed when another takes its place. */
async function openingsFromHistory(bench) {
  const chat = chatOf(bench);
  const times = [];
  for (let round = 0; round < OPENINGS; round++) {
    await chat.startNew();
    await chat.box.evaluate(notePaint);
    await bench.command('Tickmark: Show history');
    await sleep(2000);
    await bench.page.evaluate(NOTE_CLICK);
    await chat.pick(QUESTION);
    await sleep(2000);
    times.push((await chat.box.evaluate(() => window.paintedAt)) - (await bench.page.evaluate('window.clickedAt')));
  }
  console.log(`Opening from the history, ${MESSAGES} messages: ${spread(times)} from the click`);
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
  // Found once: a search by role reads the whole page, and would be counted as one of its tasks.
  const box = await chat.box.elementHandle();
  const tasks = [];
  for (let round = 0; round < STREAMS; round++) {
    const streamed = new Promise((resolve) => {
      async function* text() {
        await sleep(1000);
        await box.evaluate(watchLongTasks);
        yield* deltas();
        resolve();
      }
      model.script({ text: text() });
    });
    await chat.send('Go on');
    await streamed;
    await sleep(1000);
    if (model.requests[0].messages.length < MESSAGES) throw new Error('The long conversation was not the open one.');
    const seen = await box.evaluate(endWithLongTask);
    if (!(seen.pop() >= 200)) throw new Error('The browser did not report a task that was made long on purpose.');
    tasks.push(...seen);
  }
  console.log(`Streaming for ${STREAMS * STREAM_SECONDS} s, ${label}: ${tasks.length} tasks over 50 ms`, tasks);
}

async function inWindow(options, measure) {
  const model = await startModel({ contextWindow: 2_000_000 });
  const bench = await openWorkbench({ model, ...options });
  try {
    await chatOf(bench).open();
    model.script(answer(0));
    await chatOf(bench).ask(QUESTION);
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
    await streaming(bench, model, 'in a process of its own');
  });
  await inWindow({ profile: scratchFolder(BARE_VIEW) }, async (bench, model) => {
    await firstOpenings(bench, '2 messages', [INACTIVE]);
    lengthen(bench);
    await firstOpenings(bench, `${MESSAGES} messages`, [BARE, INACTIVE, ACTIVE]);
    await openingsFromHistory(bench);
    await streaming(bench, model, "in the window's process");
  });
  console.log(`Load average: ${loadavg()[0].toFixed(1)}`);
}

void main();
