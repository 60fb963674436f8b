// The process that runs one batch of test files for test/run.ts, and sends it the result.
import '../../scripts/install';
import { runMocha } from './runMocha';

const [suite, ...files] = process.argv.slice(2);

function runHere() {
  return runMocha(() => {
    for (const file of files) require(file);
  }, console.log);
}

function runHosted() {
  const loads = files.map((file) => `require(${JSON.stringify(file)});`).join('');
  const source = `import { runMocha } from './test/support/runMocha';
    const main = (print) => runMocha(() => { ${loads} }, print);`;
  // No test looks at this window, and a small one takes less to draw.
  return require('./inHost').runInHost(source, { viewport: { width: 640, height: 400 } });
}

// Reading these certificates is over half of the time that Node takes to start, and tests start it very often.
// They reach only loopback. Installers, imported above, keep the variable.
if (suite !== 'real') delete process.env.NODE_EXTRA_CA_CERTS;

// Exit handlers end the servers and remove the scratch folders.
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => process.exit(130));

(suite === 'host' ? runHosted() : runHere()).then(
  (result) => process.send(result, () => process.exit()),
  (error) => {
    console.error(error);
    process.exit(1);
  },
);
