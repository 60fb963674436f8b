import { setTimeout as sleep } from 'node:timers/promises';
import { chatOf } from '../../test/support/chat';
import { answer, MESSAGES, machineAtRest } from './window';

const STREAMS = 5;
const DELTAS_PER_SECOND = 200;
const STREAM_SECONDS = 15;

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

/** Streams one reply, and calls `begin` just before its first delta. */
async function streamReply(bench, model, begin) {
  const streamed = new Promise((resolve) => {
    async function* text() {
      await sleep(1000);
      await begin();
      yield* deltas();
      resolve();
    }
    model.script({ text: text() });
  });
  await chatOf(bench).send('Go on');
  await streamed;
  await sleep(1000);
  if (model.requests[0].messages.length < MESSAGES) throw new Error('The long conversation was not the open one.');
}

/** The browser times a task by the clock. A trace also tells how much of that the task had the processor. */
async function tracedStreaming(bench, model, label) {
  const browser = bench.page.context().browser();
  const categories = ['devtools.timeline', 'disabled-by-default-devtools.timeline'];
  const tasks = [];
  for (let round = 0; round < STREAMS; round++) {
    await streamReply(bench, model, () => browser.startTracing(bench.page, { categories }));
    const { traceEvents } = JSON.parse(await browser.stopTracing());
    const { pid, tid } = traceEvents.find(({ args }) => args?.data?.url?.endsWith('webview/main.js'));
    const onThread = traceEvents.filter((event) => event.pid === pid && event.tid === tid && event.dur > 10_000);
    for (const { ts, dur, tdur } of onThread.filter(({ name }) => name === 'RunTask')) {
      const collects = onThread.some((event) => /M..orGC/.test(event.name) && event.ts >= ts && event.ts < ts + dur);
      tasks.push({ clock: Math.round(dur / 1000), processor: Math.round(tdur / 1000), collects });
    }
  }
  const longest = Math.max(...tasks.map(({ processor }) => processor));
  const long = tasks.filter(({ clock }) => clock > 50);
  console.log(`Traced, ${label}: at most ${longest} ms of processor time in a task. Over 50 ms by the clock:`, long);
}

export async function streaming(bench, model, label) {
  // Found once: a search by role reads the whole page, and would be counted as one of its tasks.
  const box = await chatOf(bench).box.elementHandle();
  const tasks = [];
  await machineAtRest();
  for (let round = 0; round < STREAMS; round++) {
    await streamReply(bench, model, () => box.evaluate(watchLongTasks));
    const seen = await box.evaluate(endWithLongTask);
    if (!(seen.pop() >= 200)) throw new Error('The browser did not report a task that was made long on purpose.');
    tasks.push(...seen);
  }
  console.log(`Streaming for ${STREAMS * STREAM_SECONDS} s, ${label}: ${tasks.length} tasks over 50 ms`, tasks);
  await tracedStreaming(bench, model, label);
}
