// Notes each test as it starts, in the process that runs it. A test that loops never lets that process tell its runner.
const { inspect } = require('node:util');
const { nameOf, reportEarly, reportEnd, reportStart } = require('./report.cjs');

/** node:test has no event that comes at once. But each of its tests is an async resource, which is entered to run it. */
exports.followNodeTest = () => {
  const [waiting, started] = [new Map(), new Set()];
  const titlesOf = (test) => (test.parent ? [...titlesOf(test.parent), test.name] : []);
  const fileOf = (test) => {
    const file = test.loc?.file ?? process.argv[1];
    return file.startsWith('file:') ? require('node:url').fileURLToPath(file) : file;
  };
  let latest;
  process.env.TICKMARK_TEST_FILE = process.argv[1];
  require('./hits.cjs').follow(() => {
    const test = latest?.endTime ? undefined : latest;
    return { file: process.env.TICKMARK_TEST_FILE, test, titles: () => titlesOf(test) };
  });
  const reportEnded = () => {
    for (const test of [...started].filter(({ endTime }) => endTime)) {
      started.delete(test);
      const status = test.skipped || test.isTodo ? 'skip' : test.error ? 'fail' : 'pass';
      const output = test.error ? inspect(test.error.cause ?? test.error) : undefined;
      reportEarly({ file: fileOf(test), name: nameOf(titlesOf(test)), status, output });
    }
  };
  const init = (id, type, _trigger, resource) => {
    if (type === 'Test' && resource.constructor.name === 'Test') waiting.set(id, resource);
  };
  const before = (id) => {
    const test = waiting.get(id);
    if (!waiting.delete(id) || !test.parent) return;
    reportEnded();
    started.add(test);
    latest = test;
    reportStart(fileOf(test), nameOf(titlesOf(test)));
  };
  require('node:async_hooks').createHook({ init, before }).enable();
  reportStart(process.argv[1], '');
  // Node.js does not emit the first event after process.exit().
  process.once('beforeExit', () => {
    started.clear();
    reportEnd();
  });
  process.once('exit', reportEnded);
};

/** Vitest sets a timer just before each test, and by then has made it the current one. */
exports.followVitestWorker = () => {
  let last;
  const titlesOf = (task) => (task && !task.filepath ? [...titlesOf(task.suite), task.name] : []);
  const apply = (setTimer, self, args) => {
    const test = globalThis.__vitest_worker__?.current;
    if (test?.type === 'test' && test !== last) {
      const { state, errors } = last?.result ?? {};
      if (last?.file !== test.file) reportEnd();
      else if (state === 'pass' || state === 'fail') {
        reportEarly({
          file: last.file.filepath,
          name: nameOf(titlesOf(last)),
          status: state,
          output: errors?.[0].stack,
        });
      }
      last = test;
      reportStart(test.file?.filepath, nameOf(titlesOf(test)));
    }
    return Reflect.apply(setTimer, self, args);
  };
  globalThis.setTimeout = new Proxy(setTimeout, { apply });
};
