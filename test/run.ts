// Usage: npm test [-- unit|host|browser|real [part of a file name]]. GREP narrows by test title.
import { execSync, fork } from 'node:child_process';
import { once } from 'node:events';
import { openSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { packageExtension, projectRoot } from '../scripts/programs';
import { runInHost } from './support/inHost';
import { runMocha } from './support/runMocha';
import { scratchFolder } from './support/scratch';

const [only, part = ''] = process.argv.slice(2);

const runHere = (files) =>
  runMocha(() => {
    for (const file of files) require(file);
  }, console.log);

function runPackaged(files) {
  packageExtension();
  return runHere(files);
}

function runHosted(files) {
  execSync('npm run -s build', { cwd: projectRoot, stdio: 'inherit' });
  const loads = files.map((file) => `require(${JSON.stringify(file)});`).join('');
  return runInHost(`import { runMocha } from './test/support/runMocha';
    const main = (print) => runMocha(() => { ${loads} }, print);`);
}

const suites = { unit: runHere, host: runHosted, browser: runPackaged, real: runPackaged };

async function runSuite(suite) {
  if (!suites[suite]) throw new Error(`There is no suite "${suite}". Choose from: ${Object.keys(suites)}.`);
  const folder = join(projectRoot, 'test', suite);
  const files = readdirSync(folder, { recursive: true })
    .filter((name) => name.endsWith('.test.ts') && name.includes(part))
    .sort()
    .map((name) => join(folder, name));
  console.log(`\n${suite}`);
  const counts = await suites[suite](files);
  if (counts.passed + counts.failed === 0) throw new Error(`No test ran in the ${suite} suite.`);
  return counts;
}

/** Starts a suite in another process. The function that it returns waits for the end, and prints the output. */
function startSuite(suite) {
  const file = join(scratchFolder(), 'output');
  const output = openSync(file, 'w');
  const child = fork(__filename, [suite], { stdio: ['ignore', output, output, 'ipc'] });
  process.on('exit', () => child.kill());
  const closed = once(child, 'close');
  let counts;
  child.on('message', (message) => {
    counts = message;
  });
  return async () => {
    await closed;
    console.log(readFileSync(file, 'utf8'));
    if (!counts) throw new Error(`The ${suite} suite ended without a result.`);
    return counts;
  };
}

/** The unit and host suites each keep about one core busy, and the browser suite needs two. */
async function runAll() {
  const finishUnit = startSuite('unit');
  return [await runSuite('host'), await finishUnit(), await runSuite('browser')];
}

async function main() {
  const results = only ? [await runSuite(only)] : await runAll();
  const [passed, failed] = ['passed', 'failed'].map((key) => results.reduce((sum, counts) => sum + counts[key], 0));
  if (process.send) await new Promise((sent) => process.send({ passed, failed }, sent));
  else console.log(`\n${passed} passed, ${failed} failed`);
  return failed === 0 ? 0 : 1;
}

main().then(process.exit, (error) => {
  console.error(error);
  process.exit(1);
});
