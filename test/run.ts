// Usage: npm test [-- unit|integration|host|browser|real [part of a file name]]. GREP narrows by test title.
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
  const source = `import { runMocha } from './test/support/runMocha';
    const main = (print) => runMocha(() => { ${loads} }, print);`;
  // No test looks at this window, and a small one takes less to draw.
  return runInHost(source, { viewport: { width: 640, height: 400 } });
}

const suites = { unit: runHere, integration: runHere, host: runHosted, browser: runPackaged, real: runPackaged };

async function runSuite(suite, run = suites[suite]) {
  if (!run) throw new Error(`There is no suite "${suite}". Choose from: ${Object.keys(suites)}.`);
  const folder = join(projectRoot, 'test', suite);
  const files = readdirSync(folder, { recursive: true })
    .filter((name) => name.endsWith('.test.ts') && name.includes(part))
    .sort()
    .map((name) => join(folder, name));
  console.log(`\n${suite}`);
  const result = await run(files);
  if (result.passed + result.failures.length === 0) throw new Error(`No test ran in the ${suite} suite.`);
  return result;
}

/** Runs a suite in another process, and keeps what it prints for later. */
async function runApart(suite) {
  const file = join(scratchFolder(), 'output');
  const output = openSync(file, 'w');
  const child = fork(__filename, [suite], { stdio: ['ignore', output, output, 'ipc'] });
  process.on('exit', () => child.kill());
  let result;
  child.on('message', (message) => {
    result = message;
  });
  await once(child, 'close');
  return { suite, result, printed: readFileSync(file, 'utf8') };
}

function report({ suite, result, printed }) {
  console.log(printed);
  if (!result) throw new Error(`The ${suite} suite ended without a result.`);
  return result;
}

/** Two suites at a time. The host suite is the shortest, and takes the place of whichever other ends first. */
async function runAll() {
  // First, since any other build replaces the dist/ that is being packed.
  packageExtension();
  const unit = await runApart('unit');
  const [integration, browser] = [runApart('integration'), runSuite('browser', runHere)];
  const host = Promise.race([integration, browser]).then(() => runApart('host'));
  const [result, ...others] = await Promise.all([browser, unit, integration, host]);
  return [result, ...others.map(report)];
}

async function main() {
  const results = only ? [await runSuite(only)] : await runAll();
  const passed = results.reduce((sum, result) => sum + result.passed, 0);
  const failures = results.flatMap((result) => result.failures);
  // The failures are repeated at the end, which is all that is kept of a long log.
  const summary = ['', ...failures, `${passed} passed, ${failures.length} failed`].join('\n');
  if (process.send) await new Promise((sent) => process.send({ passed, failures }, sent));
  else console.log(summary);
  return failures.length === 0 ? 0 : 1;
}

main().then(process.exit, (error) => {
  console.error(error);
  process.exit(1);
});
