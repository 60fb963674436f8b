import assert from 'node:assert/strict';
import { EDIT_CASES } from '../../support/editCases';
import { edit } from '../../support/plans';
import { call } from '../../support/scriptedModel';
import { bytes, read, result, results, useRuntime, write } from './support';

describe('edits with no editor', () => {
  useRuntime();

  for (const [title, [before, target, replacement, after = before, told = /Edited/]] of Object.entries(EDIT_CASES)) {
    it(`get ${title} right`, async () => {
      write({ 'a.txt': before });
      assert.match((await results(edit('a.txt', target, replacement)))[0], told);
      assert.deepEqual(bytes('a.txt'), Buffer.from(after));
    });
  }

  it('refuse to put a placeholder in the place of a file', async () => {
    const long = Array.from({ length: 200 }, (_, index) => `function f${index}() {}\n`).join('');
    write({ 'long.txt': long });
    const content = 'function f0() {}\nfunction g() {}\n// ... other functions as before\n';
    assert.match(await result('create', { file_path: 'long.txt', content, exist_ok: true }), /place of real lines/);
    assert.equal(read('long.txt'), long);
  });

  it("keep the user's change after a view, and refuse to overwrite it", async () => {
    write({ 'v.txt': '1\n2\n' });
    const view = call('view', { file_path: 'v.txt' });
    const overwrite = call('create', { file_path: 'v.txt', content: 'all new\n', exist_ok: true });
    const afterTheUser = () => write({ 'v.txt': 'user\n2\n' }) ?? edit('v.txt', '2', 'agent');
    const told = await results(view, afterTheUser, overwrite, view, overwrite);
    assert.match(told[2], /changed since/);
    assert.equal(told[3], '1\tuser\n2\tagent');
    assert.equal(read('v.txt'), 'all new\n');
  });

  it('take the names and types that other agents use', async () => {
    write({ 'n.txt': 'a a\nb\n' });
    await results(
      call('str_replace', { path: 'n.txt', old_string: 'a', new_string: 'A', count: '0', case_sensitive: 'false' }),
      call('multi_edit', { edits: JSON.stringify([{ path: 'n.txt', old_str: 'b', new_str: 'B' }]) }),
      call('insert', { path: 'n.txt', line_index: '0', content: 'top' }),
    );
    assert.equal(read('n.txt'), 'top\nA A\nB\n');
  });
});
