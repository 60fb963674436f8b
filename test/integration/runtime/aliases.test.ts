import assert from 'node:assert/strict';
import { asClaudeCalls, translateCall } from '../../../src/agent/aliases';
import { call } from '../../support/scriptedModel';
import { b, configure, model, read, result, results, root, runScript, useRuntime, write } from './support';

describe("calls under other agents' names", () => {
  useRuntime({ files: { 'a.txt': '1\n2\n3\n4\n5\n', 'sub/b.txt': 'x x\nY\n' } });

  it('read, search and run as those agents mean them', async () => {
    const cases = [
      ['Read', { file_path: `${root}/a.txt`, offset: 2, limit: 2 }, /^2\t2\n3\t3(\n\D|$)/],
      ['read_file', { target_file: 'a.txt', offset: 2, limit: 2 }, /^2\t2\n3\t3\n4\t4(\n\D|$)/],
      ['view', { path: 'a.txt', view_range: [4, -1] }, /^4\t4\n5\t5$/],
      ['str_replace_editor', { command: 'view', path: 'a.txt', view_range: [5, 5] }, /^5\t5$/],
      ['Grep', { pattern: 'y', '-i': true, '-n': true }, /sub\/b.txt:2:Y/],
      ['grep_search', { query: 'y', case_sensitive: false, include_pattern: '*.txt' }, /sub\/b.txt:2:Y/],
      ['Glob', { pattern: '**/b.txt' }, /^sub\/b.txt$/],
      ['list_directory', { dir_path: 'sub' }, /^b.txt$/],
      ['Bash', { command: 'echo hi', description: 'Greets', timeout: 60_000 }, /^hi/],
      ['shell', { command: ['bash', '-lc', 'ls # here'], workdir: 'sub' }, /^b.txt/],
      ['shell', { command: ['echo', "it's $HOME"] }, /^it's \$HOME/],
      ['functions.exec_command', { cmd: 'ls' }, /^a.txt/],
      ['run_shell_command', { command: 'true; echo ran', dir_path: 'none' }, /^(?!.*ran).*No such file/s],
      ['TodoWrite', { todos: [{ content: 'One', status: 'completed', activeForm: 'Doing' }] }, /One/],
      ['apply_patch', { input: '' }, /no tool "apply_patch".*str_replace/],
      ['constructor', {}, /no tool "constructor"/],
    ];
    const told = await results(...cases.map(([name, args]) => call(name, args)));
    for (const [index, [name, , expected]] of cases.entries()) assert.match(told[index], expected, name);
    assert.equal(b.events('reply')[0].calls[0].kind, 'read');
    assert.equal(model.requests[1].messages.at(-2).tool_calls[0].function.name, 'Read');
    assert.doesNotMatch(JSON.stringify(model.requests[0]), /old_string|"Read"/);
  });

  it('edit as those agents mean it', async () => {
    await results(
      call('Write', { file_path: 'a.txt', content: 'a a\nb b\nc\n' }),
      call('Edit', { file_path: 'a.txt', old_string: 'a', new_string: 'A', replace_all: true }),
      call('MultiEdit', {
        file_path: 'a.txt',
        edits: [
          { old_string: 'b', new_string: 'B', replace_all: true },
          { old_string: 'c', new_string: 'C' },
        ],
      }),
      call('str_replace_based_edit_tool', { command: 'insert', path: 'a.txt', insert_line: 1, insert_text: 'in\n' }),
    );
    assert.equal(read('a.txt'), 'A A\nin\nB B\nC\n');
    write({ 'a.txt': 'the user’s\n' });
    assert.match(await result('edit_file', { target_file: 'a.txt', code_edit: '// ...' }), /Nothing ran.*\ntarget/);
    assert.equal(read('a.txt'), 'the user’s\n');
  });

  it('meet the same gate', async () => {
    configure({ 'commands.deny': ['touch'] });
    const calls = [call('Bash', { command: 'touch x' }), call('shell', { command: ['touch', 'x'], workdir: 'sub' })];
    const run = await runScript([...calls, call('Write', { file_path: 'x', content: '' })], { decide: () => 'reject' });
    assert.match(run.results.join('\n'), /^Refused.*\nRefused.*\nThe user rejected/);
    assert.deepEqual([b.has('x'), b.has('sub/x'), run.asks.length], [false, false, 1]);
  });

  it("come back from Claude Code's form unchanged in meaning", () => {
    const input = { command: 'make', timeout: 30, background: true };
    const [theirs] = asClaudeCalls({ name: 'bash', input });
    assert.deepEqual(theirs, { name: 'Bash', input: { command: 'make', timeout: 30_000, run_in_background: true } });
    assert.equal(translateCall(theirs, ['bash']).input.timeout, 30);
    assert.equal(asClaudeCalls({ name: 'delete', input: { path: 'a b' } })[0].input.command, "rm -rf 'a b'");
  });
});
