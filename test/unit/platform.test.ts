import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describeShell } from '../../src/shell/findShell';
import {
  ageOf,
  bashPlaces,
  isGoForOtherSystems,
  mentionsOf,
  nativePath,
  pathFolders,
  systemOf,
} from '../../src/util/platform';
import { preferPath } from '../../src/util/programs';
import { scratchFolder } from '../support/scratch';

describe('what differs by system', () => {
  it('lives in one module', () => {
    const source = join(__dirname, '../../src');
    const asks = (name) => /(?<!Platform = |\$\{)process\.platform/.test(readFileSync(join(source, name), 'utf8'));
    const files = readdirSync(source, { recursive: true }).filter((name) => name.endsWith('.ts'));
    assert.deepEqual(files.filter(asks), []);
  });

  it("reads Git Bash's paths on Windows, and only there", () => {
    const spellings = {
      '/c/app/.env': 'C:\\app\\.env',
      '/cygdrive/d/x': 'D:\\x',
      '/c': 'C:\\',
      'c:/app/a.ts': 'c:\\app\\a.ts',
      '/tmp/log': 'T:\\Temp\\log',
      '/tmpfile': '\\tmpfile',
      '/code/a': '\\code\\a',
      'src/a.ts': 'src\\a.ts',
    };
    for (const [given, native] of Object.entries(spellings)) {
      assert.equal(
        nativePath(given, 'win32', () => 'T:\\Temp'),
        native,
      );
      assert.equal(nativePath(given, 'darwin'), given);
    }
  });

  it('finds a folder in a text, however the system lets it be spelled', () => {
    const text = 'c:\\App\\x C:/app /c/app/y "C:\\\\app" C:\\apple';
    assert.equal(text.replace(mentionsOf('C:\\app', 'win32'), '@'), '@\\x @ @/y "@" C:\\apple');
    assert.equal('/Users/A /users/a/b'.replace(mentionsOf('/Users/a', 'darwin'), '@'), '@ @/b');
    assert.equal('/home/A /home/a/b'.replace(mentionsOf('/home/a', 'linux'), '@'), '/home/A @/b');
  });

  it("looks for Git's bash on Windows, and never for WSL's", () => {
    const places = (Path, env = {}) => bashPlaces(pathFolders({ Path }, 'win32'), env, 'win32');
    assert.deepEqual(places('C:\\Windows\\System32;C:\\tools\\bin'), []);
    for (const folder of ['cmd', 'bin', 'mingw64\\bin\\'])
      assert.deepEqual(places(`D:\\Git\\${folder}`), ['D:\\Git\\bin\\bash.exe']);
    assert.deepEqual(places('C:\\me\\scoop\\shims'), ['C:\\me\\scoop\\apps\\git\\current\\bin\\bash.exe']);
    assert.deepEqual(places('', { GIT_INSTALL_ROOT: 'E:\\g', ProgramFiles: 'C:\\P' }), [
      'E:\\g\\bin\\bash.exe',
      'C:\\P\\Git\\bin\\bash.exe',
    ]);
  });

  it("takes a server's command from the PATH on Windows, not from the project", () => {
    const PATH = scratchFolder({ npx: '', 'npx.cmd': '' });
    assert.equal(preferPath('npx', { PATH: `.;${PATH}` }, 'win32'), join(PATH, 'npx.cmd'));
    assert.deepEqual([preferPath('./npx', { PATH }, 'win32'), preferPath('npx', { PATH }, 'linux')], ['./npx', 'npx']);
  });

  it('knows a new file on macOS though its birth time was set back', () => {
    const [copied, mark] = [
      { dev: 1, ino: 90, birthtimeMs: 5 },
      { dev: 1, ino: 80, mtimeMs: 1000 },
    ];
    assert.equal(ageOf(copied, mark, 'darwin'), 'newer');
    assert.equal(ageOf({ ...copied, ino: 70 }, mark, 'darwin'), 'older');
    assert.equal(ageOf(copied, mark, 'linux'), 'older');
    assert.equal(ageOf({ ...copied, birthtimeMs: 0 }, mark, 'linux'), 'unknown');
  });

  it('has Python write UTF-8 on Windows', () => assert.equal(systemOf('win32').variables.PYTHONUTF8, '1'));

  it('tells the model what its shell gets wrong', () => {
    assert.equal(describeShell({ version: '5.2.15' }, 'linux'), 'bash 5.2.15');
    assert.match(describeShell({ version: '3.2.57' }, 'darwin'), /^bash 3\.2\.57 .*git commit -F -/);
    assert.match(describeShell({ version: '5.2.37' }, 'win32'), /^Git Bash 5\.2\.37 .*\/dev\/null/);
  });
});

describe('a Go file is for other systems than', () => {
  for (const [path, constraint, others] of [
    ['pty_windows.go', '', ['linux', 'darwin']],
    ['a/pty_linux_arm64.go', '', ['darwin', 'win32']],
    ['windows.go', '', []],
    ['linux_paths.go', '', []],
    ['pty.go', '!windows', ['win32']],
    ['pty.go', 'darwin || windows && cgo', ['linux']],
    ['pty.go', '!(windows || darwin) || integration', []],
    ['pty_windows.py', '', []],
  ]) {
    it(`${others.join(' and ') || 'none'}: ${path} ${constraint}`, () => {
      const source = `${constraint && `//go:build ${constraint}`}\n\npackage a\n`;
      const found = ['linux', 'darwin', 'win32'].filter((platform) => isGoForOtherSystems(path, source, platform));
      assert.deepEqual(found, others);
    });
  }
});
