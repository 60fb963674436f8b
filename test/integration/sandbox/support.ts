import { execSync } from 'node:child_process';
import { chmodSync, readFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { getBubblewrap } from '../../../scripts/runners';
import { serve } from '../../support/loopback';
import { bash } from '../../support/plans';
import { scratchFolder, writeFiles } from '../../support/scratch';
import { call } from '../../support/scriptedModel';
import { bed } from '../agent/bed';

const cleanUps = [];
afterEach(() => {
  for (const cleanUp of cleanUps.splice(0).reverse()) cleanUp();
});
export const afterTest = (cleanUp) => cleanUps.push(cleanUp);

/** The sandbox runs on Linux here. On macOS these tests would describe the wrong system. */
export const describeSandbox = process.platform === 'linux' ? describe : describe.skip;

export function setVariables(variables) {
  for (const [name, value] of Object.entries(variables)) {
    const before = process.env[name];
    const set = (to) => (to === undefined ? delete process.env[name] : Object.assign(process.env, { [name]: to }));
    set(value);
    afterTest(() => set(before));
  }
}

export const pathWith = (folder = getBubblewrap()) => [folder, process.env.PATH].join(delimiter);

/** The bubblewrap on a developer's PATH may be older than 0.11. */
export const hasOverlays = () => execSync(`${join(getBubblewrap(), 'bwrap')} --help`).includes('--tmp-overlay');

/** A folder for PATH with this script as `bwrap`. `$REAL` is the real one. */
export function bwrapScript(script) {
  const folder = scratchFolder({ bwrap: `#!/bin/sh\nREAL=${join(getBubblewrap(), 'bwrap')}\n${script}\n` });
  chmodSync(join(folder, 'bwrap'), 0o755);
  return folder;
}

export async function server(handler = (_, response) => response.end('from the host')) {
  const started = await serve(handler);
  afterTest(started.close);
  return started;
}

export const git = (cwd, line) => execSync(`git ${line}`, { cwd, encoding: 'utf8', stdio: 'pipe' }).trim();
export const job = (command) => call('bash', { command, background: true });
export const unsandboxed = (command) => call('bash', { command, unsandboxed: true });

/** The runtime under `approval: sandbox`, with the real bubblewrap and a scratch home folder. */
export async function sandboxed({ home = {}, env, settings, repository, ...options } = {}) {
  const unset = ['XDG_CACHE_HOME', 'XDG_CONFIG_HOME', 'CARGO_HOME', 'npm_config_cache', 'npm_config_userconfig'];
  setVariables({ ...Object.fromEntries(unset.map((name) => [name, undefined])), PATH: pathWith(), ...env });
  const b = await bed({ ...options, settings: { approval: 'sandbox', 'proof.when': 'never', ...settings } });
  writeFiles(b.home, { '.gitconfig': '[user]\nname = T\nemail = t@example.invalid\n', ...home });
  if (repository) git(b.root, 'init -q && git add -A && git commit -qm start --allow-empty');
  return Object.assign(b, {
    inHome: (name) => readFileSync(join(b.home, name), 'utf8'),
    notices: () => b.events('notice').map(({ text }) => text),
    /** Runs these commands or replies in one conversation, rejects any ask, and gives this run's results. */
    async sh(...steps) {
      const seen = b.events('result').length;
      const replies = steps.map((step) => (typeof step === 'string' ? bash(step) : step));
      const conversationId = seen > 0 ? b.session.conversation.id : undefined;
      const { asks, outcome, answer } = await b.run([...replies, 'Done.'], { conversationId, decide: () => 'reject' });
      if (asks.length > 0 || outcome !== 'done') throw new Error(`${outcome}: ${answer} ${JSON.stringify(asks)}`);
      return (
        b
          .events('result')
          .slice(seen)
          // Which files changed is another test's subject.
          .map(({ text }) => text.replace(/^\[Changed.*\n/m, ''))
      );
    },
  });
}
