// Records which test reaches each probe in the changed code. A hit is written at once, so a killed process loses none.
const { openSync, writeSync } = require('node:fs');
const vm = require('node:vm');

/** A probe that has seen this many tests of one file counts for the whole file, which keeps the record small. */
const MAX_NAMES = 50;
const { stringify } = JSON;

let underWay = () => undefined;

/** For a runner that keeps no state of its own to ask. `find` gives `{ file, titles() }`, or only the file between tests. */
exports.follow = (find) => {
  underWay = find;
};

const titlesOf = (node, parentOf) => (parentOf(node) ? [...titlesOf(parentOf(node), parentOf), node.name] : []);
const jestStates = new WeakMap();

function jestStateOf(scope) {
  if (!jestStates.get(scope)) {
    const key = Object.getOwnPropertySymbols(scope).find(({ description }) => description === 'JEST_STATE_SYMBOL');
    jestStates.set(scope, key);
  }
  return scope[jestStates.get(scope)];
}

/** The file of tests that is running in this global scope, and the test if one is. */
function placeIn(scope) {
  const vitest = scope.__vitest_worker__;
  if (vitest) {
    const test = vitest.current?.type === 'test' ? vitest.current : undefined;
    const titles = () => titlesOf(test, (task) => (task.filepath ? undefined : (task.suite ?? task.file)));
    return { file: vitest.filepath, test, titles };
  }
  const file = scope[Symbol.for('$$jest-matchers-object')]?.state?.testPath;
  if (!file) return underWay() ?? { file: process.env.TICKMARK_TEST_FILE };
  const test = jestStateOf(scope)?.currentlyRunningTest;
  return { file, test, titles: () => titlesOf(test, ({ parent }) => parent) };
}

exports.start = () => {
  const log = openSync(process.env.TICKMARK_HITS, 'a');
  const probes = new Map();
  function hit(probe) {
    const { file, test, titles, isShared } = placeIn(this);
    const last = probes.get(probe);
    const isSameFile = last !== undefined && last.file === file;
    if (isSameFile && (last.test === test || last.isWhole)) return;
    const names = isSameFile ? last.names + 1 : 1;
    const isWhole = !test || probe < 0 || names > MAX_NAMES;
    probes.set(probe, { file, test, names, isWhole });
    // Where all files of tests share one process, what runs as a file loads counts for all of them.
    const place =
      probe < 0 && isShared ? {} : { file, name: isWhole ? undefined : titles().filter(Boolean).join(' › ') };
    try {
      writeSync(log, `${stringify({ probe, ...place })}\n`);
    } catch {
      // The code under test must not notice a probe, even one that cannot write.
    }
  }
  const offerTo = (scope) =>
    Object.defineProperty(scope, '__tickmark', { value: hit, configurable: true, writable: true });
  offerTo(globalThis);
  // jest and jsdom give each file of tests a global scope of its own.
  vm.createContext = new Proxy(vm.createContext, { apply: (...call) => offerTo(Reflect.apply(...call)) });
};
