import assert from 'node:assert/strict';
import * as vscode from 'vscode';
import { configure, model, read, run, runScript, write } from '../../support/host';
import { until } from '../../support/scratch';
import { call, textOf } from '../../support/scriptedModel';
import { edit, fresh, open, result, results, tabs, uriOf } from './support';

function project(files) {
  const folder = fresh('');
  const all = { 'tsconfig.json': '{ "compilerOptions": { "strict": true, "lib": ["es5"], "types": [] } }', ...files };
  write(Object.fromEntries(Object.entries(all).map(([name, text]) => [folder + name, text])));
  return (name) => folder + name;
}

const hasError = (name, pattern) =>
  vscode.languages.getDiagnostics(uriOf(name)).some(({ message }) => pattern.test(message));
/** A reply that comes only once the editor shows the error, so that nothing depends on how fast the server is. */
const onceShown = (name, pattern) => () => until(() => hasError(name, pattern) && call('ls'));

describe('language servers', function () {
  this.timeout(120_000);

  it('are not waited for after three clean edits, and what they find then is told before the run ends', async () => {
    // An error in a file that another test has removed would bring the waits back.
    if (vscode.extensions.getExtension('vscode.typescript-language-features').isActive) {
      await vscode.commands.executeCommand('typescript.restartTsServer');
    }
    await until(() => vscode.languages.getDiagnostics().every(([, found]) => found.length === 0));
    const collection = vscode.languages.createDiagnosticCollection();
    const slip = new vscode.Diagnostic(new vscode.Range(0, 0, 0, 3), 'bad');
    const lint = (document) => document.getText().startsWith('BAD') && collection.set(document.uri, [slip]);
    const listening = vscode.workspace.onDidOpenTextDocument(lint);
    try {
      write({ 'old.lazy': 'BAD', 'a.lazy': '0', 'b.lazy': 'fine' });
      await open('old.lazy');
      const clean = [0, 1, 2].map((value) => edit('a.lazy', `${value}`, `${value + 1}`));
      const { results: told } = await runScript([...clean, edit('b.lazy', 'fine', 'BAD'), 'All good.', 'Mended.']);
      assert.doesNotMatch(told.join(), /error/);
      assert.match(textOf(model.requests.at(-1).messages.at(-1)), /^<revision>.*b\.lazy:1: error: bad/s);
    } finally {
      listening.dispose();
      collection.dispose();
    }
  });

  it('tell each of two conversations only of its own errors', async () => {
    const collection = vscode.languages.createDiagnosticCollection();
    const flag = (name, message) =>
      collection.set(uriOf(name), [new vscode.Diagnostic(new vscode.Range(0, 0, 0, 3), message)]);
    write({ 'one.pair': 'fine', 'two.pair': 'fine' });
    for (const name of ['one.pair', 'two.pair']) await open(name);
    const [started, edited, told] = [new Set(), new Set(), {}];
    const bothIn = (names, name) => names.add(name) && until(() => names.size === 2);
    model.script();
    model.otherwise = async ({ messages }) => {
      const name = textOf(messages[1]);
      const results = messages.filter(({ role }) => role === 'tool').map(textOf);
      told[name] = results.join();
      if (results.length === 0) return (await bothIn(started, name)) && edit(name, 'fine', `bad ${name}`);
      if (results.length > 1) return 'Done.';
      flag(name, `broken ${name}`);
      return (await bothIn(edited, name)) && call('ls');
    };
    try {
      await Promise.all(['one.pair', 'two.pair'].map((prompt) => run({ prompt })));
    } finally {
      collection.dispose();
    }
    const errors = Object.values(told).map((text) => text.match(/broken \w+/g));
    assert.deepEqual(errors.sort(), [['broken one'], ['broken two']]);
  });

  it('rename across files that were never opened, from a cold start, after approval', async () => {
    const at = project({
      'a.ts': 'export function total() {}\n',
      'b.ts': "import { total } from './a';\r\ntotal(); // total\nconst o = { total: 1 };\r\n",
    });
    const symbol = (action, file, line) =>
      call('symbol', { action, file_path: at(file), line, name: 'total', new_name: 'sum' });
    const { results: told, asks } = await runScript([
      symbol('references', 'a.ts', 1),
      symbol('definition', 'b.ts', 2),
      symbol('definition', 'a.ts', 5),
      symbol('rename', 'a.ts', 1),
    ]);
    assert.deepEqual(told[0].match(/\w\.ts:\d/g), ['a.ts:1', 'b.ts:1', 'b.ts:2', 'b.ts:3']);
    assert.match(told[0], /may have missed: \S*b\.ts:3\]$/);
    assert.equal(told[1], `${at('a.ts')}:1: export function total() {}`);
    assert.match(told[2], /not on line 5\. It is on:\n1\t/);
    assert.deepEqual(
      asks.map(({ kind }) => kind),
      ['edit'],
    );
    assert.equal(read(at('a.ts')), 'export function sum() {}\n');
    assert.equal(read(at('b.ts')), "import { sum } from './a';\r\nsum(); // total\nconst o = { total: 1 };\r\n");
    await until(() => tabs().length === 0);
  });

  it('report the errors that an edit caused, once, here and in open files, and leave the tabs as they were', async () => {
    const at = project({
      'a.ts': 'export const n: number = 1;\nolderSlip;\n',
      'b.ts': "import { n } from './a';\nn.toFixed();\notherSlip;\n",
    });
    await open(at('b.ts'));
    await until(() => hasError(at('b.ts'), /otherSlip/));
    const diagnostics = call('diagnostics', { file_path: at('a.ts') });
    const [, listed, ...told] = await results(
      diagnostics,
      () => until(() => hasError(at('a.ts'), /olderSlip/) && diagnostics),
      edit(at('a.ts'), 'n: number = 1;', "n = '';\nnewSlip;"),
      onceShown(at('a.ts'), /newSlip/),
      onceShown(at('b.ts'), /toFixed/),
    );
    assert.match(listed, /a\.ts:2: error: Cannot find name 'olderSlip'/);
    assert.deepEqual(
      told
        .join('\n')
        .match(/\w\.ts:\d: error/g)
        .sort(),
      ['a.ts:2: error', 'b.ts:2: error'],
    );
    assert.equal(vscode.window.activeTextEditor.document.uri.fsPath, uriOf(at('b.ts')).fsPath);
    await until(() => tabs().join() === 'b.ts');
  });

  it('have their late errors ride on a later result, apart from those that may be older', async () => {
    const name = fresh('a.css');
    write({ [name]: 'a { color: red }\nb { color: blue }\ni { : }\n' });
    const told = (await results(edit(name, 'color: red', 'color red'), onceShown(name, /colon/))).join('\n');
    assert.match(told, /new errors.*a\.css:1: error: colon expected/s);
    assert.match(told, /may be older/);
    assert.doesNotMatch(told, /a\.css:3/);
  });

  it('put a quick error into the result of the edit itself', async () => {
    const collection = vscode.languages.createDiagnosticCollection();
    const lint = (document) => {
      const lines = document.getText().split('\n');
      const bad = lines.flatMap((text, line) =>
        text.includes('BAD') ? new vscode.Diagnostic(new vscode.Range(line, 0, line, 3), 'bad') : [],
      );
      if (document.fileName.endsWith('.quick')) collection.set(document.uri, bad);
    };
    const listening = vscode.workspace.onDidChangeTextDocument(({ document }) => lint(document));
    try {
      write({ 'a.quick': 'fine\nBAD before\n' });
      lint(await open('a.quick'));
      const [told] = await results(edit('a.quick', 'fine', 'fine\nBAD now'));
      assert.deepEqual(told.match(/a\.quick:\d: error: bad/g), ['a.quick:2: error: bad']);
    } finally {
      listening.dispose();
      collection.dispose();
    }
  });

  it("hold back a plan for the errors of an earlier run too, but not for the user's", async () => {
    await configure({ 'tickmark.review.enabled': false, 'tickmark.review.maxRounds': 1 });
    const name = project({ 'a.ts': 'export const n = 1;\nolderSlip;\n' })('a.ts');
    const todo = { id: '1', content: 'Edit' };
    const plan = call('propose_plan', { summary: 'Edit', todos: [todo] });
    const checked = () => until(() => hasError(name, /olderSlip/) && edit(name, '1', 'newSlip'));
    const first = [
      plan,
      call('diagnostics', { file_path: name }),
      checked,
      onceShown(name, /newSlip/),
      { status: 401, error: 'No key' },
    ];
    const { conversationId } = await runScript(first, { plan: true });
    const done = call('todo_write', { todos: [{ ...todo, status: 'completed' }] });
    const { outcome } = await runScript([done, 'Finished.'], { conversationId });
    const note = textOf(model.requests.at(-1).messages.at(-1));
    assert.match(note, /a\.ts:1: error: Cannot find name 'newSlip'/);
    assert.doesNotMatch(note, /olderSlip/);
    assert.equal(outcome, 'unfinished');
  });

  it('are not looked for where there are none', async () => {
    write({ 'a.unheard': 'a' });
    const [, told] = await results(edit('a.unheard', 'a', 'b'), () =>
      call('diagnostics', { file_path: tabs()[0] ?? 'a.unheard' }),
    );
    assert.match(told, /No language server/);
    assert.ok(!vscode.workspace.textDocuments.some(({ fileName }) => fileName.endsWith('.unheard')));
  });
});

describe('notebooks', () => {
  const cell = (id, source) => ({
    cell_type: 'code',
    execution_count: 1,
    id,
    metadata: { tags: [id] },
    outputs: [],
    source: [source],
  });
  const output = { name: 'stdout', output_type: 'stream', text: ['42\n'] };
  const cells = [{ ...cell('a', 'print(42)'), outputs: [output] }, cell('b', 'old')];
  const notebook = JSON.stringify({ cells, metadata: { custom: 1 }, nbformat: 4, nbformat_minor: 5 }, null, 1);
  const isOffered = () => model.requests[0].tools.some((tool) => tool.function.name === 'notebook_edit');

  it('bring their tool, and are shown by cell', async () => {
    await results();
    assert.equal(isOffered(), false);
    write({ 'n.ipynb': notebook });
    assert.match(
      await result('view', { file_path: 'n.ipynb' }),
      /\[cell 0: code\].*print\(42\).*\[output\].*42.*\[cell 1: code\].*old/s,
    );
    assert.equal(isOffered(), true);
  });

  it('keep unsaved cells, outputs and metadata through an edit', async () => {
    const name = fresh('n.ipynb');
    write({ [name]: notebook });
    const document = await vscode.workspace.openNotebookDocument(uriOf(name));
    await vscode.window.showNotebookDocument(document);
    const change = new vscode.WorkspaceEdit();
    change.insert(document.cellAt(0).document.uri, new vscode.Position(0, 9), ' # mine');
    await vscode.workspace.applyEdit(change);
    await until(() => document.isDirty);
    const [viewed] = await results(
      call('view', { file_path: name }),
      call('notebook_edit', { file_path: name, cell: 1, mode: 'replace', source: 'new' }),
    );
    assert.match(viewed, /# mine/);
    const saved = JSON.parse(read(name));
    // The editor itself clears the count of a cell in which the user types.
    assert.deepEqual(saved.cells, [
      { ...cells[0], execution_count: null, source: ['print(42) # mine'] },
      { ...cells[1], execution_count: null, source: ['new'] },
    ]);
    assert.equal(saved.metadata.custom, 1);
    await until(() => document.cellAt(1).document.getText() === 'new');
  });
});
