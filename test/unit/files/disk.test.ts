import assert from 'node:assert/strict';
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import * as fs from 'node:fs';
import { join } from 'node:path';
import { removeStaged, writeDisk } from '../../../src/workspace/disk';
import { scratchFolder } from '../../support/scratch';
import { smallDisks } from '../../support/smallDisk';

describe('a write to disk', () => {
  const NEW = Buffer.from('new');
  let at;
  beforeEach(() => {
    const folder = scratchFolder({ file: 'the old text' });
    at = (name) => join(folder, name);
  });

  it('keeps hard links together', async () => {
    fs.linkSync(at('file'), at('twin'));
    await writeDisk(at('file'), NEW);
    assert.deepEqual(fs.readFileSync(at('twin')), NEW);
  });

  it('keeps the file itself, and with it its access control list and extended attributes', async () => {
    const { ino } = fs.statSync(at('file'));
    await writeDisk(at('file'), NEW);
    assert.deepEqual([fs.statSync(at('file')).ino, fs.readFileSync(at('file'))], [ino, NEW]);
    assert.deepEqual(fs.readdirSync(at('.')), ['file']);
  });

  it('on a full disk, leaves whole a file that would grow, and still writes one that fits', async function () {
    if (process.platform !== 'linux') this.skip();
    const disk = await smallDisks([at('.')], 1);
    try {
      disk.sh(at('.'), 'echo linked > linked; ln linked twin; echo small > small');
      disk.fill(at('.'), 4096);
      const script = `const { writeDisk } = require('./src/workspace/disk');
        (async () => {
          for (const [name, size] of [['file', 20000], ['linked', 20000], ['small', 3]])
            await writeDisk(process.argv[1] + '/' + name, Buffer.alloc(size, 'x')).catch(({ code }) => console.log(code));
        })()`;
      const printed = execFileSync(...disk.enter(process.cwd(), 'node', '--import', 'tsx', '-e', script, at('.')));
      assert.deepEqual(
        [`${printed}`, disk.sh(at('.'), 'cat file twin small; ls -A | xargs')],
        ['ENOSPC\nENOSPC\n', 'the old textlinked\nxxxfile filler linked small twin\n'],
      );
    } finally {
      disk.close();
    }
  });

  it('follows a link whose file does not exist yet', async () => {
    fs.symlinkSync('later/file', at('link'));
    await writeDisk(at('link'), NEW);
    assert.deepEqual(fs.readFileSync(at('later/file')), NEW);
  });

  it('refuses a read-only file', async () => {
    fs.chmodSync(at('file'), 0o444);
    await assert.rejects(writeDisk(at('file'), NEW), /read-only/);
  });

  it('leaves nothing behind when it is called off', async () => {
    await assert.rejects(writeDisk(at('file'), NEW, { whenStaged: () => Promise.reject(new Error('off')) }), /off/);
    assert.deepEqual(fs.readdirSync(at('.')), ['file']);
    assert.equal(fs.readFileSync(at('file'), 'utf8'), 'the old text');
  });

  it('leaves a whole file when the process is killed at its first touch of the folder', async () => {
    const size = 64 * 1024 * 1024;
    const script = `require('./src/workspace/disk').writeDisk(process.argv[1], Buffer.alloc(${size}, 'x'))`;
    const child = spawn(process.execPath, ['--import', 'tsx', '-e', script, at('file')]);
    const watcher = fs.watch(at('.'), () => child.kill('SIGKILL'));
    await once(child, 'close');
    watcher.close();
    assert.ok(child.killed);
    assert.ok(['the old text'.length, size].includes(fs.statSync(at('file')).size));
    await removeStaged(at('file'));
    assert.deepEqual(fs.readdirSync(at('.')), ['file']);
  }).timeout(60_000);

  it("is not disturbed by another window's tidying", async () => {
    const whenStaged = async () => {
      await removeStaged(at('file'));
      assert.equal(fs.readdirSync(at('.')).length, 2);
    };
    await writeDisk(at('file'), NEW, { whenStaged });
    assert.deepEqual(fs.readFileSync(at('file')), NEW);
  });
});
