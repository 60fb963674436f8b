import assert from 'node:assert/strict';
import { usualLaunch } from '../../../src/shell/environment';
import { scratchFolder } from '../../support/scratch';
import { BASH } from './support';

describe("the user's environment", () => {
  async function launchWith(files) {
    const HOME = scratchFolder(files);
    const warnings = [];
    const base = { HOME, PATH: `${process.env.PATH}:/from/editor`, VSCODE_PID: '1', PAGER: 'less' };
    return { ...(await usualLaunch(BASH, base, (text) => warnings.push(text))), warnings };
  }

  it('has what the start-up files add, however much they print or ask', async () => {
    const { env, warnings } = await launchWith({
      '.bashrc':
        'case $- in *i*) ;; *) return ;; esac\necho Welcome; read answer\nexport PATH=/from/rc:$PATH EDITOR=vi CDPATH=/ NOTE="a\nb"',
      '.bash_profile': 'export PATH=$PATH:/from/profile; . ~/.bashrc',
    });
    const folders = env.PATH.split(':').filter((folder) => folder.startsWith('/from/'));
    assert.deepEqual([folders[0], folders.length], ['/from/rc', 3]);
    const { NOTE, EDITOR, PAGER, CDPATH, VSCODE_PID, ELECTRON_RUN_AS_NODE } = env;
    assert.deepEqual([NOTE, EDITOR, PAGER], ['a\nb', 'true', 'cat']);
    assert.deepEqual([CDPATH, VSCODE_PID, ELECTRON_RUN_AS_NODE, warnings], [undefined, undefined, undefined, []]);
  });

  it("falls back to the editor's, with a warning, when they exit", async () => {
    const { env, warnings } = await launchWith({ '.bashrc': 'exit 1', '.bash_profile': 'exit 1' });
    assert.ok(env.PATH.endsWith(':/from/editor'));
    assert.match(warnings[0], /start-up files/);
  });
});
