import { delimiter } from 'node:path';
import { Secrets } from '../../../src/policy/secrets';
import { runInFreshShell } from '../../../src/shell/check';
import { usualLaunch } from '../../../src/shell/environment';
import { Keyboard } from '../../../src/shell/keyboard';
import { Sandbox } from '../../../src/shell/sandbox/sandbox';
import { shellToolkit } from '../../../src/tools/shell/toolkit';
import { findProgram, systemFolders } from '../../../src/util/programs';
import { scratchFolder } from '../../support/scratch';

export const KEY = 'sk-test-0123456789abcdef';
export const BASH = findProgram('bash', []);
let launch;

/** Real bash in a scratch workspace, with terminals that keep what they are given. */
export async function openShell(root = scratchFolder()) {
  const secrets = new Secrets();
  secrets.add(KEY);
  // npm adds this project's own programs, which the gate would be told of.
  const PATH = systemFolders(process.env, []).join(delimiter);
  launch ??= usualLaunch(BASH, { PATH, HOME: scratchFolder() }, console.warn);
  const terminals = new Map();
  const everyCommand = [];
  const terminal = (name = 'Tickmark') => {
    const commands = new Set();
    const keyboard = new Keyboard(() => {});
    if (!terminals.has(name))
      terminals.set(name, { text: '', commands, press: (keys) => keyboard.press(keys, commands) });
    return terminals.get(name);
  };
  const host = {
    secrets,
    workspace: { roots: [root], cwd: root, trusted: true },
    launch: () => launch,
    sandbox: new Sandbox({ isOn: () => false }),
    terminal: {
      screen(controls, job) {
        const shown = terminal(job?.replace(/:.*/s, ''));
        shown.commands.add(controls);
        everyCommand.push(controls);
        return { write: (raw) => (shown.text += raw), release: () => shown.commands.delete(controls) };
      },
    },
  };
  const [logFolder, jobs] = [scratchFolder(), []];
  const shell = {
    root,
    terminal,
    runCheck: (command, options) => runInFreshShell(host, command, { launch: host.launch, ...options }),
    async reopen() {
      shell.toolkit?.dispose();
      shell.toolkit = shellToolkit(host, logFolder, { all: () => jobs, add: (job) => String(jobs.push(job)) });
      shell.offer = await shell.toolkit.offer();
    },
    prepare(name, args, context) {
      const defaults = { signal: new AbortController().signal, maxChars: 8000, output() {} };
      return shell.offer.tools.find((tool) => tool.name === name).prepare(args, { ...defaults, ...context });
    },
    call: async (...call) => (await (await shell.prepare(...call)).run(host.launch)).text,
    bash: (args, context) => shell.call('bash', typeof args === 'string' ? { command: args } : args, context),
    close() {
      for (const controls of everyCommand) controls.close();
    },
  };
  await shell.reopen();
  return shell;
}
