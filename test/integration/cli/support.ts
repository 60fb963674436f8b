import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import { installCommandLine } from '../../../scripts/commandLine';
import { installOnce } from '../../../scripts/install';
import { scratchFolder, until } from '../../support/scratch';
import { startModel } from '../../support/scriptedModel';

const installation = join(process.env.TICKMARK_TEST_RUN ?? scratchFolder(), 'command-line');
const cleanUps = [];
afterEach(() => {
  for (const cleanUp of cleanUps.splice(0)) cleanUp();
});

export const installedProgram = () =>
  join(installOnce(installation, 'the command line', installCommandLine), 'bin', 'tickmark');

const quoted = (word) => `'${word.replaceAll("'", `'\\''`)}'`;

/** The packed and installed command line, in a project of these files, with a scripted model. */
export async function commandLine({ files = {}, settings = {}, env: given = {} } = {}) {
  const program = installedProgram();
  const all = { 'review.enabled': false, 'proof.strength': false, ...settings };
  const keyed = Object.fromEntries(Object.entries(all).map(([name, value]) => [`tickmark.${name}`, value]));
  const [root, home] = [scratchFolder(files), scratchFolder({ 'settings.json': JSON.stringify(keyed) })];
  const model = await startModel();
  cleanUps.push(model.close);
  const { PATH } = process.env;
  const env = { PATH, HOME: scratchFolder(), TERM: 'xterm-256color', LANG: 'C.UTF-8', TICKMARK_HOME: home };
  Object.assign(env, { TICKMARK_BASE_URL: model.url, TICKMARK_MODEL: 'scripted' }, given);

  function launch(file, args) {
    const child = spawn(file, args, { cwd: root, env });
    cleanUps.push(() => child.kill());
    const printed = { stdout: '', stderr: '' };
    for (const name of ['stdout', 'stderr'])
      child[name].setEncoding('utf8').on('data', (text) => (printed[name] += text));
    const ended = once(child, 'close').then(([code]) => ({ code, ...printed }));
    return { child, printed, ended };
  }

  const self = {
    root,
    home,
    model,
    env,
    has: (name) => existsSync(join(root, name)),
    read: (name) => readFileSync(join(root, name), 'utf8'),
    start: (...args) => launch(program, args),
    /** With no terminal. */
    exec(args, input = '') {
      const { child, ended } = self.start(...args);
      child.stdin.end(input);
      return ended;
    },
    /** `run --json` on these replies. The last line's fields are spread over the result. */
    async run(replies, ...args) {
      model.script(...replies);
      const ended = await self.exec(['run', '--json', ...args]);
      const lines = ended.stdout
        .trimEnd()
        .split('\n')
        .map((line) => JSON.parse(line));
      return { ...ended, lines, ...lines.at(-1) };
    },
    /** At a real pseudo-terminal. In the shell's `line`, `tickmark` is the program. */
    atTerminal(line) {
      const command = `stty cols 100 rows 40; ${line.replace('tickmark', quoted(program))}`;
      const args =
        process.platform === 'darwin' ? ['-q', '/dev/null', 'sh', '-c', command] : ['-qec', command, '/dev/null'];
      const { child, printed, ended } = launch('script', args);
      let seen = 0;
      const text = () => stripVTControlCharacters(printed.stdout).replaceAll('\r', '');
      return {
        text,
        ended,
        type: (keys) => child.stdin.write(keys),
        /** Waits for these words after all that was waited for before, and then types. */
        async answer(words, keys) {
          await until(() => text().includes(words, seen), `"${words}"`).catch((error) => {
            throw new Error(`${error.message} in:\n${text()}`);
          });
          seen = text().indexOf(words, seen) + words.length;
          if (keys) child.stdin.write(keys);
        },
      };
    },
  };
  return self;
}
