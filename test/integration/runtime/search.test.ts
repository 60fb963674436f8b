import assert from 'node:assert/strict';
import { mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { diskDocuments } from '../../../src/workspace/documents';
import { call } from '../../support/scriptedModel';
import { model, result, results, root, useRuntime, write } from './support';

const PROJECT = {
  '.gitignore': '*.log\n/src/gen\n',
  '.env': 'needle',
  '.env.example': 'needle',
  'a.log': 'needle',
  'hidden/a.txt': 'needle',
  'node_modules/m/i.js': 'needle',
  'src/gen/g.txt': 'needle',
  'src/one.txt': 'before\r\nneedle\r\nafter\r\n',
  'src/deep/two.py': 'NEEDLE -x\n',
};

const CALLS = {
  'ls hides what is ignored': ['ls', {}, 'empty/\nsrc/\n.env\n.env.example\n.gitignore'],
  'ls applies the ignore files above it': ['ls', { path: 'src' }, 'deep/\none.txt'],
  'ls filters': ['ls', { match: ['.*'], ignore: ['.env*'] }, '.gitignore'],
  'ls enters an excluded folder by name': ['ls', { path: 'node_modules' }, 'm/'],
  'ls says that a file is one': ['ls', { path: 'src/one.txt' }, /is a file/],
  'tree nests': ['tree', { path: 'src' }, 'src/\n  deep/\n    two.py\n  one.txt'],
  'tree stops at its depth': ['tree', { path: 'src', max_depth: 1 }, 'src/\n  deep/…\n  one.txt'],
  'glob matches names at any depth': ['glob', { pattern: '*.{txt,py,log}' }, 'src/deep/two.py\nsrc/one.txt'],
  'glob matches paths': ['glob', { pattern: 'src/*' }, 'src/one.txt'],
  'glob starts at its path': ['glob', { pattern: 'deep/**', path: 'src' }, 'src/deep/two.py'],
  'grep leaves out the ignored and the secret': [
    'grep',
    { pattern: 'needle$' },
    '.env.example:1:needle\nsrc/one.txt:2:needle',
  ],
  'grep lets no glob bring them back': ['grep', { pattern: 'needle', glob: '{.env,*.log}' }, /^No matches/],
  'grep gives context': [
    'grep',
    { pattern: 'needle', path: 'src', B: 1 },
    'src/one.txt-1-before\nsrc/one.txt:2:needle',
  ],
  'grep counts by type': [
    'grep',
    { pattern: 'needle', i: true, type: 'py', output_mode: 'count' },
    'src/deep/two.py:1',
  ],
  'grep lists files': ['grep', { pattern: '-x', output_mode: 'files_with_matches' }, 'src/deep/two.py'],
  'grep spans lines': ['grep', { pattern: 'before.*after', multiline: true, output_mode: 'count' }, 'src/one.txt:1'],
  'grep searches an ignored file by name': ['grep', { pattern: 'needle', path: 'a.log' }, 'a.log:1:needle'],
  'grep stops at its limit': [
    'grep',
    { pattern: 'e', path: 'src/one.txt', head_limit: 1 },
    /^.*:before\n\[Stopped at 1/,
  ],
  "grep passes on ripgrep's complaint": ['grep', { pattern: 'a(' }, /unclosed group.*put \\ before it/s],
  'a wrong folder gets a suggestion': ['view', { file_path: 'lib/one.txt' }, /Did you mean src\/one\.txt\?/],
  'a misspelt name gets a suggestion': ['view', { file_path: 'src/oen.txt' }, /Did you mean src\/one\.txt\?/],
};

describe('searching and reading', () => {
  useRuntime({ documents: { ...diskDocuments, excludes: () => ['hidden', '**/node_modules'] } });

  for (const [title, [name, args, expected]] of Object.entries(CALLS)) {
    it(title, async () => {
      write(PROJECT);
      mkdirSync(join(root, 'empty'));
      const text = await result(name, args);
      if (expected instanceof RegExp) assert.match(text, expected);
      else assert.equal(text, expected);
    });
  }

  it('glob takes an absolute pattern', async () => {
    write(PROJECT);
    assert.equal(await result('glob', { pattern: `${root}/src/*.txt` }), 'src/one.txt');
  });

  it('ls shows links, folders whose files lie deep, and folders of empty folders', async () => {
    write({ 'java/a/b/c/d/e/Main.java': '', 'real.txt': '' });
    mkdirSync(join(root, 'bare/inner'), { recursive: true });
    symlinkSync('real.txt', join(root, 'link'));
    assert.equal(await result('ls', {}), 'bare/\njava/\nlink\nreal.txt');
  });

  it('show every folder of a crowded tree', async () => {
    write({ 'z/last.txt': '', ...Object.fromEntries(Array.from({ length: 600 }, (_, index) => [`a/${index}`, ''])) });
    const [tree, glob] = await results(call('tree'), call('glob', { pattern: '*' }));
    assert.match(tree, /… \d+ more\n {2}z\/\n {4}last\.txt$/);
    assert.match(glob, /Stopped at 500/);
  });

  it('clip a 2 MB line and say how to get more', async () => {
    write({ 'big.json': JSON.stringify(Array(300_000).fill('item')) });
    const text = await result('view', { file_path: 'big.json' });
    assert.ok(text.length < 3000);
    assert.match(text, /Line 1 is clipped.*cut -c/);
  });

  it('show the model an image', async () => {
    const png = 'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==';
    write({ 'misnamed.jpg': Buffer.from(png, 'base64') });
    await result('view', { file_path: 'misnamed.jpg' });
    assert.ok(JSON.stringify(model.requests[1]).includes(`data:image/png;base64,${png}`));
  });
});
