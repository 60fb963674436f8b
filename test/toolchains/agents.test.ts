import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { realpathSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { projectRoot } from '../../scripts/programs';
import { getBubblewrap, getLinters } from '../../scripts/runners';
import { commandLine, installedProgram } from '../integration/cli/support';
import { commitAll } from '../support/repository';
import { writeFiles } from '../support/scratch';
import { SUMS } from '../support/sums';
import { getActionlint, getAgents } from './tools';

const run = promisify(execFile);

describe('the hook in a real agent', () => {
  for (const agent of ['claude', 'codex', 'gemini', 'copilot']) {
    it(`sends ${agent} back for a broken test, and lets it stop once that is mended`, async function () {
      this.timeout(600_000);
      const PATH = [dirname(installedProgram()), ...getAgents(), process.env.PATH].join(delimiter);
      const c = await commandLine({ files: SUMS, env: { PATH } });
      commitAll(c.root);
      assert.equal((await c.exec(['hook', 'install', agent])).code, 0);
      writeFiles(c.env.HOME, {
        '.codex/config.toml': `[projects."${realpathSync(c.root)}"]\ntrust_level = "trusted"\n`,
        '.gemini/settings.json': JSON.stringify({ security: { auth: { selectedType: 'gemini-api-key' } } }),
      });
      const driver = [
        process.execPath,
        '--import',
        join(projectRoot, 'node_modules/tsx/dist/loader.mjs'),
        join(__dirname, 'driveAgent.ts'),
      ];
      const offline = ['--dev-bind', '/', '/', '--unshare-net', ...driver, agent];
      const { stdout } = await run(join(getBubblewrap(), 'bwrap'), offline, { cwd: c.root, env: c.env });
      const { code, told } = JSON.parse(stdout);
      assert.deepEqual([code, /Broken: .*halves/.test(told[0]), new Set(told).size], [0, true, 1], stdout);
      assert.match(c.read('sums.js'), /a \* 0\.5/);
    });
  }
});

describe('the action and the workflow', () => {
  it('pass actionlint', async () => {
    const env = { PATH: [getLinters(), process.env.PATH].join(delimiter) };
    assert.equal((await run(join(getActionlint(), 'actionlint'), [], { cwd: projectRoot, env })).stdout, '');
  });
});
