// What the hook adds to a turn that changes nothing, beyond starting Node.js.
// Usage: npm run bench -- hook [REPOSITORY]
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { projectRoot } from '../scripts/programs';
import { scratchFolder } from '../test/support/scratch';
import { median } from './median';

const ROUNDS = 21;
const cwd = process.argv[2] ?? projectRoot;
const env = { ...process.env, TICKMARK_HOME: scratchFolder({ 'settings.json': '{"tickmark.proof.suite": "true"}' }) };

function timed(args, input) {
  const start = performance.now();
  execFileSync(process.execPath, args, { cwd, env, input });
  return performance.now() - start;
}
const hook = (name) =>
  timed(
    [join(projectRoot, 'bin/tickmark.js'), 'hook', 'claude'],
    JSON.stringify({ hook_event_name: name, session_id: 's', cwd }),
  );

execFileSync(process.execPath, ['esbuild.mjs', '--cli', '--production'], { cwd: projectRoot });
hook('UserPromptSubmit');
// The first prompt starts the old tree's run, which would share the cores with what is timed.
setTimeout(() => {
  const rounds = Array.from({ length: ROUNDS }, () => ({
    node: timed(['-e', '']),
    prompt: hook('UserPromptSubmit'),
    stop: hook('Stop'),
  }));
  const [node, prompt, stop] = ['node', 'prompt', 'stop'].map((name) =>
    Math.round(median(rounds.map((round) => round[name]))),
  );
  console.log(
    `Node.js starts in ${node} ms. The hook adds ${prompt - node} ms to the prompt and ${stop - node} ms to the stop.`,
  );
}, 10_000);
